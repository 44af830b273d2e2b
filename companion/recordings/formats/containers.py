"""Zips, workbooks and JSON, each as a folder of files. Sheets and JSON become CSV, to be read as any other."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import IO, Any

from companion.errors import CompanionError

Contents = dict[str, Callable[[], IO[bytes]]]  # what opens each file, by its path inside
Rows = Iterable[Iterable[Any]]

# Real exports pack by 3 to 20 times.
FREELY_UNPACKED_BYTES = 100_000_000
MAX_PACKING_RATIO = 100


class NotMotionError(CompanionError):
    """The file holds no acceleration, so a folder's reader may name it and pass over it."""


def check_unpacked_size(path: Path, unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_bytes):
        raise CompanionError(
            f"{path} unpacks to more than the limit: over {FREELY_UNPACKED_BYTES // 10**6} MB, at over "
            f"{MAX_PACKING_RATIO} times its packed size. If it really is motion, unpack it and name the result."
        )


def _unzip(path: Path, content: bytes) -> Contents:
    archive = zipfile.ZipFile(io.BytesIO(content))
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    check_unpacked_size(path, sum(entry.file_size for entry in entries), len(content))
    if any(entry.flag_bits & 1 for entry in entries):
        raise CompanionError(f"{path} needs a password. Unzip it yourself, and name the folder.")
    return {_inside(entry.filename): partial(archive.open, entry) for entry in entries}


def _inside(name: str) -> str:
    """A name that cannot climb out of its container, since `import` names its files after it."""
    return "/".join(part for part in re.split(r"[/\\]", name.replace(":", "_")) if part.strip(". ")) or "_"


def _sheets(path: Path, content: bytes) -> Contents:
    from python_calamine import CalamineError, load_workbook

    if content.startswith(b"PK"):
        _unzip(path, content)  # for its limit
    try:
        book = load_workbook(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    except CalamineError as error:
        raise CompanionError(f"{path} cannot be opened as a workbook ({error}). Save it again, or as CSV.") from None
    return _as_csv({name: (map(_shown, row) for row in rows) for name, rows in sheets.items() if rows})


def _shown(cell: Any) -> Any:
    """A sheet's cell, in one form for its whole column."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime | time):
        return cell.isoformat(timespec="microseconds")
    return f"{cell}T00:00:00.000000" if isinstance(cell, date) else cell


def _json_tables(path: Path, content: bytes) -> Contents:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise CompanionError(f"{path} is not whole JSON ({error}). Export it again.") from None
    try:
        return _as_csv(_edge_impulse(document["payload"]) if "payload" in document else _records(document))
    except (KeyError, TypeError, AttributeError):
        raise NotMotionError(
            f"{path} is JSON, but neither Edge Impulse's motion nor a list of records. Export it as CSV."
        ) from None


def _edge_impulse(payload: dict[str, Any]) -> dict[str, Rows]:
    header = ["time (ms)", *(f"{sensor['name']} ({sensor.get('units', '')})" for sensor in payload["sensors"])]
    rows = ([number * float(payload["interval_ms"]), *values] for number, values in enumerate(payload["values"]))
    return {"values": [header, *rows]}


def _records(document: list[dict[str, Any]]) -> dict[str, Rows]:
    """A table for each `sensor` that the records name, as Sensor Logger's do."""
    sensors: dict[str, list[dict[str, Any]]] = {}
    for record in document:
        sensors.setdefault(str(record.get("sensor", "records")), []).append(record)
    tables: dict[str, Rows] = {}
    for sensor, records in sensors.items():
        header = list(dict.fromkeys(name for record in records for name in record))
        tables[sensor] = [header, *(map(record.get, header) for record in records)]
    return tables


def _as_csv(tables: dict[str, Rows]) -> Contents:
    contents: Contents = {}
    for name, rows in tables.items():
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        contents[f"{_inside(name)}.csv"] = partial(io.BytesIO, text.getvalue().encode(errors="replace"))
    return contents


OPENERS: dict[str, Callable[[Path, bytes], Contents]] = {
    ".zip": _unzip,
    ".json": _json_tables,
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _sheets),
}
