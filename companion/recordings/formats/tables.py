"""Tables as people, loggers and spreadsheets save them: the one reader of motion, label and feature files.

table = open_table(path)
label = table.find("label", "class")
frame = table.read(numbers=table.numeric_names, texts=[label])
"""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from companion.errors import CompanionError
from companion.recordings.formats import cells
from companion.recordings.formats.blocks import LINE, OVERFLOW, Blocks, Faults, Types, finite, unreadable
from companion.recordings.formats.containers import check_unpacked_size
from companion.recordings.formats.dates import zone_changes
from companion.recordings.formats.opening import is_container, members, opened, read_bytes
from companion.recordings.formats.table_shape import HEAD_LINES, Row, read_shape

__all__ = ["LINE", "Table", "open_table"]

_RESERVED = re.compile(rf"(?s)\*|\^.*\$|{LINE}|{OVERFLOW}")  # polars takes the first two for patterns
# Two bytes in the middle may by chance be a letter in UTF-8.
_ACCENTS_ALONE = re.compile(r"[\xa1-\xff][\xa1-\xff\u0250-\u07ff][\xa1-\xff]|\ufffd")


def open_table(path: Path, usual_header: Sequence[str] = ()) -> "Table":
    """Look at the start of a CSV, TSV or Parquet file (.gz and .xz too), or of a container's only one.

    Nothing more is read until `read`. `usual_header` names the columns of a file that has no header.
    """
    while is_container(path):
        if len(inside := members(path)) != 1:
            raise CompanionError(f"{path} holds {len(inside)} tables. Name one: {', '.join(map(str, inside[:10]))}")
        path = inside[0]
    return _ParquetTable(path) if path.suffix.lower() == ".parquet" else _TextTable(path, usual_header)


class Table:
    path: Path
    names: list[str]  # as written, made unique; "1", "2", ... when there is no header
    has_header: bool = True
    first_line: int = 1  # of the data
    units: dict[str, str]  # from a row of units under the header
    preamble: list[Row]  # the rows above the header
    numeric_names: list[str]  # the columns that hold mostly numbers
    zones: dict[str, list[tuple[int, str | None]]]  # `dates.zone_changes` of each column of dates, as last read

    def find(self, *spellings: str) -> str | None:
        """The column with the first of these names, whatever its case, spacing and punctuation."""
        for spelling in spellings:
            if found := spelling if spelling in self.names else self._by_key.get(cells.key(spelling)):
                return found
        return None

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {cells.key(name): name for name in reversed(self.names)}

    def column(self, wanted: str, option: str) -> str:
        """The column that a user asked for with `option`, by name or by number from 1."""
        wanted = wanted.strip()
        if found := self.find(wanted):
            return found
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        raise CompanionError(f"{self.path} has no column {wanted!r}. For {option}, choose from: {self.listing()}.")

    def listing(self) -> str:
        return ", ".join(self.names[:20]) + (", ..." if len(self.names) > 20 else "")

    def head(self, name: str) -> pl.Series:
        """A column's first numbers, for telling what it holds."""
        raise NotImplementedError

    def head_text(self, name: str) -> pl.Series:
        """A column's first cells, as written and with the empty ones."""
        raise NotImplementedError

    def facts(self) -> dict[str, str]:
        """The preamble's "name,value" and "name: value" rows, by `cells.key` of the name."""
        pairs = [row if len(row) > 1 else re.split("[:=,]", row[0], maxsplit=1) for row in self.preamble if row]
        return {cells.key(pair[0]): cells.from_text_cell(pair[1]) for pair in pairs if len(pair) > 1}

    def read(
        self,
        numbers: Sequence[str] = (),
        texts: Sequence[str] = (),
        times: Sequence[str] = (),
        narrow: Sequence[str] = (),
        verbatim: bool = False,
        optional: Sequence[str] = (),
    ) -> pl.DataFrame:
        """The asked columns and `LINE`, without empty, comment or total rows.

        `numbers` are Float64, and `narrow` numbers Float32. `times` are numbers, or dates turned into seconds. A
        missing cell is null; so is an unreadable one, with a warning that names its line. `texts` are trimmed,
        and unless `verbatim`, a rare spelling such as HOME among many of home is taken for the usual one.
        `optional` are numbers that the table is still good without: a column that proves to hold text comes back null.
        """
        unseen = [name for name in optional if not len(self.head(name))]
        numbers = [*numbers, *(name for name in optional if name not in unseen)]
        dates = [name for name in times if name not in self.numeric_names]
        types: dict[str, type[pl.DataType]] = dict.fromkeys([*numbers, *times], pl.Float64)
        types |= dict.fromkeys(narrow, pl.Float32) | dict.fromkeys([*texts, *dates, *unseen], pl.String)
        faults: Faults = []
        frames: list[pl.DataFrame] = []
        forms: dict[str, str | None] = {}
        self.zones = {name: [] for name in dates}
        for frame in self._frames(types, faults):
            for name in dates:
                self.zones[name] += zone_changes(frame[LINE], frame[name])
            # Year-first dates can be read a block at a time; other kinds need the whole column.
            forms = forms or {name: cells.year_first_form(frame[name]) for name in dates}
            frames.append(_with_seconds(frame, {name: form for name, form in forms.items() if form}, faults))
        frame = pl.concat(frames, rechunk=False)
        frame = _with_seconds(frame, {name: form for name, form in forms.items() if not form}, faults)
        for name in unseen:
            frame = frame.with_columns(_numbers_if_any(frame[LINE], frame[name], faults))
        if faults:
            line, fault = min(faults)
            more = f", like {len(faults) - 1} more" if len(faults) > 1 else ""
            warnings.warn(f"{self.path}, line {line}: {fault} and counts as missing{more}.", stacklevel=2)
        for name in texts:
            spelled = {cell: cells.from_text_cell(cell) or None for cell in cells.texts_to_tidy(frame[name])}
            _check_code_page(self.path, spelled.keys())
            if changed := {cell: text for cell, text in spelled.items() if cell != text}:
                frame = frame.with_columns(frame[name].replace(changed))
            if not verbatim:
                frame = frame.with_columns(cells.usually_spelled(frame[name], self.path))
        return frame

    def _frames(self, types: Types, faults: Faults) -> Iterator[pl.DataFrame]:
        """At least one frame."""
        raise NotImplementedError


def _check_code_page(path: Path, texts: Iterable[str]) -> None:
    """Western words have a plain letter among any three. Another script that is read as Windows-1252 has none."""
    if garbled := min((text for text in texts if _ACCENTS_ALONE.search(text)), default=""):
        warnings.warn(
            f"{path} seems to be in neither UTF-8 nor Windows-1252, so a name reads as {garbled[:40]!r}. "
            'Save it as "CSV UTF-8".',
            stacklevel=2,
        )


def _with_seconds(frame: pl.DataFrame, forms: Mapping[str, str | None], faults: Faults) -> pl.DataFrame:
    for name, form in forms.items():
        seconds = cells.to_seconds(frame[name], form)
        faults += unreadable(frame[LINE], frame[name], seconds)
        frame = frame.with_columns(seconds.alias(name))
    return frame


def _numbers_if_any(lines: pl.Series, written: pl.Series, faults: Faults) -> pl.Series:
    filled = written.drop_nulls()
    numbers = cells.to_numbers(written, cells.decimal_mark(filled.head(HEAD_LINES)) or ".").alias(written.name)
    failed = unreadable(lines, written, numbers)
    if len(failed) > numbers.count():
        return numbers.clear(len(numbers))
    faults += failed
    return finite(numbers)


def _usable_names(header: Iterable[str]) -> list[str]:
    """None is empty, repeated or special to polars."""
    seen: Counter[str] = Counter()
    names = []
    for number, name in enumerate(header, 1):
        name = f"({name})" if _RESERVED.fullmatch(name) else name or str(number)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


class _ParquetTable(Table):
    def __init__(self, path: Path) -> None:
        self.path, self.units = path, {}
        try:
            with opened(path, "rb") as file:
                schema = pl.read_parquet_schema(file)
                facts = pl.read_parquet_metadata(file)
                file.seek(0)
                rows = pl.scan_parquet(file).select(pl.len()).collect().item()
                check_unpacked_size(path, rows * len(schema) * 4, file.seek(0, os.SEEK_END))
        except pl.exceptions.PolarsError as error:
            raise CompanionError(f"{path} is not a whole Parquet file ({error}). Export it again.") from None
        self._written, self.names = list(schema), _usable_names(schema)
        self.preamble = [[name, value] for name, value in facts.items()]
        self.numeric_names = [
            name
            for name, kind in zip(self.names, schema.values(), strict=True)
            if kind.is_numeric() or kind in (pl.Boolean, pl.Duration)
        ]

    def head(self, name: str) -> pl.Series:
        return self._read({name: pl.Float64}, HEAD_LINES).to_series().drop_nulls()

    def head_text(self, name: str) -> pl.Series:
        return self._read({name: pl.String}, HEAD_LINES).to_series()

    def _frames(self, types: Types, faults: Faults) -> Iterator[pl.DataFrame]:
        yield self._read(types).with_row_index(LINE, 1)

    def _read(self, types: Types, rows: int | None = None) -> pl.DataFrame:
        try:
            source = self.path if self.path.is_file() else read_bytes(self.path)
            whole = pl.scan_parquet(source, n_rows=rows, glob=False)
            frame = whole.rename(dict(zip(self._written, self.names, strict=True))).select(list(types)).collect()
            frame = frame.with_columns(
                each.dt.total_microseconds() / 1e6 for each in frame if each.dtype == pl.Duration
            )
            return pl.DataFrame([finite(column) for column in frame.cast(pl.Schema(types), strict=False)])
        except pl.exceptions.PolarsError as error:
            raise CompanionError(f"{self.path} cannot be read ({error}). Export it again.") from None


class _TextTable(Table):
    def __init__(self, path: Path, usual_header: Sequence[str]) -> None:
        self.path = path
        self._shape = shape = read_shape(path, usual_header)
        self.has_header, self.preamble, self.first_line = shape.header is not None, shape.preamble, shape.first_line
        header = shape.header or [*usual_header, *[""] * (shape.width - len(usual_header))]
        if shape.width > len(header) and shape.rows:
            raise CompanionError(
                f"{path} has {len(header)} column names but {shape.width} cells a row. Name every column; if the "
                "numbers have decimal commas, save the file with semicolons between the cells."
            )
        self.names = _usable_names(map(cells.from_text_cell, header))
        self.units = dict(zip(self.names, shape.units, strict=False))
        self._samples = {
            name: [row[i] for row in shape.rows if i < len(row) and row[i].lower() not in cells.MISSING]
            for i, name in enumerate(self.names)
        }
        self.numeric_names = [name for name, sample in self._samples.items() if cells.mostly_numbers(sample)]

    def head(self, name: str) -> pl.Series:
        sample = self._samples[name]
        return cells.to_numbers(pl.Series(sample, dtype=pl.String), cells.decimal_mark(sample) or ".").drop_nulls()

    def head_text(self, name: str) -> pl.Series:
        at = self.names.index(name)
        return pl.Series([row[at] if at < len(row) else "" for row in self._shape.rows], dtype=pl.String)

    def _frames(self, types: Types, faults: Faults) -> Iterator[pl.DataFrame]:
        return iter(Blocks(self.path, self._shape, self._samples, self.numeric_names, types, faults))
