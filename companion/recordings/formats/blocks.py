"""Parses a text table's rows a block at a time, which keeps memory flat and lets one odd cell slow only its block."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from companion.errors import CompanionError
from companion.recordings.formats import cells
from companion.recordings.formats.opening import opened
from companion.recordings.formats.table_shape import MAX_LINE_CHARS, Shape

Types = Mapping[str, type[pl.DataType]]
Faults = list[tuple[int, str]]  # a line, and what is wrong with it
Marks = dict[str, str | None]  # each column's decimal mark; None until a cell shows it

LINE = "#line"  # the column of each row's line in the file
OVERFLOW = "#overflow"  # the cell after a row's last named one

_BLOCK_CHARS = 1 << 21
_MANY_ROWS = 100
_NOT_DATA = r"(?i)^\s*(#($|[^A-Z]|[A-Z]+\s)|```|(grand )?totals?:?\s*$)"  # but #N/A and #DIV/0! are cells


def row_starts(lines: Iterable[str], first: int = 1) -> Iterator[tuple[int, str]]:
    """The lines that do not begin inside a quoted cell, with their numbers."""
    quotes = 0
    for number, line in enumerate(lines, first):
        if quotes % 2 == 0:
            yield number, line
        quotes += line.count('"')


def unreadable(lines: pl.Series, written: pl.Series, parsed: pl.Series) -> Faults:
    if parsed.null_count() == written.null_count():
        return []
    failed = parsed.is_null() & written.is_not_null()
    pairs = zip(lines.filter(failed).to_list(), written.filter(failed).to_list(), strict=True)
    return [
        (line, f"{cell[:40]!r} in column {written.name} is unreadable")
        for line, cell in pairs
        if cell.strip().lower() not in cells.MISSING
    ]


def finite(column: pl.Series) -> pl.Series:
    """NaN and infinity count as missing."""
    if not column.dtype.is_float() or math.isfinite(column.sum()):
        return column
    return column.to_frame().select(pl.when(pl.first().is_finite()).then(pl.first())).to_series()


@dataclass
class Blocks:
    """One reading of a text table's columns, as these `types`. It adds to `faults`."""

    path: Path
    shape: Shape
    samples: dict[str, list[str]]  # every column's first filled cells, in the file's order of columns
    numeric_names: list[str]
    types: Types
    faults: Faults

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """At least one frame."""
        marks, frame = self._first_marks(), None
        self._line = self.shape.first_line  # of the next block
        for block in self._texts():
            if not block.endswith("\n"):
                block = self._without_cut_row(block)
            frame = self._parse_clean(block, marks)
            if frame is None:
                frame = self._parse_untidy(block, marks)
            yield pl.DataFrame([finite(frame[name]) for name in (LINE, *self.types)])
        if frame is None:
            yield pl.DataFrame(schema={LINE: pl.UInt32, **self.types})

    def _texts(self) -> Iterator[str]:
        """The data, in whole rows."""
        with opened(self.path, whole=True) as file:
            for _ in range(self.shape.first_line - 1):
                file.readline()
            while block := file.read(_BLOCK_CHARS) + file.readline(MAX_LINE_CHARS):
                if '"' in block and block.count('"') % 2:  # finish a cell that has a line break inside
                    rest = []
                    for line in file:
                        rest.append(line)
                        if line.count('"') % 2:
                            break
                    block += "".join(rest)
                if self.shape.separator == " ":
                    block = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", block))
                yield block

    def _first_marks(self) -> Marks:
        numeric = [name for name, kind in self.types.items() if kind != pl.String]
        marks = {name: cells.decimal_mark(self.samples[name]) for name in dict.fromkeys(self.numeric_names + numeric)}
        usual = next(filter(None, marks.values()), None)
        return {name: marks[name] or usual or self._unproven_mark(name, self.samples[name]) for name in numeric}

    def _unproven_mark(self, name: str, sample: list[str]) -> str | None:
        """The decimal mark of a column whose only marks look like those of 1.234 or 1,234."""
        marked = [cell for cell in sample if ("." in cell or "," in cell) and cells.is_number(cell)]
        if not marked:
            return None
        mark = "," if "," in marked[0] else "."
        if len(marked) == len(sample):
            return mark
        if self.shape.separator == "," or (mark == "." and self.shape.separator != ";"):
            return "."
        raise CompanionError(
            f"{self.path}: {marked[0]} in column {name} could have a decimal mark or a thousands separator. "
            "Save the file without thousands separators, and with the same number of decimals throughout."
        )

    def _without_cut_row(self, block: str) -> str:
        """The last row has no line break after it. It is left out if it also lacks what the rows above it have."""
        whole, end, last = block.rpartition("\n")
        before, separator = whole[whole.rfind("\n") + 1 :], self.shape.separator
        name, sample = next(reversed(self.samples.items()))
        of_numbers = name in self.numeric_names and last[:1].isdigit() and len(sample) > 1
        lacks_cells = last.count(separator) < before.count(separator)
        if (of_numbers and (lacks_cells or _lacks_digits(last.rpartition(separator)[2], sample))) or last.count(
            '"'
        ) % 2 > before.count('"') % 2:
            self.faults.append((self._line + block.count("\n"), "the last row is cut off"))
            return whole + end
        return block

    def _parse_clean(self, block: str, marks: Marks) -> pl.DataFrame | None:
        """The quick way, for a block of plain numbers. None if it holds anything else."""
        comma, separator = "," in marks.values(), self.shape.separator
        if (comma and separator == ",") or ((comma or (None in marks.values() and separator == ";")) and "." in block):
            return None
        try:
            frame = self._parse(block, self.types, comma)
        except pl.exceptions.PolarsError:
            return None
        return None if frame[OVERFLOW].count() else self._data_rows(frame, block)

    def _parse_untidy(self, block: str, marks: Marks) -> pl.DataFrame:
        try:
            frame = self._data_rows(self._parse(block, {}, comma=False), block)
        except pl.exceptions.PolarsError:
            raise CompanionError(
                f"{self.path} has a quotation mark without its partner, on or after line {self._line}. Remove it."
            ) from None
        if frame[OVERFLOW].count():
            overlong = frame[OVERFLOW].str.strip_chars().fill_null("") != ""
            self.faults += [(at, "the row has more cells than the header") for at in frame[LINE].filter(overlong)]
            frame = frame.filter(~overlong)
        numbers = []
        for name in marks:
            if not marks[name]:
                written = [cell.strip() for cell in frame[name].to_list() if cell is not None]
                marks[name] = cells.decimal_mark(written) or self._unproven_mark(name, written)
            parsed = cells.to_numbers(frame[name], marks[name] or ".")
            self.faults += unreadable(frame[LINE], frame[name], parsed)
            numbers.append(parsed.cast(self.types[name]).alias(name))
        return frame.with_columns(numbers)

    def _parse(self, block: str, types: Types, comma: bool) -> pl.DataFrame:
        """The wanted columns, the first and `OVERFLOW`. Those that `types` lacks are text."""
        names, separator = [*self.samples, OVERFLOW], self.shape.separator
        if '"' in block and separator != " " and f'{separator} "' in block:
            block = re.sub(r'("[^"]*")| +(?=")', r"\1", block)
        wanted = sorted({0, len(names) - 1, *map(names.index, self.types)})
        frame = pl.read_csv(
            (separator.join(map(str, range(len(names)))) + "\n" + block).encode(),
            separator=separator,
            schema={str(i): types.get(name, pl.String) for i, name in enumerate(names)},
            columns=wanted if len(wanted) < len(names) else None,  # choosing has a fixed cost
            decimal_comma=comma,
            truncate_ragged_lines=True,
        )
        frame.columns = [names[int(number)] for number in frame.columns]
        return frame

    def _data_rows(self, frame: pl.DataFrame, block: str) -> pl.DataFrame:
        """Numbers the rows by their lines, and drops empty ones, comments and totals."""
        columns = frame.get_columns()
        frame = frame.with_row_index(LINE, self._line)
        lines = block.count("\n") + (block[-1:] != "\n") if '"' in block else len(frame)
        if lines > len(frame):  # a cell has a line break inside
            starts = [number for number, _ in row_starts(block.split("\n"), self._line)]
            if len(starts) >= len(frame):
                frame = frame.with_columns(pl.Series(LINE, starts[: len(frame)], pl.UInt32))
        self._line += lines
        aside = _empty_rows(columns)
        if columns[0].dtype == pl.String:
            aside |= columns[0].str.contains(_NOT_DATA)
        return frame.filter(~aside.fill_null(False)) if aside.any() else frame


def _lacks_digits(cell: str, sample: list[str]) -> bool:
    """Whether it has fewer decimals than a logger gave to every one of many rows."""
    found, *usual = (len(each.strip().replace(",", ".").partition(".")[2]) for each in (cell, *sample[:_MANY_ROWS]))
    return len(usual) == _MANY_ROWS and found < min(usual) == max(usual) and cell.strip() != ""


def _empty_rows(columns: list[pl.Series]) -> pl.Series:
    empty = pl.Series([True])
    for column in sorted(columns, key=lambda column: column.dtype == pl.String):  # numbers are quicker to tell
        blank = column.is_null() | (column.str.strip_chars() == "") if column.dtype == pl.String else column.is_null()
        empty = blank & empty
        if not empty.any():
            break
    return empty
