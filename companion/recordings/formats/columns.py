"""Works out which columns of a table hold time, motion and labels, and what is said of their units."""

import re
from collections import defaultdict
from dataclasses import dataclass

from companion.errors import CompanionError
from companion.recordings.formats import cells, own
from companion.recordings.formats.tables import Table
from companion.recordings.options import ReadOptions

_ACCEL = re.compile(r"\b(a|acc\w*|g ?f|g ?force|beschleunigung)\b")
_GYRO = re.compile(r"^g\b(?! ?f)|\b(w|gyr\w*|omega|angular|rotation rate|dps|rad s|deg s|° s)\b")
_OTHER = re.compile(r"^m\b(?! s)|\b(mag\w*|compass|grav\w*|orient\w*|q|quat\w*|pos\w*|vel\w*|angle|euler|ut)\b")
_WITHOUT_GRAVITY = re.compile(r"\b(lin|linear|user|body|free)\b")
_GLUED_AXIS = re.compile(
    r"(a|f|g|m|w|q|gf|acc|accel|acceleration|accelerometer|gyr|gyro|gyroscope|mag)([xyz])|([xyz])(acc\w*|gyr\w*)"
)
_TIME_WORDS = [
    r"t|time|timestamps?|time ?stamp|datetime|elapsed|zeit|temps|tiempo",
    r"ts|epoch|unix\w*|utc|seconds?|secs?|millis\w*|micros\w*|nanos\w*|ms|us|ns|clock",
    r"date",
]
_TIME_UNITS = {
    "ms": r"ms|msec|millis\w*",
    "us": r"us|μs|usec|micros\w*",
    "ns": r"ns|nsec|nanos\w*",
    "s": r"s|secs?|seconds?",
}
_ACCEL_UNITS = {"m/s2": r"m s ?2?|ms ?2|mps2|mss", "mg": r"mg|milli ?g", "g": r"g|gf|g ?force"}
_GYRO_UNITS = {"rad/s": r"rad\w*|rps", "dps": r"dps|deg\w*|°"}
_PERSON = ("person", "subject", "participant", "user", "subject id", "participant id", "user id")
_LOOK = ("look", "looking", "glance")
_CONTEXT = ("context", "activity", "label")


class NotMotionError(CompanionError):
    """The table has no accelerometer columns, so a folder's reader may pass over it."""


@dataclass(frozen=True)
class MotionColumns:
    time: str | None
    rate_hz: float | None  # where there is no time
    accel: list[str]
    gyro: list[str]
    person: str | None
    look: str | None
    context: str | None
    time_unit: str | None  # these three as the headings state them
    accel_units: str | None
    gyro_units: str | None
    ours: bool  # already in the watch's frame and at its rate


def find_columns(table: Table, options: ReadOptions) -> MotionColumns:
    triples = _triples(table)
    accel = _chosen(table, options.columns, "--columns") if options.columns else _find_accel(table, triples)
    gyros = [names for sensor, names in triples.items() if _GYRO.search(sensor) and names != accel]
    gyro = gyros[0] if len(gyros) == 1 else []
    if options.gyro_columns:
        gyro = _chosen(table, options.gyro_columns, "--gyro-columns")
    time = None if options.rate_hz is not None else _find_time(table, options, accel + gyro)
    named = (table.find(*spellings) for spellings in (_PERSON, _LOOK, _CONTEXT))
    person, look, context = (None if name in (time, *accel, *gyro) else name for name in named)
    return MotionColumns(
        time=time,
        rate_hz=options.rate_hz if time or options.rate_hz is not None else _stated_rate_hz(table),
        accel=accel,
        gyro=gyro,
        person=person,
        look=look,
        context=context,
        time_unit=_stated_unit(table, time, _TIME_UNITS) if time else None,
        accel_units=_stated_unit(table, accel[0], _ACCEL_UNITS),
        gyro_units=_stated_unit(table, gyro[0], _GYRO_UNITS) if gyro else None,
        ours=own.is_ours(table),
    )


def _chosen(table: Table, wanted: str, option: str) -> list[str]:
    names = [table.column(name, option) for name in wanted.split(",")]
    if len(set(names)) != 3 or len(names) != 3:
        raise CompanionError(f"{option} needs three different columns, as in {option} ax,ay,az or {option} 2,3,4.")
    return names


def _triples(table: Table) -> dict[str, list[str]]:
    """Columns whose headings differ only in x, y and z, by the rest of the heading."""
    sensors: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.names:
        words = [part for word in cells.words(name) for part in _unglued(word)]
        axes = [word for word in words if word in ("x", "y", "z")]
        if len(axes) == 1:
            rest = " ".join(word for word in words if word != axes[0])
            # In "g_x" the g is a gyroscope, and in "x_g" a unit.
            sensors[f"axis {rest}" if words[0] == axes[0] else rest][axes[0]] = name
    return {sensor: [axes[axis] for axis in "xyz"] for sensor, axes in sensors.items() if len(axes) == 3}


def _unglued(word: str) -> list[str]:
    match = _GLUED_AXIS.fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]


def _find_accel(table: Table, triples: dict[str, list[str]]) -> list[str]:
    if not table.has_header and len(table.names) in (3, 4):
        return table.names[-3:]
    possible = [sensor for sensor in triples if not _GYRO.search(sensor) and not _OTHER.search(sensor)]
    named = [sensor for sensor in triples if _ACCEL.search(sensor) and not _GYRO.search(sensor)] or possible
    found = [sensor for sensor in named if not _WITHOUT_GRAVITY.search(sensor)] or named
    if len(found) > 1:
        choices = " or ".join(f'--columns "{",".join(triples[sensor])}"' for sensor in found)
        raise CompanionError(f"{table.path} has several accelerometers. Choose the one with gravity: {choices}.")
    if not found:
        raise NotMotionError(
            f"{table.path} has no x, y and z acceleration among its columns ({table.listing()}). "
            "Name the three with --columns."
        )
    return triples[found[0]]


def _find_time(table: Table, options: ReadOptions, taken: list[str]) -> str | None:
    if options.time_column:
        if (name := table.column(options.time_column, "--time-column")) in taken:
            raise CompanionError(f"Column {name} cannot be both time and motion. Check --time-column and --columns.")
        return name
    free = [name for name in table.names if name not in taken]
    if not table.has_header:
        return free[0] if len(free) == 1 else None
    for pattern in _TIME_WORDS:
        for name in sorted(free, key=lambda name: name not in table.numeric_names):
            if re.search(rf"\b({pattern})\b(?! zone)", " ".join(cells.words(name))):
                return name
    return None


def _stated_rate_hz(table: Table) -> float:
    number = r"(\d+(?:[.,]\d+)?)"
    for row in table.preamble:
        text = " ".join(row)
        if match := re.search(rf"{number}\s*hz\b|(?:rate|frequency)\W*(?:hz\W*)?{number}", text, re.IGNORECASE):
            return float((match[1] or match[2]).replace(",", "."))
    raise CompanionError(
        f"{table.path} has no time among its columns ({table.listing()}). "
        "Give the samples a second with --rate, or name the column with --time-column."
    )


def _stated_unit(table: Table, name: str, units: dict[str, str]) -> str | None:
    heading = " ".join(cells.words(f"{name} {table.units.get(name, '')}"))
    return next((unit for unit, pattern in units.items() if re.search(rf"(^| )({pattern})( |$)", heading)), None)
