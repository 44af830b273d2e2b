"""A context model in floating point, and its table of bytes for the watch."""

import math
import struct
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.parts.context.names import SHIPPED_NAMES
from wristwake.context_table import MAX_TABLE_BYTES, TABLE_VERSION, parse_table
from wristwake.kernels.network import (
    BIAS_ZERO,
    EVEN_ODDS,
    FOREST_VERSION,
    HEADER_BYTES,
    NEEDS_ULAB,
    ROW_TAIL_BYTES,
    STEPS_PER_LOGIT,
    USES_GYRO,
)
from wristwake.kernels.window import FEATURES, FIRST_SPECTRAL

Floats = NDArray[np.floating[Any]]
Layer = tuple[Floats, Floats]  # weights (inputs, outputs), biases

MAX_WIDTH = 255
MAX_NAME_BYTES = 40
MAX_PRIORITY = 9
UNSURE_BELOW = 0.03
HOLD = 4.0
NO_READING = 128  # as a sensor's byte, the same as its mean

_OWN_WAY = 128  # in an output's shift, of which the watch reads only five bits


@dataclass(frozen=True)
class ContextSpec:
    name: str
    needs: tuple[str, ...] = ("accel",)
    priority: int = 0
    threshold: float = UNSURE_BELOW  # on its sigmoid output
    hold: float = HOLD  # log odds; a change has to overcome the holds of both contexts


class SensorScale(NamedTuple):
    """How a named sensor's reading becomes a byte."""

    name: str
    multiplier: int
    shift: int
    offset: int

    @classmethod
    def fit(cls, name: str, readings: Floats, least_reach: float = 0) -> "SensorScale":
        """The mean becomes 128, and nearly all readings fit in the byte."""
        mean = float(np.nanmean(readings))
        reach = max(np.nanquantile(abs(readings - mean), 0.998), np.nanstd(readings) * 2, least_reach) or 1.0
        gain = min(127 / reach, 2**31 - 1, 2**62 / max(abs(mean), 1))
        shift = min(max(7 - math.floor(math.log2(gain)), 0), 255)
        multiplier = max(round(gain * 2**shift), 1)
        return cls(name, multiplier, shift, math.floor(mean * multiplier / 2**shift) - 128)

    @property
    def gain(self) -> float:
        return self.multiplier / 2.0**self.shift

    def readings(self, codes: Floats) -> Floats:
        """What these bytes stand for."""
        return (codes + self.offset + 0.5) / self.gain

    def codes(self, readings: Floats) -> NDArray[np.uint8]:
        """As the watch computes them. No reading (NaN) counts as an average one."""
        scaled = np.floor(np.trunc(readings * self.multiplier) / 2.0**self.shift) - self.offset
        return np.nan_to_num(scaled, nan=NO_READING).clip(0, 255).astype(np.uint8)


@dataclass(frozen=True)
class ContextModel:
    """The layers take the inputs as bytes: the sensors', then the features'. Hidden layers are ReLU."""

    contexts: list[ContextSpec]
    layers: list[Layer]
    features: tuple[int, ...] = ()
    sensors: list[SensorScale] = field(default_factory=list)
    own_ways: tuple[str, ...] = ()  # the shipped contexts that it has learned its wearer's way of doing

    @property
    def names(self) -> list[str]:
        return [context.name for context in self.contexts]

    def activations(self, inputs: NDArray[Any]) -> list[Floats]:
        """Each layer's; the last holds logits."""
        values, found = inputs.astype(np.float32), []
        for number, (weights, biases) in enumerate(self.layers, 1):
            values = values @ weights.astype(np.float32) + biases.astype(np.float32)
            found.append(values if number == len(self.layers) else np.maximum(values, 0, out=values))
        return found

    def to_table(self, typical_inputs: NDArray[Any]) -> bytes:
        """Each hidden unit's byte is scaled to the range that it takes on these inputs."""
        widths = [len(biases) for _, biases in self.layers]
        check_shape([len(self.sensors) + len(self.features), *widths], [*self.names, *(s.name for s in self.sensors)])
        sample = typical_inputs[:: len(typical_inputs) // 20_000 + 1]
        body = bytes(widths)
        means, steps = sample.mean(0), np.ones(sample.shape[1])
        for number, ((weights, biases), values) in enumerate(zip(self.layers, self.activations(sample), strict=True)):
            weights = weights * steps[:, None]
            if number + 1 < len(self.layers):
                # A unit that is never active must still have a step that its weights and bias fit.
                steps = np.max([1.2 * values.max(0) / 255, abs(weights).max(0) / 127, abs(biases) / 1e6 + 1e-9], 0)
                body += _pack_rows(weights / steps, biases / steps, means)
                means = values.mean(0) / steps
            else:
                own_rows = [at for at, name in enumerate(self.names) if name in self.own_ways]
                body += _pack_rows(weights * STEPS_PER_LOGIT, biases * STEPS_PER_LOGIT + EVEN_ODDS, means, own_rows)
        return pack_table(TABLE_VERSION, self.contexts, self.sensors, self.features, len(widths), body)

    @classmethod
    def from_table(cls, table: bytes) -> "ContextModel":
        """Of a network, and not a forest."""
        _, _, sensors, features, depth, _ = struct.unpack_from("<5BH", table)
        at, inputs = HEADER_BYTES + features + depth, sensors + features
        layers: list[Layer] = []
        for number, width in enumerate(table[at - depth : at], 1):
            rows = np.frombuffer(table, np.uint8, width * (inputs + ROW_TAIL_BYTES), at).reshape(width, -1)
            tail = rows[:, inputs:].astype(np.int64)
            gains = tail[:, 3] / 2.0 ** ((tail[:, 4] & 31) + 3)
            weights = (rows[:, :inputs].T - 128.0) * gains
            biases = (tail[:, :3] @ [1, 1 << 8, 1 << 16] - BIAS_ZERO) * gains - 0.5
            last = number == depth
            layers.append(
                (weights / STEPS_PER_LOGIT, (biases - EVEN_ODDS) / STEPS_PER_LOGIT) if last else (weights, biases)
            )
            at, inputs = at + rows.size, width
        marked = compress(names_in(table), tail[:, 4] & _OWN_WAY)
        own_ways = tuple(name for name in marked if name in SHIPPED_NAMES)  # a renamed one is wholly the wearer's
        return cls(contexts_in(table), layers, features_in(table), scales_in(table), own_ways)


def pack_table(
    version: int,
    contexts: list[ContextSpec],
    sensors: list[SensorScale],
    features: tuple[int, ...],
    depth: int,
    body: bytes,
) -> bytes:
    """`body` is the layers' widths and their rows, or a forest."""
    body = bytes(features) + body
    for context in contexts:
        odds = context.threshold / (1 - context.threshold)
        threshold = round(EVEN_ODDS + STEPS_PER_LOGIT * math.log(odds)) if odds else 0
        body += bytes([threshold, context.priority, round(context.hold * STEPS_PER_LOGIT)])
    body += b"".join(struct.pack("<iBq", *sensor[1:]) for sensor in sensors)
    lines = [sensor.name for sensor in sensors] + ["\t".join([c.name, *c.needs]) for c in contexts]
    text = "\n".join(lines).encode()
    _check_size(HEADER_BYTES + len(body) + len(text))
    flags = NEEDS_ULAB * any(feature >= FIRST_SPECTRAL for feature in features)
    flags |= USES_GYRO * any(FEATURES <= feature < FIRST_SPECTRAL for feature in features)
    counts = len(sensors), len(features), depth, HEADER_BYTES + len(body)
    return struct.pack("<5BH", version, flags, *counts) + body + text


def is_forest(table: bytes) -> bool:
    return table[0] == FOREST_VERSION


def contexts_in(table: bytes) -> list[ContextSpec]:
    _, contexts, scales = parse_table(table)
    end = _text_at(table) - struct.calcsize("<iBq") * len(scales)
    rules = struct.iter_unpack("3B", table[end - 3 * len(contexts) : end])
    return [
        ContextSpec(name, needs, priority, _sigmoid_of_code(threshold), hold / STEPS_PER_LOGIT)
        for (name, _, needs), (threshold, priority, hold) in zip(contexts, rules, strict=True)
    ]


def features_in(table: bytes) -> tuple[int, ...]:
    return tuple(table[HEADER_BYTES : HEADER_BYTES + table[3]])


def scales_in(table: bytes) -> list[SensorScale]:
    return [SensorScale(*scale) for scale in parse_table(table)[2]]


def names_in(table: bytes) -> list[str]:
    return [name for name, _, _ in parse_table(table)[1]]


def own_ways_in(table: bytes) -> tuple[str, ...]:
    return () if is_forest(table) else ContextModel.from_table(table).own_ways


def own_ways_lost(old_table: bytes, new_table: bytes) -> list[str]:
    """Of the contexts that both have."""
    untaught = set(names_in(new_table)) - set(own_ways_in(new_table))
    return [name for name in own_ways_in(old_table) if name in untaught]


def with_names(table: bytes, renamed: Mapping[str, str]) -> bytes:
    """The same table, which decides just as it did, with these contexts called otherwise."""
    check_names(list(renamed.values()))
    _, contexts, scales = parse_table(table)
    lines = [scale[0] for scale in scales] + [
        "\t".join([renamed.get(name, name), *needs]) for name, _, needs in contexts
    ]
    table = table[: _text_at(table)] + "\n".join(lines).encode()
    _check_size(len(table))
    return table


def check_names(names: list[str]) -> None:
    for name in names:
        if not name.isprintable() or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
            raise CompanionError(f"{name!r} cannot be a name: use one line of up to {MAX_NAME_BYTES} bytes.")


def check_shape(widths: list[int], names: list[str]) -> None:
    """Refuse what the watch could not hold. Call it before training too. `widths` starts with the inputs."""
    if not all(1 <= width <= MAX_WIDTH for width in widths):
        raise CompanionError(
            f"The network would have layers of {', '.join(map(str, widths))}; each must be 1 to {MAX_WIDTH} wide. "
            "Use fewer contexts, or other hidden layers (--hidden)."
        )
    check_names(names)
    rows = sum((inputs + ROW_TAIL_BYTES) * outputs for inputs, outputs in pairwise(widths))
    _check_size(rows + sum(len(name.encode()) for name in names))


def _text_at(table: bytes) -> int:
    return int.from_bytes(table[HEADER_BYTES - 2 : HEADER_BYTES], "little")


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_TABLE_BYTES:
        raise CompanionError(
            f"The context table would take {size_bytes:,} bytes, and the limit is {MAX_TABLE_BYTES:,}. "
            "Give a smaller --hidden, or use fewer contexts or columns."
        )


def _sigmoid_of_code(code: int) -> float:
    return 1 / (1 + math.exp((EVEN_ODDS - code) / STEPS_PER_LOGIT)) if code else 0.0


def _pack_rows(weights: Floats, biases: Floats, input_means: Floats, own_rows: Container[int] = ()) -> bytes:
    """Rows that give these weights' outputs, rounded. The bias takes up what rounding the weights shifts on average."""
    packed = b""
    for at, (row, bias) in enumerate(zip(weights.T.astype(float), biases.astype(float), strict=True)):
        step = max(abs(row).max() / 127, (abs(bias) + 1) / (BIAS_ZERO / 2), 2.0**-26)
        shift = max(7 - math.floor(math.log2(8 * step)), 0)
        multiplier = math.ceil(8 * step * 2**shift)
        if multiplier > 255:
            multiplier, shift = (128, shift - 1) if shift else (255, 0)
        step = multiplier / 2 ** (shift + 3)
        codes = np.rint(row / step).clip(-127, 127)
        bias += 0.5 + (row - codes * step) @ input_means
        packed += (codes + 128).astype(np.uint8).tobytes()
        packed += int(np.clip(round(bias / step) + BIAS_ZERO, 0, 2 * BIAS_ZERO - 1)).to_bytes(3, "little") + bytes(
            [multiplier, shift | (_OWN_WAY if at in own_rows else 0)]
        )
    return packed
