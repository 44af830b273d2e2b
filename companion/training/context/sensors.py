"""A maker's sensors as inputs of a context model. In training, their bytes are further features, after the watch's."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.parts.context.features import WINDOW_S, Features
from companion.parts.context.follow import decide, separately
from companion.parts.context.names import labelled_spans
from companion.parts.context.readings import column_names, columns_in_hand, least_reach, own_readings, sensor_and_column
from companion.parts.context.table import NO_READING, ContextModel, Floats, SensorScale, scales_in
from companion.recordings.recording import Recording
from companion.training.context.examples import Examples
from wristwake.kernels.window import ALL_FEATURES, WINDOW_SAMPLES

_LEAST_COVERED = 0.5  # of each context's time
_ABSENT_SHARE = 0.15
_ANY_VALUE_SHARE = 0.3
_RANGE_MARGIN = 12
_SETTLING_WINDOWS = 16  # a context with a long hold, such as `eating`, never shows in one


def choose_scales(
    recordings: Sequence[Recording],
    named: Collection[str],
    ignored: Collection[str],
    tell: Callable[[str], None],
    held: Sequence[SensorScale] = (),
) -> list[SensorScale]:
    """For each column that every context was recorded with. Any other would give a context away by being absent.

    Those that an earlier model `held` stay in any case, and come first.
    """
    if needed := [each.name for each in held if sensor_and_column(each.name)[0] in ignored]:
        raise CompanionError(
            f"The model that is added to reads {needed[0]}, so --ignore cannot leave it out. "
            "Train from the shipped model, on the recordings of all your contexts."
        )
    known = {name for each in recordings for name in each.readings}
    if unknown := {*named, *ignored} - known:
        have = ", ".join(sorted(known)) or "none"
        raise CompanionError(
            f"The recordings have no sensor called {min(unknown)!r}. Choose from those they have: {have}."
        )
    widths: Counter[str] = Counter()
    for each in recordings:
        widths |= {name: readings.values.shape[1] for name, readings in own_readings(each, named).items()}
    names = [column for name, width in widths.items() if name not in ignored for column in column_names(name, width)]
    names = [name for name in names if name not in [each.name for each in held]]
    by_context: dict[str, list[NDArray[np.float64]]] = {}
    for each in recordings if names else ():
        for span in labelled_spans(each):
            values = columns_in_hand(each, names, np.arange(span.from_s, span.to_s, WINDOW_S))
            by_context.setdefault(span.name, []).append(values)
    found, scales = {context: np.vstack(parts) for context, parts in by_context.items()}, []
    for scale in held:
        columns = [columns_in_hand(each, [scale.name], each.times_s()[::WINDOW_SAMPLES]) for each in recordings]
        scales.append(_widened(scale, np.vstack([np.empty((0, 1)), *columns])))
    for at, name in enumerate(names if found else ()):
        if lacking := [context for context, rows in found.items() if np.isfinite(rows[:, at]).mean() < _LEAST_COVERED]:
            tell(f"{name} is left out, since {', '.join(lacking)} was recorded without it")
        else:
            column = np.concatenate([rows[:, at] for rows in found.values()])
            scales.append(SensorScale.fit(name, column, least_reach(column)))
    if scales:
        tell(f"Training on the motion and {', '.join(scale.name for scale in scales)}")
    return scales


def joined_scales(first: Sequence[SensorScale], second: Sequence[SensorScale]) -> list[SensorScale]:
    """One for each name, which covers both of its ranges."""
    scales = {each.name: each for each in first}
    for each in second:
        scales[each.name] = _widened(scales.get(each.name, each), each.readings(np.array([0.0, 255])))
    return list(scales.values())


def _widened(scale: SensorScale, readings: Floats) -> SensorScale:
    """About the same middle, since that stands for no reading."""
    middle = scale.readings(np.array([float(NO_READING)]))
    away = abs(readings[np.isfinite(readings)] - middle)
    reach = float(np.quantile(away, 0.998)) if len(away) else 0
    return SensorScale.fit(scale.name, middle, reach) if reach * scale.gain > NO_READING + 1 else scale


def sensor_features(count: int) -> tuple[int, ...]:
    return tuple(range(ALL_FEATURES, ALL_FEATURES + count))


def with_sensors(model: ContextModel, scales: Sequence[SensorScale]) -> ContextModel:
    """The model whose first features stand for these sensors, as the watch takes it."""
    return replace(model, features=model.features[len(scales) :], sensors=list(scales))


def taking(model: ContextModel, scales: Sequence[SensorScale], features: tuple[int, ...]) -> ContextModel:
    """The same network over these inputs, which include its own. It gives the others no weight."""
    (weights, biases), *later = model.layers
    of_sensors, of_motion = np.split(weights, [len(model.sensors)])
    gains, offsets = _conversion(scales, model.sensors)
    spread = np.zeros((len(features), len(biases)), weights.dtype)
    spread[[features.index(at) for at in model.features]] = of_motion
    first = np.vstack([gains @ of_sensors, spread]), biases + offsets @ of_sensors
    return ContextModel(model.contexts, [first, *later], features, list(scales))


def recoded(codes: NDArray[Any], scales: Sequence[SensorScale], wanted: Sequence[SensorScale]) -> Features:
    """The same readings by other scales. A sensor that `scales` lack gives no reading."""
    gains, offsets = _conversion(scales, wanted)
    return np.asarray((codes @ gains + offsets).round().clip(0, 255), np.uint8)


def _conversion(scales: Sequence[SensorScale], wanted: Sequence[SensorScale]) -> tuple[Floats, Floats]:
    gains, offsets = np.zeros((len(scales), len(wanted)), np.float32), np.full(len(wanted), NO_READING, np.float32)
    for (row, scale), (column, other) in product(enumerate(scales), enumerate(wanted)):
        if scale.name == other.name:
            gains[row, column] = other.gain / scale.gain
            offsets[column] = (scale.offset + 0.5) * (other.gain / scale.gain) - other.offset - 0.5
    return gains, offsets


def logits_of(
    model: ContextModel, inputs: NDArray[Any], scales: Sequence[SensorScale], features: tuple[int, ...]
) -> Floats:
    """What the model says of rows that hold these sensors' bytes, and then these features."""
    motion = inputs[:, [len(scales) + features.index(at) for at in model.features]]
    return model.activations(np.hstack([recoded(inputs[:, : len(scales)], scales, model.sensors), motion]))[-1]


def names_shown(table: bytes, rows: Features, scales: Sequence[SensorScale]) -> NDArray[np.str_]:
    """The name that the watch settles on while each row lasts. The rows end in these sensors' bytes."""
    rows = rows.repeat(_SETTLING_WINDOWS, axis=0)
    windows = separately(np.ascontiguousarray(rows[:, :ALL_FEATURES]), _SETTLING_WINDOWS)
    timeline = decide(table, windows, recoded(rows[:, ALL_FEATURES:], scales, scales_in(table)))
    return np.asarray(np.array(timeline.names)[timeline.choices.reshape(-1, _SETTLING_WINDOWS)[:, -1]])


def with_any_readings(rehearsal: Examples, sensors: int, rng: np.random.Generator) -> Examples:
    """For rehearsing a model that reads sensors, whose recordings are gone."""
    if not sensors:
        return rehearsal
    codes = rng.integers(256, size=(len(rehearsal.labels), sensors), dtype=np.uint8)
    codes[rng.random(len(codes)) < _ABSENT_SHARE] = NO_READING
    return Examples(np.hstack([rehearsal.features[:, :ALL_FEATURES], codes]), rehearsal.labels)


def fill_unread(codes: Features, contexts: NDArray[np.str_], names: Sequence[str], rng: np.random.Generator) -> None:
    """Where one of these contexts was recorded without a sensor, any reading may go with it."""
    for name, column in product(names, codes.T):
        unread = (contexts == name) & (column == NO_READING)
        if unread.sum() > _LEAST_COVERED * (contexts == name).sum():
            column[unread] = rng.integers(256, size=unread.sum())


def draw_codes(
    contexts: NDArray[np.str_], own: Features, own_contexts: NDArray[np.str_], rng: np.random.Generator
) -> Features:
    """Readings for rehearsed motion, which has none: the wearer's in that context, or else any, so they say nothing."""
    codes = own[rng.integers(len(own), size=len(contexts))]
    anything = rng.random(len(contexts)) < _ANY_VALUE_SHARE
    codes[anything] = rng.integers(256, size=codes[anything].shape)
    for context in np.unique(own_contexts):
        rows = contexts == context
        codes[rows] = rng.choice(own[own_contexts == context], rows.sum())
    codes[rng.random(len(contexts)) < _ABSENT_SHARE] = NO_READING
    return codes


def could_be(codes: Features, own: Features) -> NDArray[np.bool_]:
    """Which rows lie within the range of one context's readings."""
    read = own[(own != NO_READING).any(axis=1)]
    if not len(read):
        return np.ones(len(codes), bool)
    low, high = np.quantile(read, [0.02, 0.98], axis=0)
    return np.asarray(((codes >= low - _RANGE_MARGIN) & (codes <= high + _RANGE_MARGIN)).all(axis=1))
