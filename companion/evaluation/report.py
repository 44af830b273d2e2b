"""One self-contained HTML page: an answer, then text, tables and charts. Whatever text it is given stays text."""

import base64
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from companion.evaluation.answers import Answer, duration
from companion.evaluation.mistakes import Mistake, to_read, to_save
from companion.evaluation.strips import Chart, Strip
from companion.evaluation.tables import Cell, Table, as_cell
from companion.files import write_atomically
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.recordings.wall_time import date_and_time
from companion.wording import counted
from shared_spec.protocol import RELEASE

OUR_COLOUR, INK = "#0b63ce", "#1c2430"
PEER_COLOURS = ("#d55e00", "#8a5fbf", "#00916e", "#6b7280", "#c79000", "#cc79a7", "#56b4e9")
NAME_COLOURS = (OUR_COLOUR, *PEER_COLOURS[:3], *PEER_COLOURS[4:], "#7a3b12", "#a6c400", "#1b2a6b", "#f29e8e", "#00c2c7")

_MOST_LISTED = 25  # mistakes or inputs on the page; the CSV has them all
_NAME_LETTERS = 9  # the least width of a table's first column
_MATRIX_COLUMNS, _PHONE_LETTERS = 12, 46  # as many as fit a phone


class Report:
    def __init__(self, title: str, subtitle: str, answer: Answer) -> None:
        self._heading = {"title": title, "subtitle": subtitle, "answer": answer}
        self._blocks: list[dict[str, Any]] = []

    def section(self, heading: str, text: str = "") -> None:
        self._add("heading", text=heading)
        if text:
            self.text(text)

    def text(self, text: str) -> None:
        self._add("text", text=text)

    def headlines(self, cells: Mapping[str, Cell | str]) -> None:
        """A row of large figures, by label."""
        self._add("headlines", cells={label: as_cell(cell) for label, cell in cells.items()})

    def table(self, table: Table, saved: Table | None = None) -> None:
        """`saved` is the CSV's table, if the page shows only the start of it."""
        saved = saved or table
        rows = [list(map(as_cell, row)) for row in table.rows]
        self._add("table", table=table, rows=rows, wide=_is_wide(table), csv=_as_csv(saved), saved_rows=len(saved.rows))

    def matrix(self, table: Table) -> None:
        """A table of plain numbers, shaded by their share of the row. A wide one is cut into several."""
        rows = [[as_cell(cell).text for cell in row] for row in table.rows]
        totals = [sum(float(cell or 0) for cell in row[1:]) or 1 for row in rows]
        pieces = []
        for first in range(1, len(table.headers), _MATRIX_COLUMNS):
            columns = slice(first, first + _MATRIX_COLUMNS)
            shaded = [
                (row[0], [(cell, 0.55 * (float(cell or 0) / total) ** 0.5) for cell in row[columns]])
                for row, total in zip(rows, totals, strict=True)
                if any(row[columns])
            ]
            pieces.append((table.headers[columns], shaded))
        self._add("matrix", corner=table.headers[0], pieces=pieces, csv=_as_csv(table))

    def chart(
        self,
        caption: str,
        strips: Sequence[Strip],
        ticks: Mapping[float, str],
        key: Mapping[str, str] | None = None,
        axis: str = "",
        half: bool = False,
    ) -> None:
        """Strips over one axis. `key` gives colours by name. With `half`, two charts share a wide window."""
        chart = Chart(strips, ticks, axis)
        shown, saved = (_in_base64(svg) for svg in (chart.for_page(), chart.for_file(caption, key or {})))
        self._add("chart", caption=caption, key=key, shown=shown, saved=saved, height_px=chart.height_px, half=half)

    def mistakes(self, mistakes: Sequence[Mistake]) -> None:
        """The first are listed, and all are offered as CSV."""
        if mistakes:
            self.table(to_read(mistakes[:_MOST_LISTED]), to_save(mistakes))

    def inputs(self, table: Table) -> None:
        self.section("Inputs")
        self.table(Table(table.headers, table.rows[:_MOST_LISTED], prose=True), table)

    def save(self, path: Path) -> None:
        templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True)
        templates.filters["with_code"] = _with_code
        made = {"day": date.today(), "release": RELEASE, "command": _command()}
        page = templates.get_template("report.html").render(self._heading | made, blocks=self._blocks)
        write_atomically(path, page.encode(errors="replace"))

    def _add(self, kind: str, **parts: Any) -> None:
        self._blocks.append({"kind": kind, **parts})


def recordings_table(recordings: Sequence[Recording]) -> Table:
    """For `Report.inputs`."""
    rows = []
    for each in recordings:
        length = duration(each.recorded_s / 3600) + f", from {each.cut_from_s:.0f} s" * (each.cut_from_s > 0)
        length += f", {counted(len(each.run_starts) - 1, 'gap')}" * (len(each.run_starts) > 1)
        rows.append([Cell(each.file, person_of(each)), Cell(length), Cell(date_and_time(each) or "unknown")])
    return Table(["File and person", "Motion", "Began"], rows)


def _is_wide(table: Table) -> bool:
    """Whether a phone has to show each row as a card. Names and words may wrap, but not figures and intervals."""
    letters = _NAME_LETTERS
    for column, header in enumerate(table.headers[1:], 1):
        cells = [as_cell(row[column]) for row in table.rows]
        whole = [*header.split(), *(word for cell in cells for word in cell.text.split())]
        letters += 1 + max(map(len, whole + [cell.note for cell in cells if cell.figures]), default=0)
    return letters > _PHONE_LETTERS and not table.prose


def _command() -> str:
    """Another program's arguments are its own affair."""
    program = Path(sys.argv[0])
    return shlex.join(["companion", *sys.argv[1:]]) if program.stem == "companion" else f"python {program.name}"


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`((?:companion |--)[^`]*)`", r"<code>\1</code>", str(escape(text))))


def _as_csv(table: Table) -> str:
    return _in_base64("\ufeff" + table.as_csv())  # the mark tells a spreadsheet that it is UTF-8


def _in_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()
