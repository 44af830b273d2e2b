"""Finds a text table's separator, header and first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from companion.errors import CompanionError
from companion.recordings.formats import cells
from companion.recordings.formats.containers import NotMotionError
from companion.recordings.formats.opening import opened

Row = list[str]

MAX_LINE_CHARS = 1 << 20
HEAD_LINES = 256

_SEPARATORS = "\t;|,"
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")  # but not NUL, with which loggers pad their text
_UNIT = re.compile(
    r"[\[(].*[\])]|(m|u|µ|μ|n)?s(ec(onds)?)?|m?g|m/\(?s.{0,6}|(deg|rad|°)(/s(ec)?)?|dps|hz|%|-|(no.)?units?|[ck]?m|kg"
    r"|text|date|[mk]?(v|ohms?|pa)|[uµμ]t|gauss|local.flux|lux|°? ?c|counts?|raw|(un)?cal|yyyy.*",
    re.IGNORECASE,
)


@dataclass
class Shape:
    separator: str  # " " stands for any run of blanks
    preamble: list[Row]  # the filled cells of each row above the header
    header: Row | None
    units: Row
    first_line: int  # of the data, from 1
    rows: list[Row]  # the first rows of data
    width: int  # filled columns in a typical row of data


def read_shape(path: Path, usual_header: Sequence[str]) -> Shape:
    lines: list[str] = []
    with opened(path) as file:
        while len(lines) < HEAD_LINES and (line := file.readline(MAX_LINE_CHARS)):
            if len(line) == MAX_LINE_CHARS:
                raise CompanionError(f"{path} has a line of over a million characters. Save it as CSV.")
            lines.append(line)
    if path.suffix.lower() == ".wwm":
        raise CompanionError(f"{path} is a model, not data. Give it after --model or --against.")
    start = "".join(lines)[:4096]
    first_row = next((line for line in lines if not line.startswith(("#", '"#'))), "")
    as_we_write = bool(usual_header) and first_row.startswith(",".join(usual_header))
    if not as_we_write and len(_CONTROLS.findall(start)) * 50 > len(start):
        raise NotMotionError(f"{path} is not text. Export it as CSV with the software that made it.")
    if not any(line.strip() for line in lines):
        raise NotMotionError(f"{path} is empty. Export or record it again.")
    try:
        return _find_shape(lines, as_we_write)
    except csv.Error as error:
        raise CompanionError(f"{path} is not a table ({error}). Save it as CSV.") from None


def _find_shape(lines: list[str], as_we_write: bool) -> Shape:
    """`as_we_write`: commas, and a header after the comments. Users' own headings must not put that in doubt."""
    separator = "," if as_we_write else _find_separator(lines)
    numbered = [(number, row) for number, row in _split(lines, separator) if row and not row[0].startswith("```")]
    rows = [row for _, row in numbered]
    body = [row for row in rows if not row[0].startswith("#")]
    body = body[len(body) // 2 :]
    width = Counter(len(row) for row in body).most_common(1)[0][0] if body else 0
    numeric = [i for i in range(width) if sum(i < len(row) and _is_value(row[i]) for row in body) * 2 >= len(body)]
    if len(numeric) * 2 < width and sum(not row[0].startswith("#") for row in rows) == 1:
        numeric = []  # a header alone, in which a column has a number for its name
    data_at = next((at for at, row in enumerate(rows) if _is_data(row, numeric, width)), len(rows))
    # The header names the most columns. On a tie the lower row wins, since group names stand above it.
    named = [(_count_names(row), at if numeric else -at, at) for at, row in enumerate(rows[:data_at])]
    uncommented = [each for each in named if each[0] * 2 > width and not rows[each[2]][0].startswith("#")]
    count, _, header_at = max(uncommented or named, default=(0, 0, 0))
    has_header = count * 2 > width or (count > 1 and header_at == data_at - 1 and rows[header_at][0][:1] != "#")
    if as_we_write:
        header_at = next((at for at, row in enumerate(rows) if not row[0].startswith("#")), header_at)
    elif not has_header:
        first_line = numbered[data_at - 1][0] + 1 if data_at else 1
        return Shape(separator, _filled(rows[:data_at]), None, [], first_line, rows[data_at:], width)
    header = [rows[header_at][0].lstrip("#% "), *rows[header_at][1:]]
    if separator == " " and not header[0]:
        del header[0]
    last = header_at
    while last + 1 < data_at and _is_units(rows[last + 1]):
        last += 1
    units = rows[last] if last > header_at else []
    return Shape(separator, _filled(rows[:header_at]), header, units, numbered[last][0] + 1, rows[last + 1 :], width)


def _find_separator(lines: list[str]) -> str:
    has_data = any(line[:1].isdigit() for line in lines[:200])  # then comments do not count, though they be more
    text = "".join(lines[:200])

    def commonest(separator: str) -> tuple[int, int]:
        """The usual number of cells, and how many rows have it."""
        if separator not in text:
            return 0, 0
        rows = csv.reader(lines[:200], delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows if len(row) > 1 and not (has_data and row[0].startswith("#"))]
        return next(iter(Counter(widths).most_common(1)), (0, 0))

    found = {separator: commonest(separator) for separator in _SEPARATORS}
    best = max(found, key=lambda separator: found[separator][1])
    # Decimal commas split every row too, and a few titles with commas must not tip the balance.
    best = next((each for each, (width, rows) in found.items() if width > 2 and rows > 0.7 * found[best][1]), best)
    return best if found[best][1] * 2 >= commonest(" ")[1] else " "


def _split(lines: list[str], separator: str) -> list[tuple[int, Row]]:
    """Each row's last line number and its cells, without trailing empty ones."""
    reader = csv.reader(
        [line.strip() for line in lines] if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    rows = []
    for raw in reader:
        row = list(map(str.strip, raw))
        while row and not row[-1]:
            row.pop()
        rows.append((reader.line_num, row))
    return rows


def _filled(rows: list[Row]) -> list[Row]:
    return [[cell for cell in row if cell] for row in rows]


def _is_value(cell: str) -> bool:
    return cells.is_number(cell) or cell.lower() == "nan"


def _is_data(row: Row, numeric: list[int], width: int) -> bool:
    values = sum(_is_value(row[i]) for i in numeric if i < len(row))
    return values * 2 > len(numeric) and len(row) * 2 > width and not row[0].startswith("#")


def _is_units(row: Row) -> bool:
    filled = [cell for cell in row if cell]
    units = Counter(cell for cell in filled if _UNIT.fullmatch(cell))
    # Three axes share a unit, which no three headings would do, so the other units need not be known.
    return units.total() * 3 >= len(filled) * 2 or max(units.values(), default=0) >= 3


def _count_names(row: Row) -> int:
    return 0 if _is_units(row) else sum(cell.lower() not in cells.MISSING and not _is_value(cell) for cell in row)
