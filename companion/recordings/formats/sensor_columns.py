"""The columns that hold the readings of the user's own sensors. A cell is empty unless the sensor was read then."""

import math
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl

from companion.recordings.formats import cells, own
from companion.recordings.formats.tables import Table
from companion.recordings.from_watch import MAX_SENSORS
from companion.recordings.recording import Readings
from companion.recordings.resample import Floats
from shared_spec.frame import RATE_HZ

_PART = re.compile(r"(.+)\[(\d{1,2})\]")
_APART = "sensor "  # before a name that would pass for another column's
_VITAL = re.compile(
    r"\b(heart|hr|bpm|pulse|ppg|sp ?o2|eda|gsr|temp|temperature|lux|light|pressure|humidity)\b(?!.*\btime)"
)
_NO_SENSOR = re.compile(
    r"^(|n|i|no|nr|seq\w*|count|counter|total|t( \w+)?|sample( \w+)?|year|month|day|hour|minute|mag|[mnuμ]s)$|"
    r"\b(index|idx|id|row|frame|packet|unnamed|magnitude|norm|absolute|time\w*|date\w*|elapsed|ts|epoch|unix\w*|utc"
    r"|sec(ond)?s?|(milli|micro|nano)s\w*|clock|zeit|temps|tiempo)\b"
)


@dataclass(frozen=True)
class SensorColumns:
    name: str
    columns: list[str]
    cost: float | None = None


def headings(name: str, width: int) -> list[str]:
    """`heart_rate` for one value a reading; `gps[0]`, `gps[1]` and so on for several."""
    mistakable = name in (own.TIME, own.CLOCK, *own.ACCEL, *own.GYRO) or _PART.fullmatch(name)
    if mistakable or name.startswith(("#", _APART)) or not name[:1].isalpha():
        name = f"{_APART}({name})"
    return [name] if width == 1 else [f"{name}[{part}]" for part in range(width)]


def declared(table: Table) -> list[SensorColumns]:
    """Those that one of our own files lists above its rows."""
    facts = table.facts()
    sensors: list[SensorColumns] = []
    groups = {sensor.name: sensor.columns for sensor in grouped(table.names)}
    known = {own.TIME, own.CLOCK, *own.ACCEL, *own.GYRO, *facts.values()}
    respelled = {cells.key(name): columns for name, columns in groups.items() if name not in known}
    for number in count(1):
        if not (name := facts.get(f"sensor{number}")):
            break
        heading = headings(name, 1)[0]
        columns = groups.get(heading) or respelled.get(cells.key(heading))
        if columns and all(columns != sensor.columns for sensor in sensors):
            cost = cells.to_numbers(pl.Series([facts.get(f"sensor{number}cost", "").replace(",", ".")]), ".")[0]
            sensors.append(SensorColumns(name, columns, cost if cost is None or math.isfinite(cost) else None))
    return sensors


def others(table: Table, taken: list[str], from_an_app: bool) -> list[SensorColumns]:
    """The named columns of numbers that are left, but for whatever only counts or times rows.

    An app's export has dozens, which would slow its reading, so of those only the body's and the air's are kept.
    """
    left = set(table.numeric_names) - set(taken)
    headings = {name: " ".join(cells.words(name)) for name in table.names if name in left and not name.isdecimal()}
    names = [
        name
        for name, heading in headings.items()
        if _VITAL.search(heading) or not (from_an_app or _NO_SENSOR.search(heading) or name.startswith("#"))
    ]
    if len(sensors := grouped(names)) > MAX_SENSORS:
        warnings.warn(f"{table.path} has {len(sensors)} other columns; the first {MAX_SENSORS} are kept.", stacklevel=2)
    return sensors[:MAX_SENSORS]


def grouped(names: Iterable[str]) -> list[SensorColumns]:
    groups: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        part = _PART.fullmatch(name)
        groups.setdefault(part[1] if part else name, []).append((int(part[2]) if part else -1, name))
    return [SensorColumns(name, [column for _, column in sorted(parts)]) for name, parts in groups.items()]


def to_readings(sensor: SensorColumns, rows: pl.DataFrame, times_s: Floats) -> Readings | None:
    """Of several readings within one sample's time, the first is kept. None if there is no reading."""
    table = rows[:, sensor.columns]
    if all(column.has_nulls() for column in table):
        filled = np.logical_or.reduce([column.is_not_null().to_numpy() for column in table])
        table, times_s = table.filter(filled), times_s[filled]
    values, samples = table.to_numpy(order="c"), np.rint(times_s * RATE_HZ)
    if len(samples) and (times_s[0] < 0 or (samples[1:] <= samples[:-1]).any()):
        order = np.argsort(times_s, kind="stable")[np.count_nonzero(times_s < 0) :]
        kept = order[np.diff(samples[order], prepend=-1) > 0]
        values, times_s = values[kept], times_s[kept]
    return Readings(times_s.astype(np.float64, copy=False).round(6), values, sensor.cost) if len(values) else None
