"""Draws a recording with its labels and the watch's decisions."""

import io
import warnings
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from companion.errors import CompanionError
from companion.files import refuse_overwrite, write_atomically
from companion.labelling import GESTURES
from companion.parts.glance.reasons import DARK
from companion.recordings import wall_time
from companion.recordings.formats.opening import plain_name
from companion.recordings.formats.sensor_columns import headings
from companion.recordings.recording import Recording, Samples, Span
from companion.recordings.resample import Floats
from shared_spec.frame import GYRO_COUNTS_PER_DPS, ONE_G_MG

_FORMATS = (".png", ".svg", ".pdf")
_AXES = {"X": "#d9480f", "Y": "#2b8a3e", "Z": "#1c64c4"}
_REASONS = {"screen lit": "#f2b705", "near miss": "#d6336c", "rejected": "#a98467", "blocked": "#495057"}
_REASONS[GESTURES] = "#e8590c"
_LANES = _REASONS | {"look": "#7048e8", "context": "#0c8599", "scenario": "#868e96"}
_COLUMNS = 2500
_MOST_READINGS = 6  # plots of them
_TICKS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400)


def show(
    recording: Recording, lanes: dict[str, list[Span]], out: Path | None, from_s: float, to_s: float | None, force: bool
) -> Path | None:
    """Draw to `out`, or in a window, or with no screen to NAME.png. Returns the file, if there is one."""
    if out:
        if out.suffix.lower() not in _FORMATS:
            raise CompanionError(f"--out cannot be {out}. End it with {', '.join(_FORMATS)}.")
        pyplot.switch_backend("agg")
    end_s = recording.duration_s
    to_s = end_s if to_s is None else min(to_s, end_s)
    if not from_s < to_s:
        raise CompanionError(f"{recording.name} lasts {end_s:g} s. Give --from and a later --to within that.")
    figure = pyplot.figure()
    if not out and not figure.canvas.required_interactive_framework:
        out = plain_name(Path(recording.name)).with_suffix(".png")
    if out:
        refuse_overwrite(out, force)
    draw(figure, recording, lanes, from_s, to_s)
    if out:
        picture = io.BytesIO()
        figure.savefig(picture, format=out.suffix[1:].lower(), dpi=110)
        write_atomically(out, picture.getvalue())
    else:
        pyplot.show()
    pyplot.close(figure)
    return out


def envelope(recording: Recording, samples: Samples, from_s: float, to_s: float) -> tuple[Floats, Floats]:
    """Times and values of a line that looks like every sample, in a few thousand points, with NaN at each gap."""
    times_s = recording.times_s()
    low, high = np.searchsorted(times_s, [from_s, to_s])
    low, high = max(low - 1, 0), min(high + 1, len(times_s))
    gaps = np.array([index for index, _ in recording.run_starts if low < index < high], int)
    step = (high - low) // _COLUMNS + 1
    starts = np.union1d(np.arange(low, high, step), gaps)
    extremes = [reduce.reduceat(samples[:high], starts) for reduce in (np.minimum, np.maximum)]
    values = np.stack(extremes, axis=1).reshape(-1, 3).astype(np.float64)
    breaks = 2 * np.searchsorted(starts, gaps)
    return np.insert(np.repeat(times_s[starts], 2), breaks, np.nan), np.insert(values, breaks, np.nan, axis=0)


def draw(figure: Figure, recording: Recording, lanes: dict[str, list[Span]], from_s: float, to_s: float) -> None:
    """`lanes` holds the decisions, by title; the labels are added. Zooming in a window redraws the detail."""
    looks = [Span("", look.in_view_s, look.until_s) for look in recording.looks]
    labelled = {"look": looks, "context": recording.contexts, "scenario": recording.scenarios}
    labelled["gesture"] = recording.gestures
    lanes = lanes | {title: spans for title, spans in labelled.items() if spans}
    traces = [(recording.accel_mg, ONE_G_MG, "acceleration (g)")]
    if recording.gyro is not None:
        traces.append((recording.gyro, GYRO_COUNTS_PER_DPS, "rotation (°/s)"))
    readings = [
        (heading, each.times_s, values)
        for name, each in recording.readings.items()
        for heading, values in zip(headings(name, each.values.shape[1]), each.values.T, strict=True)
    ]
    if left_out := [heading for heading, *_ in readings[_MOST_READINGS:]]:
        warnings.warn(
            f"Only {_MOST_READINGS} columns of readings are plotted, not: {', '.join(left_out)}.", stacklevel=2
        )
        del readings[_MOST_READINGS:]
    heights = [*(3.2, 1.8)[: len(traces)], *[0.9] * len(readings), 0.42 * len(lanes)]
    figure.set_size_inches(14, sum(heights) + 1.5)
    figure.set_layout_engine("constrained")
    *plots, strip = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    about = [recording.name, recording.person, recording.wrist and f"{recording.wrist} wrist"]
    about += [recording.board, wall_time.date_and_time(recording, from_s)]
    heading = ", ".join(filter(None, about)).encode(errors="replace").decode()  # a file's name may not be UTF-8
    plots[0].set_title(heading, loc="left", parse_math=False)

    lines = []
    for plot, (_, _, unit) in zip(plots, traces, strict=False):
        lines.append(
            [plot.plot([], [], color=colour, linewidth=0.8, alpha=0.8, label=name)[0] for name, colour in _AXES.items()]
        )
        plot.set_ylabel(unit)
        _bars(plot, looks, (0, 1), color=_LANES["look"], alpha=0.12, transform=plot.get_xaxis_transform())
    for plot, (heading, times_s, values) in zip(plots[len(traces) :], readings, strict=True):
        plot.plot(
            times_s, values, ".-" if len(values) < _COLUMNS else "-", color="#495057", linewidth=0.6, markersize=3
        )
        plot.set_ylabel(heading[:24], rotation=0, ha="right", va="center", parse_math=False)
    dated = recording.start or any(shown for _, shown in recording.clock_changes)
    clock = plots[0].secondary_xaxis("top") if dated else None
    figure.legend(handles=lines[0], loc="upper right", ncols=3, frameon=False, borderaxespad=0)
    for row, (title, spans) in enumerate(lanes.items()):
        colour = _LANES.get(title, _LANES["context"])
        named = any(span.name for span in spans) and title not in (*DARK, GESTURES)
        _bars(strip, spans, (row - 0.36, 0.72), facecolor=(colour, 0.25 if named else 0.9), edgecolor=colour)
    strip.set_yticks(range(len(lanes)), list(lanes))
    strip.set_ylim(len(lanes) - 0.5, -0.5)
    for plot in (*plots, strip):
        plot.spines[["top", "right"]].set_visible(False)
        plot.grid(axis="x", alpha=0.25)

    def refresh(_: Axes) -> None:
        left_s, right_s = strip.get_xlim()
        for three, (samples, scale, _unit) in zip(lines, traces, strict=True):
            times_s, values = envelope(recording, samples, left_s, right_s)
            for axis, line in enumerate(three):
                line.set_data(times_s, values[:, axis] / scale)
        _name_spans(strip, lanes, left_s, right_s)
        step_s = _mark_time(strip, left_s, right_s)
        if clock:
            clock.set_ticks(*_times_of_day(recording, left_s, right_s, max(step_s, 1)))

    strip.callbacks.connect("xlim_changed", refresh)
    strip.set_xlim(from_s, to_s)
    for plot in plots:
        plot.relim()
        plot.autoscale_view(scalex=False)


def _bars(plot: Axes, spans: list[Span], rows: tuple[float, float], **style: Any) -> None:
    plot.broken_barh([(span.from_s, span.to_s - span.from_s) for span in spans], rows, linewidth=0.6, **style)


def _name_spans(strip: Axes, lanes: dict[str, list[Span]], left_s: float, right_s: float) -> None:
    """A name stays within its span. A reason runs on to the next, with its figures on a second line."""
    for text in list(strip.texts):
        text.remove()
    for row, (title, spans) in enumerate(lanes.items()):
        for span, following in zip_longest(spans, spans[1:]):
            start_s, end_s, lines = span.from_s, span.to_s, [span.name]
            if title in _REASONS and span.to_s > left_s:
                start_s = span.from_s if title == "screen lit" else span.to_s
                end_s, lines = following.from_s if following else right_s, span.name.removesuffix(")").split(" (")
            start_s = max(start_s, left_s)
            room = int((min(end_s, right_s) - start_s) / (right_s - left_s) * 190)
            if span.name and room > (6 if title in _REASONS else 2):
                lines = [" ".join(["", *line.split()]) for line in lines]
                name = "\n".join(line if len(line) <= room else line[: room - 1] + "…" for line in lines)
                strip.text(start_s, row, name, va="center", fontsize=8, clip_on=True, parse_math=False)


def _mark_time(strip: Axes, left_s: float, right_s: float) -> float:
    """Returns the step between its ticks."""
    width_s = right_s - left_s
    step_s = next((step_s for step_s in _TICKS_S if step_s > width_s / 16), width_s / 10)
    strip.xaxis.set_major_locator(MultipleLocator(step_s))
    if step_s < 60:
        strip.xaxis.set_major_formatter(FuncFormatter(lambda at_s, _: f"{round(at_s, 2):.10g}"))
    else:
        strip.xaxis.set_major_formatter(FuncFormatter(lambda at_s, _: f"{at_s // 3600:.0f}:{at_s // 60 % 60:02.0f}"))
    strip.set_xlabel("seconds" if step_s < 60 else "hours:minutes")
    return step_s


def _times_of_day(recording: Recording, left_s: float, right_s: float, step_s: float) -> tuple[list[float], list[str]]:
    """Ticks and their labels: at round times while the clock runs evenly, or else above the other axis's."""
    moment = recording.time_at(left_s)
    even = not any(left_s < at_s < right_s for at_s, _ in recording.clock_changes)
    past_s = left_s
    if moment and even:
        past_s = wall_time.shown_apart_s(moment.replace(hour=0, minute=0, second=0, microsecond=0), moment)
    ticks_s = np.arange(left_s + -past_s % step_s, right_s, step_s).tolist()
    form = "%H:%M:%S" if step_s < 60 else "%H:%M" if right_s - left_s < 86400 else "%d %b\n%H:%M"
    moments = [recording.time_at(at_s + 1e-3) for at_s in ticks_s]
    return ticks_s, [f"{each:{form}}" if each else "" for each in moments]
