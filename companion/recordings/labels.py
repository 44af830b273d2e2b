"""The label file that stands beside a recording: one row a look, gesture, context or scenario."""

import csv
import difflib
import io
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from companion.errors import CompanionError
from companion.files import write_atomically
from companion.recordings.formats import cells
from companion.recordings.formats.blocks import row_starts
from companion.recordings.formats.opening import exists, opened, plain_name
from companion.recordings.formats.own import check_version
from companion.recordings.formats.tables import LINE, Table, open_table
from companion.recordings.recording import Look, Recording, Span

VERSION = 1
SUFFIX = ".labels.csv"
KINDS = ("look", "gesture", "context", "scenario")
DISMISSED = "dismissed"  # the kind of a row that says: the watch thought so, but this was no look, or no such gesture
MISSED_LOOK, WRONG_WAKE = "missed look", "wrong wake"
JOURNAL_SCENARIOS = (MISSED_LOOK, "dropped wake", "confirmed wake", WRONG_WAKE)

_SUFFIX_CASES = [f".{word}.{end}" for word in ("labels", "Labels", "LABELS") for end in ("csv", "CSV")]
_HEADER = ["kind", "from_s", "to_s", "name", "source", "scored"]
_SPELLINGS = {
    "kind": ("kind", "type"),
    "from_s": ("from_s", "from", "start", "start_s", "start time", "in_view_s", "on_s", "onset", "begin", "t", "time"),
    "to_s": ("to_s", "to", "end", "end_s", "end time", "until_s", "until", "off_s", "offset", "stop"),
    "name": ("name", "label", "context", "activity"),
    "source": ("source",),
    "scored": ("scored",),
}
_WITH_UNITS = {
    each: [spelling + unit for unit in ("", " s", " ms") for spelling in spellings]
    for each, spellings in _SPELLINGS.items()
}
_ANSWERS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}
_OUR_COMMENT = re.compile("wristwakelabels.*|alllookslabelled.*|sep")
_NOTABLE_OFFSET_S = 0.25
_USUAL_HOLD_S = 2.0  # for a look with no end


@dataclass
class Unknown:
    """What a label file holds that a Recording does not, so that it can be written back."""

    comments: list[list[str]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)  # of other kinds or past the end: `_HEADER`, then `columns`
    cells: dict[tuple[str, Look | Span], list[str]] = field(default_factory=dict)  # each label's `columns`, by kind


def spans_by_kind(recording: Recording) -> dict[str, list[Span]]:
    """Its own lists of every kind of label but looks."""
    spans = {"gesture": recording.gestures, "context": recording.contexts, "scenario": recording.scenarios}
    return spans | {DISMISSED: recording.dismissed}


def is_journal(recording: Recording) -> bool:
    """Whether it is a string of telling moments: from a watch's journal, or marked in `live`."""
    return any(span.name in JOURNAL_SCENARIOS for span in recording.scenarios)


def without_inferred(recordings: list[Recording]) -> list[Recording]:
    """What may be scored. A journal's moments were picked by the detector itself, and their labels are guesses."""
    journals = sum(map(is_journal, recordings))
    kept = [each for each in recordings if not is_journal(each)]
    if journals and not kept:
        raise CompanionError(
            "These are only a watch's journals, whose labels are inferred, so they cannot judge a model. "
            "Make a recording with `companion record`, and evaluate on that."
        )
    inferred = sum(look.source == "inferred" and look.scored for each in kept for look in each.looks)
    for count, what in ((journals, "files"), (inferred, "looks")):
        if count:
            warnings.warn(f"Inferred labels are not scored, which leaves out {count} of the {what}.", stacklevel=2)
    return [
        replace(each, looks=[replace(look, scored=look.scored and look.source != "inferred") for look in each.looks])
        for each in kept
    ]


def is_label_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)


def labels_path(recording_path: Path) -> Path:
    stem = plain_name(recording_path).stem
    paths = [recording_path.with_name(stem + suffix) for suffix in _SUFFIX_CASES]
    return next(filter(exists, paths), paths[0])


def without_label_files(paths: list[Path]) -> list[Path]:
    """Leave out the label files of the other paths, which a shell's *.csv matches too."""
    beside = {labels_path(path) for path in paths if exists(path)}
    return [path for path in paths if path not in beside]


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    safe_rows = ([cells.as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe_rows)
    return text.getvalue()


def write_labels(recording: Recording, path: Path, unknown: Unknown | None = None) -> None:
    unknown = unknown or Unknown()
    rows: list[list[Any]] = []
    for look in recording.looks:
        known = ["look", look.in_view_s, look.until_s, look.scenario, look.source, "yes" if look.scored else "no"]
        rows.append(known + unknown.cells.get(("look", look), []))
    for kind, spans in spans_by_kind(recording).items():
        rows += [
            [kind, span.from_s, span.to_s, span.name, "", "", *unknown.cells.get((kind, span), [])] for span in spans
        ]
    timed = sorted(([kind, *_in_whole_ms(a, b), *rest] for kind, a, b, *rest in rows), key=lambda row: row[1])
    head: list[list[Any]] = [["# wristwake labels", VERSION]]
    if not (recording.all_looks_labelled and recording.completeness_assumed):
        head.append(["# all looks labelled", "yes" if recording.all_looks_labelled else "no"])
    header = _HEADER + unknown.columns
    body = [row + [""] * (len(header) - len(row)) for row in timed + unknown.rows]
    write_atomically(path, csv_text([*head, *unknown.comments, header, *body]).encode("utf-8-sig"))


def _in_whole_ms(from_s: float, to_s: float) -> tuple[float, float]:
    """The end stays after the start, or the file would not open again."""
    from_s = round(float(from_s), 3)
    return from_s, round(max(float(to_s), from_s + 0.001), 3)


def read_labels(recording: Recording, path: Path) -> Unknown:
    """Replace the recording's labels with the file's, and return the rest of it."""
    table = open_table(path, _HEADER)
    facts = table.facts()
    check_version(path, facts.get("wristwakelabels", "1"), VERSION)
    recording.all_looks_labelled = _answer(facts.get("alllookslabelled"), f'{path}: "all looks labelled"')
    recording.completeness_assumed = not facts.get("alllookslabelled")
    recording.looks, recording.gestures, recording.contexts, recording.scenarios = [], [], [], []
    recording.dismissed = []
    rows, other_columns = _rows(table)
    if "wristwakelabels" not in facts:
        _count_from_first_row(rows, recording, path)
    unknown = Unknown(_comments(table, {row["line"] for row in rows}), other_columns)
    for row in sorted(rows, key=lambda row: row["from_s"] or 0):
        if label := _add_label(recording, row, f"{path}, line {row['line']}"):
            unknown.cells[label] = row["others"]
        else:
            unknown.rows.append([*(row[name] for name in _HEADER), *row["others"]])
    return unknown


def _comments(table: Table, label_lines: set[int]) -> list[list[str]]:
    """The rows above the header and the comments below it, but for our own."""
    with opened(table.path) as file:
        below = row_starts(islice(file, table.first_line - 1, None), table.first_line)
        lines = [line.strip() for number, line in below if number not in label_lines]
    rows = [*filter(None, table.preamble), *([line.rstrip(",;\t")] for line in lines if line.startswith("#"))]
    rows = [row for row in rows if not _OUR_COMMENT.fullmatch(cells.key(row[0]))]
    return [[row[0] if row[0].startswith("#") else f"# {row[0]}", *row[1:]] for row in rows]


def _rows(table: Table) -> tuple[list[dict[str, Any]], list[str]]:
    """Each row by field, and the columns that are no field."""
    names = {each: table.find(*spellings) for each, spellings in _WITH_UNITS.items()}
    implied = {}
    if not (names["kind"] or names["name"]) and (column := table.find("gesture")):
        names["name"], implied = column, {"kind": "gesture"}
    if not names["from_s"] or not (table.has_header or _starts_with_kinds(table)):
        raise CompanionError(f"{table.path} has no from_s column. Its header should be: {','.join(_HEADER)}")
    times = [name for each, name in names.items() if name and each.endswith("_s")]
    others = [name for name in table.names if name not in names.values()]
    frame = table.read(times=times, texts=[name for name in table.names if name not in times], verbatim=True)
    for name in times:
        if cells.words(name)[-1] == "ms":
            frame = frame.with_columns(frame[name] / 1000)
    rows = [
        {"line": row[LINE], "has_end": bool(names["to_s"]), "others": [row[name] or "" for name in others]}
        | {each: row.get(name or "") for each, name in names.items()}
        | implied
        for row in frame.iter_rows(named=True)
    ]
    return rows, others


def _starts_with_kinds(table: Table) -> bool:
    return any(cells.key(cell) in (*KINDS, DISMISSED) for cell in table.head_text(table.names[0]) if cell)


def _count_from_first_row(rows: list[dict[str, Any]], recording: Recording, path: Path) -> None:
    """Times that are typed by hand may be copied from a time column that does not start at 0."""
    starts_s = [row["from_s"] for row in rows if row["from_s"] is not None]
    if not starts_s or len(recording.stamps) != 1:
        return
    [(at_s, stamp, unit_s)] = recording.stamps
    zero_s = stamp * unit_s - at_s
    if zero_s < _NOTABLE_OFFSET_S or not zero_s <= min(starts_s) <= max(starts_s) < zero_s + recording.duration_s:
        return
    if max(starts_s) < recording.duration_s:
        warnings.warn(
            f"{path} is read as seconds from the recording's first row. If it goes by the time column, which starts "
            f"at {zero_s:.12g} s, take that off each label.",
            stacklevel=2,
        )
        return
    warnings.warn(f"{path} is read by the recording's time column, which starts at {zero_s:.12g} s.", stacklevel=2)
    for row in rows:
        row |= {name: round(row[name] - zero_s, 3) for name in ("from_s", "to_s") if row[name] is not None}


def _add_label(recording: Recording, row: dict[str, Any], where: str) -> tuple[str, Look | Span] | None:
    """Returns its kind and the label, or None if it is left out."""
    name = row["name"] or ""
    kind = cells.key(row["kind"] or ("look" if cells.key(name) in ("", "look", "glance") else "context"))
    if kind not in (*KINDS, DISMISSED):
        if difflib.get_close_matches(kind, (*KINDS, "glance"), cutoff=0.75):
            raise CompanionError(f"{where}: the kind cannot be {row['kind']!r}. Choose from: {', '.join(KINDS)}.")
        warnings.warn(f"{where}: the kind {row['kind']!r} is not {' or '.join(KINDS)}, and is not used.", stacklevel=2)
        return None
    if kind == "look" and row["from_s"] is not None and not row["has_end"]:
        row["to_s"] = row["from_s"] + _USUAL_HOLD_S
    from_s, to_s = row["from_s"], row["to_s"]
    if from_s is None or to_s is None or not 0 <= from_s < to_s:
        raise CompanionError(f"{where}: a {kind} needs from_s and a later to_s, in seconds from the recording's start.")
    if from_s >= (end_s := round(recording.duration_s, 3)):
        warnings.warn(
            f"{where}: {from_s:g} s is past the recording's end at {end_s:g} s, so the {kind} is left "
            "out. Times are seconds from the recording's start.",
            stacklevel=2,
        )
        return None
    if kind == "look":
        scored = _answer(row["scored"], f"{where}: scored")
        look = Look(from_s, to_s, (row["source"] or "edited").lower(), scored, name if row["kind"] else "")
        recording.looks.append(look)
        return kind, look
    if not name:
        raise CompanionError(f"{where}: a {kind} needs a name. Fill it in, or delete the row.")
    span = Span(name, from_s, min(to_s, end_s))
    spans_by_kind(recording)[kind].append(span)
    return kind, span


def _answer(cell: str | None, what: str) -> bool:
    if (answer := _ANSWERS.get(cells.key(cell or "yes"))) is None:
        raise CompanionError(f"{what} cannot be {cell!r}. Write yes or no.")
    return answer
