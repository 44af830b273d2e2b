"""The label file that stands beside a recording: one row a look, context or scenario."""

import csv
import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from companion.errors import CompanionError
from companion.files import write_atomically
from companion.recordings.formats import cells
from companion.recordings.formats.opening import plain_name
from companion.recordings.formats.own import check_version
from companion.recordings.formats.tables import LINE, Table, open_table
from companion.recordings.recording import Look, Recording, Span

VERSION = 1
SUFFIX = ".labels.csv"
KINDS = ("look", "context", "scenario")

_HEADER = ["kind", "from_s", "to_s", "name", "source", "scored"]
_SPELLINGS = {
    "kind": ("kind", "type"),
    "from_s": ("from_s", "from", "start", "start_s", "start time", "in_view_s", "on_s", "onset", "begin", "t", "time"),
    "to_s": ("to_s", "to", "end", "end_s", "end time", "until_s", "until", "off_s", "offset", "stop"),
    "name": ("name", "label", "context", "activity"),
    "source": ("source",),
    "scored": ("scored",),
}
_ANSWERS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}
_USUAL_HOLD_S = 2.0  # for a look with no end


def labels_path(recording_path: Path) -> Path:
    return recording_path.with_name(plain_name(recording_path).stem + SUFFIX)


def without_label_files(paths: list[Path]) -> list[Path]:
    """Leave out the label files of the other paths, which a shell's *.csv matches too."""
    beside = {labels_path(path) for path in paths if path.is_file()}
    return [path for path in paths if path not in beside]


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    safe_rows = ([cells.as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe_rows)
    return text.getvalue()


def write_labels(recording: Recording, path: Path) -> None:
    rows: list[list[Any]] = [
        ["look", look.in_view_s, look.until_s, look.scenario, look.source, "yes" if look.scored else "no"]
        for look in recording.looks
    ]
    rows += [["context", span.from_s, span.to_s, span.name, "", ""] for span in recording.contexts]
    rows += [["scenario", span.from_s, span.to_s, span.name, "", ""] for span in recording.scenarios]
    timed = [[kind, round(float(a), 3), round(float(b), 3), *rest] for kind, a, b, *rest in rows]
    head: list[list[Any]] = [
        ["# wristwake labels", VERSION],
        ["# all looks labelled", "yes" if recording.all_looks_labelled else "no"],
    ]
    write_atomically(path, csv_text([*head, _HEADER, *sorted(timed, key=lambda row: row[1])]).encode("utf-8-sig"))


def read_labels(recording: Recording, path: Path) -> None:
    """Replace the recording's labels with the file's."""
    table = open_table(path)
    facts = table.facts()
    check_version(path, facts.get("wristwakelabels", "1"), VERSION)
    recording.all_looks_labelled = _answer(facts.get("alllookslabelled"), f'{path}: "all looks labelled"')
    recording.looks, recording.contexts, recording.scenarios = [], [], []
    for row in sorted(_rows(table), key=lambda row: row["from_s"] or 0):
        _add_label(recording, row, f"{path}, line {row['line']}")


def _rows(table: Table) -> list[dict[str, Any]]:
    names = {
        field: table.find(*spellings, *(f"{each} {unit}" for unit in ("s", "ms") for each in spellings))
        for field, spellings in _SPELLINGS.items()
    }
    if not names["from_s"]:
        raise CompanionError(f"{table.path} has no from_s column. Its header should be: {','.join(_HEADER)}")
    times = [name for field, name in names.items() if name and field.endswith("_s")]
    texts = [name for name in names.values() if name and name not in times]
    frame = table.read(times=times, texts=texts, verbatim=True)
    frame = frame.with_columns(frame[name] / 1000 for name in times if cells.words(name)[-1] == "ms")
    return [
        {"line": row[LINE], "has_end": bool(names["to_s"])}
        | {field: row.get(name or "") for field, name in names.items()}
        for row in frame.iter_rows(named=True)
    ]


def _add_label(recording: Recording, row: dict[str, Any], where: str) -> None:
    name, from_s, to_s = row["name"] or "", row["from_s"], row["to_s"]
    kind = cells.key(row["kind"] or ("look" if cells.key(name) in ("", "look", "glance") else "context"))
    if kind not in KINDS:
        raise CompanionError(f"{where}: the kind cannot be {row['kind']!r}. Choose from: {', '.join(KINDS)}.")
    if kind == "look" and from_s is not None and not row["has_end"]:
        to_s = from_s + _USUAL_HOLD_S
    if from_s is None or to_s is None or not 0 <= from_s < to_s:
        raise CompanionError(f"{where}: a {kind} needs from_s and a later to_s, in seconds from the recording's start.")
    if from_s >= (end_s := round(recording.duration_s, 3)):
        warnings.warn(
            f"{where}: {from_s:g} s is past the recording's end at {end_s:g} s, so the {kind} is left "
            "out. Times are seconds from the recording's start.",
            stacklevel=2,
        )
    elif kind == "look":
        scored = _answer(row["scored"], f"{where}: scored")
        recording.looks.append(
            Look(from_s, to_s, (row["source"] or "edited").lower(), scored, name if row["kind"] else "")
        )
    elif not name:
        raise CompanionError(f"{where}: a {kind} needs a name. Fill it in, or delete the row.")
    else:
        (recording.contexts if kind == "context" else recording.scenarios).append(Span(name, from_s, min(to_s, end_s)))


def _answer(cell: str | None, what: str) -> bool:
    if (answer := _ANSWERS.get(cells.key(cell or "yes"))) is None:
        raise CompanionError(f"{what} cannot be {cell!r}. Write yes or no.")
    return answer
