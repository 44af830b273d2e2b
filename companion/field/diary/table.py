"""A wearer's diary as a CSV table, a row for each minute."""

import hashlib
from pathlib import Path

import polars as pl

from companion.errors import CompanionError
from companion.field.archive import flush_to_disk
from companion.files import write_atomically
from companion.recordings.formats import cells
from companion.recordings.formats.tables import LINE, open_table

SENSOR_PREFIX = "sensor_"  # which also keeps a spreadsheet from running a sensor's name as a formula
_NUMBERS = "seconds worn motion_mg steps looks presses lit_s battery_percent charging"
_NUMBERS += " awake_s radio_s gyro_s deep_sleep_s cpu_wakes readings_cost"
COLUMNS: dict[str, type[pl.DataType]] = {"time": pl.String, "context": pl.String}
COLUMNS |= dict.fromkeys(_NUMBERS.split(), pl.Float64) | {"board": pl.String, "source": pl.String}

_NEEDED = ("time", "seconds", "worn")
_HIGHEST = {"seconds": 60, "worn": 1, "charging": 1, "battery_percent": 100, "deep_sleep_s": 60}
_HIGHEST_OTHER = 1e7


def read_table(path: Path) -> pl.DataFrame:
    """Every column of COLUMNS, then the sensors' and any that the user has added, which are text, then LINE."""
    table = open_table(path)
    found = {name: written for name in COLUMNS if (written := table.find(name))}
    if missing := [name for name in _NEEDED if name not in found]:
        raise CompanionError(
            f"{path} is not a diary: it has no column {missing[0]!r}. Name a diary.csv that `companion sync` made."
        )
    others = [name for name in table.names if name not in found.values()]
    found |= {SENSOR_PREFIX + name[len(SENSOR_PREFIX) :]: name for name in others if _is_sensor(name)}
    found |= {name: name for name in others if not _is_sensor(name)}
    is_number = {name: COLUMNS.get(name) == pl.Float64 or _is_sensor(name) for name in found}
    frame = table.read(
        numbers=[found[name] for name in found if is_number[name]],
        texts=[found[name] for name in found if not is_number[name]],
        verbatim=True,
    )
    named = [frame[written].alias(name) for name, written in found.items()]
    frame = pl.concat([pl.DataFrame(schema=COLUMNS), pl.DataFrame([*named, frame[LINE]])], how="diagonal")
    for name in _NUMBERS.split():
        highest = _HIGHEST.get(name, _HIGHEST_OTHER)
        column = frame[name]
        if (wrong := (column < 0) | (column > highest) | (column.is_null() & (name in _NEEDED))).any():
            first = frame.filter(wrong)
            written = "empty" if first[name][0] is None else f"{first[name][0]:g}"
            raise CompanionError(
                f"{path}, line {first[LINE][0]}: {name} is {written}, and must be from 0 to {highest:,.0f}. "
                "Correct it, or delete the row."
            )
    return frame


def _is_sensor(name: str) -> bool:
    return name.casefold().replace(" ", "_").startswith(SENSOR_PREFIX)


def sensor_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name.startswith(SENSOR_PREFIX)]


def add_rows(path: Path, rows: pl.DataFrame) -> int:
    """Leaves out those of any file that the table already names. Returns how many it added, once they are on disk."""
    held = read_table(path).drop(LINE) if path.exists() else pl.DataFrame(schema=COLUMNS)
    rows = rows.filter(~pl.col("source").is_in(held["source"].drop_nulls().unique().implode()))
    if len(rows):
        if path.exists() and (saved := path.read_bytes()) != _as_csv(held):  # so that no title, note or total is lost
            write_atomically(path.with_name(f"{path.name}.{hashlib.sha256(saved).hexdigest()[:8]}.bak"), saved)
        write_atomically(path, _as_csv(pl.concat([held, rows], how="diagonal")))
        flush_to_disk(path)
    return len(rows)


def _as_csv(frame: pl.DataFrame) -> bytes:
    columns = []
    for column in frame:
        if column.dtype == pl.String:
            texts = column.filter(~column.str.contains(r"^-?\d[\d.:T+-]*$")).unique()  # but for numbers and times
            column = column.replace(texts, [cells.as_text_cell(text) for text in texts]) if len(texts) else column
        columns.append(column.alias(cells.as_text_cell(column.name)))
    # Without the mark, Excel takes a name's UTF-8 for the system's own encoding.
    return b"\xef\xbb\xbf" + pl.DataFrame(columns).write_csv(float_scientific=False).encode()
