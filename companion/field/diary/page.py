"""The page of `companion diary`."""

from datetime import date
from itertools import cycle
from typing import Any

import polars as pl

from companion.evaluation.answers import NOT_MEASURED, duration
from companion.evaluation.report import INK, NAME_COLOURS, OUR_COLOUR, PEER_COLOURS, Report
from companion.evaluation.strips import Strip
from companion.evaluation.tables import Cell, Table
from companion.field.diary.drain import GAUGE_ERROR_POINTS, LEAST_POINTS
from companion.field.diary.summary import Summary
from companion.field.diary.table import SENSOR_PREFIX
from companion.wording import counted

_MOTION, _NOT_WORN, _CHARGING, _ESTIMATE = "#9aa5b1", "#dde2e8", "#9fe0b5", PEER_COLOURS[0]
_HOUR_TICKS = {hour / 24: f"{hour:02}:00" for hour in range(0, 25, 6)}
_MOTION_MIN = 5  # to a bar
_FULL_MOTION_MG = 800
_COLUMNS = 800  # across a chart of the whole time
_BAND = 0.36  # of a day's height
_VERDICTS = {
    "no gauge": "Not measured: the watch read no battery.",
    "too little data": "Not measured yet: no discharge was long enough.",
    "agrees": "The estimate lies within the range that the gauge allows.",
    "higher": "It drains faster than we estimate. A cell that holds less than {battery_mah:g} mAh would explain that, "
    "as would hardware of your own, or a sensor that draws more than its cost says.",
    "lower": "It drains more slowly than we estimate. The cell may hold more than {battery_mah:g} mAh, or the board "
    "draw less than its published currents.",
}


def draw_page(summary: Summary) -> Report:
    figures, days = summary.figures, summary.figures["days"]
    period = " to ".join(dict.fromkeys(day["day"] for day in days[:1] + days[-1:])) or "no dates"
    report = Report(
        "Diary", f"{summary.path.resolve().parent.name}, {summary.drain.currents.board}, {period}", summary.answer
    )
    report.headlines(_headlines(figures))
    _add_battery(report, summary)
    _add_contexts(report, figures)
    if days:
        _add_days(report, summary)
    _add_sensors(report, summary)
    report.inputs(Table(["File", "Rows"], [[str(summary.path), f"{len(summary.frame):,}"]]))
    return report


def _headlines(figures: dict[str, Any]) -> dict[str, Cell | str]:
    battery = figures["battery"]
    drain = Cell(NOT_MEASURED)
    if battery["measured_ma"] is not None:
        drain = Cell(f"{max(battery['measured_ma'], 0):.1f} mA", f"our estimate: {battery['estimated_ma']:.1f} mA")

    def count(name: str) -> Cell:
        if figures[name] is None:
            return Cell("not counted")
        whole_day = figures["recorded_h"] >= 24
        return Cell(
            f"{figures[name]:,}", f"{24 * figures[name] / figures['recorded_h']:,.0f} in 24 h" if whole_day else ""
        )

    worn = Cell(duration(figures["worn_h"]), f"of {duration(figures['recorded_h'])} recorded")
    return {"Worn": worn, "Steps": count("steps"), "Looks": count("looks"), "Battery drain": drain}


def _add_battery(report: Report, summary: Summary) -> None:
    drain, battery = summary.drain, summary.figures["battery"]
    report.section("Battery", _VERDICTS[battery["verdict"]].format(**battery))
    if not drain.has_gauge:
        return
    if summary.figures["days"]:
        axis = _Axis(summary.frame.with_columns(plugged=drain.charging))
        strip = Strip("Battery", "", 170, {0: "0%", 0.5: "50%", 1: "100%"})
        plugged = axis.columns(pl.col("plugged").any()).filter("plugged")
        strip.boxes(_CHARGING, [(left, left + axis.column_width, 0, 1) for left, _ in plugged.iter_rows()])
        strip.lines(OUR_COLOUR, axis.lines(pl.col("battery_percent").median() / 100))
        estimates = [
            [
                (axis.place(each.from_min), each.from_percent / 100),
                (axis.place(each.to_min), (each.from_percent - each.estimated_points) / 100),
            ]
            for each in drain.discharges
        ]
        strip.lines(_ESTIMATE, estimates)
        key = {"the gauge": OUR_COLOUR, "our estimate": _ESTIMATE, "charging": _CHARGING}
        report.chart("The gauge, and where our estimate would have taken each discharge.", [strip], axis.ticks(), key)
    if drain.discharges:
        rows: list[list[Cell | str]] = [
            [
                Cell(*each.start.partition(" ")[::2]),
                f"{each.hours:.1f}",
                f"{each.from_percent:.0f} to {each.to_percent:.0f}",
                *(
                    f"{drain.current_ma(lost, each.hours):.1f}"
                    for lost in (each.measured_points, each.estimated_points)
                ),
            ]
            for each in drain.discharges
        ]
        report.table(Table(["Discharge from", "Hours", "Gauge, %", "Drew, mA", "Estimate, mA"], rows))
    own = f"your {', '.join(drain.currents.measured)} and " * bool(drain.currents.measured)
    report.text(
        "The gauge is coarse: it is the cell's voltage, through one curve for all cells, and "
        f"{battery['battery_mah']:g} mAh is taken as full. So a discharge counts only if it loses {LEAST_POINTS} "
        f"points, or is expected to, and the range allows {GAUGE_ERROR_POINTS} points of error in each, which is a "
        "guess. Charging and the half hour after it are left out. One long discharge, from full to nearly flat, tells "
        f"the most. The estimate is for the same minutes, from {own}published currents and the diary's own count of "
        "light, radio, sleep, CPU wakes and readings."
    )


def _add_contexts(report: Report, figures: dict[str, Any]) -> None:
    if not figures["contexts_h"]:
        report.section(
            "Contexts", "None was recorded while the watch was worn. `companion settings context=on` adds them."
        )
        return
    report.section("Contexts", "While worn, as the watch judged it. Each minute goes to the context that held longest.")
    rows = [
        [name, f"{hours:.1f}", f"{hours / figures['worn_h']:.0%}" if figures["worn_h"] else "-"]
        for name, hours in figures["contexts_h"].items()
    ]
    report.table(Table(["Context", "Hours", "Of the time worn"], rows))


def _add_days(report: Report, summary: Summary) -> None:
    report.section(
        "Days",
        "By the watch's own clock. The band is the context, and the bars above it are the amount of motion. A look is "
        "any wake by the wrist, wanted or not. Where a day is blank, the watch kept nothing.",
    )
    colours = dict(zip(summary.figures["contexts_h"], cycle(NAME_COLOURS)))
    colour = pl.col("context").replace_strict(colours, default=_MOTION, return_dtype=pl.String).fill_null(_MOTION)
    frame = summary.frame.with_columns(
        plugged=summary.drain.charging,
        colour=pl.when(pl.col("worn") > 0).then(colour).otherwise(pl.lit(_NOT_WORN)),
        minute=pl.col("local_min") % 1440,
    )
    by_day = frame.drop_nulls("day").partition_by("day", as_dict=True)
    for week in _in_groups(summary.figures["days"], 7):
        rows = [by_day[(date.fromisoformat(day["day"]),)] for day in week]
        shown = set(pl.concat(rows).filter(pl.col("worn") > 0)["context"].unique())
        key = {name: each for name, each in colours.items() if name in shown}
        key |= {"(not worn)": _NOT_WORN, "(charging)": _CHARGING, "(looks)": INK}
        caption = " to ".join(dict.fromkeys([week[0]["day"], week[-1]["day"]]))
        report.chart(caption, list(map(_day_strip, week, rows)), _HOUR_TICKS, key)
    table = [
        [
            _day_name(day["day"]),
            *(f"{day[name]:.1f}" for name in ("recorded_h", "worn_h")),
            *(
                "not counted" if day[name] is None else str(day[name])
                for name in ("steps", "looks", "presses", "lit_s")
            ),
        ]
        for day in summary.figures["days"]
    ]
    report.table(Table(["Day", "Kept, h", "Worn, h", "Steps", "Looks", "Presses", "Lit, s"], table))


def _day_strip(day: dict[str, Any], rows: pl.DataFrame) -> Strip:
    counts = [counted(day[name], name[:-1]) for name in ("steps", "looks") if day[name] is not None]
    strip = Strip(_day_name(day["day"]), ", ".join([f"worn {duration(day['worn_h'])}", *counts]), 40)
    strip.boxes(_CHARGING, [(left, right, _BAND, 1) for plugged, left, right in _spans(rows, "plugged") if plugged])
    spans = _spans(rows, "colour")
    for colour in dict.fromkeys(span[0] for span in spans):
        strip.boxes(colour, [(left, right, 0, _BAND) for each, left, right in spans if each == colour])
    height = (pl.col("motion_mg").mean() / _FULL_MOTION_MG).sqrt().clip(0, 1) * (0.9 - _BAND) + _BAND
    bars = rows.group_by(pl.col("minute") // _MOTION_MIN * _MOTION_MIN, maintain_order=True).agg(height).drop_nulls()
    strip.boxes(_MOTION, [(at / 1440, (at + _MOTION_MIN) / 1440, _BAND, top) for at, top in bars.iter_rows()])
    strip.lines(INK, [[(at / 1440, 0.9), (at / 1440, 1)] for at in rows.filter(pl.col("looks") > 0)["minute"]], 0.7)
    return strip


def _spans(rows: pl.DataFrame, column: str) -> list[tuple[Any, float, float]]:
    """Each value that a column keeps through minutes in a row, and where in the day that begins and ends."""
    number = pl.struct(column, unbroken=pl.col("minute") - pl.int_range(pl.len())).rle_id()
    edges = {"left": pl.col("minute").first() / 1440, "right": (pl.col("minute").last() + 1) / 1440}
    return rows.group_by(span=number, maintain_order=True).agg(pl.first(column), **edges).drop("span").rows()


def _in_groups(strips: list[Any], size: int) -> list[list[Any]]:
    """So that no chart is taller than a sheet of paper."""
    return [strips[at : at + size] for at in range(0, len(strips), size)]


def _day_name(day: str) -> str:
    shown = date.fromisoformat(day)
    return f"{shown:%a} {shown.day} {shown:%b}"


def _add_sensors(report: Report, summary: Summary) -> None:
    sensors = summary.figures["sensors"]
    if not sensors:
        return
    report.section("Your own sensors", "The last reading of each minute that had one.")
    names = ("lowest", "median", "highest")
    rows = [[name, str(each["minutes"]), *(f"{each[key]:.8g}" for key in names)] for name, each in sensors.items()]
    report.table(Table(["Sensor", "Minutes", "Lowest", "Median", "Highest"], rows))
    if summary.figures["days"]:
        axis, strips = _Axis(summary.frame), []
        for name, each in sensors.items():
            strip = Strip(name, "", 80, {0.05: f"{each['lowest']:.8g}", 0.95: f"{each['highest']:.8g}"})
            value = pl.nth(summary.frame.columns.index(SENSOR_PREFIX + name))  # a name could pass for a pattern
            height = 0.05 + 0.9 * (value - each["lowest"]) / (each["highest"] - each["lowest"] or 1)
            ranges = axis.columns(height.min().alias("low"), height.max().alias("high"))
            strip.lines(OUR_COLOUR, [[(at, low), (at, high)] for at, low, high in ranges.iter_rows()])
            strips.append(strip)
        for some in _in_groups(strips, 6):
            report.chart("From the lowest to the highest reading at each time.", some, axis.ticks())


class _Axis:
    """All the time of a diary, from its first dated minute to its last."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame.drop_nulls("utc_min")
        self._first_min: int = self._frame["utc_min"][0]
        self._span_min: int = self._frame["utc_min"][-1] - self._first_min + 1
        self._column_min = self._span_min // _COLUMNS + 1
        self.column_width = self._column_min / self._span_min

    def place(self, utc_min: int) -> float:
        return (utc_min - self._first_min) / self._span_min

    def columns(self, *figures: pl.Expr) -> pl.DataFrame:
        """Each column's place, and these figures of its minutes."""
        place = (pl.col("utc_min") - self._first_min) // self._column_min * self.column_width
        return self._frame.group_by(place.alias("#place"), maintain_order=True).agg(*figures).drop_nulls()

    def lines(self, height: pl.Expr) -> list[list[Any]]:
        """Broken wherever a column has no value."""
        breaks = (pl.col("#place").diff() > 1.5 * self.column_width).fill_null(False).cum_sum()
        points = self.columns(height).with_columns(line=breaks)
        return [line.rows() for line in points.partition_by("line", include_key=False)]

    def ticks(self) -> dict[float, str]:
        """Five at most, on whole hours or days of the watch's clock."""
        steps = (5, 15, 60, 180, 360, 720, 1440, 2 * 1440, 4 * 1440, 7 * 1440, 14 * 1440)
        step_min = next((each for each in steps if self._span_min < 5 * each), (self._span_min // 7200 + 1) * 1440)
        offset_min = self._frame["local_min"][0] - self._first_min
        first_min = self._first_min + -(self._first_min + offset_min) % min(step_min, 1440)
        at = pl.DataFrame({"utc_min": range(first_min, self._first_min + self._span_min, step_min)}, {"utc_min": int})
        offsets = self._frame.select("utc_min", offset=pl.col("local_min") - pl.col("utc_min"))
        at = at.join_asof(offsets, on="utc_min").select("utc_min", pl.col("offset") if step_min < 1440 else offset_min)
        form = "%-d %b" if step_min >= 1440 else "%a %H:%M" if self._span_min > 1440 else "%H:%M"
        labels = pl.from_epoch(60 * (at["utc_min"] + at[:, 1])).dt.strftime(form)
        return dict(zip(map(self.place, at["utc_min"]), labels, strict=True))
