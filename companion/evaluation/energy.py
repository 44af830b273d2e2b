"""Where the charge goes: counted events times a board's currents. Always an estimate."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from companion.evaluation.currents import Currents
from companion.evaluation.peers import PEERS
from companion.evaluation.scoring import TIMEOUT_S, Wakes, score
from companion.evaluation.tables import Table
from companion.parts.context.follow import Timeline
from companion.parts.glance.detect import Detection
from companion.recordings.recording import Recording
from shared_spec.frame import RATE_HZ
from wristwake.kernels.window import WINDOW_SAMPLES

OURS = "wristwake"
TITLES = {OURS: "Wristwake"} | {name: peer.title for name, peer in PEERS.items()}
PARTS = {
    "floor": "Sleep floor",
    "looks": "Lit for looks",
    "other_light": "Lit otherwise",
    "cpu_wakes": "CPU wakes",
    "work": "CPU work",
    "bus": "Bus",
    "sensors": "Sensors",
    "radio": "Radio",
}

# Round figures from the benchmarks of the loop and of each part.
_PASS_INSTRUCTIONS = 16_000  # with its share of the changes of batch size
_SAMPLE_INSTRUCTIONS = 1_600
_WINDOW_INSTRUCTIONS = 25_000
_FEATURES_INSTRUCTIONS = 98_000
_DECISION_INSTRUCTIONS = 130_000
_SCORING_INSTRUCTIONS = 30_000
_TAUGHT_GESTURES_INSTRUCTIONS, _BUILT_IN_GESTURES_INSTRUCTIONS = 800, 260  # a sample
# On the standard day: the shares of windows that are described and decided, and of batches that are scored.
_USUALLY_DESCRIBED, _USUALLY_DECIDED, _USUALLY_SCORED = 0.53, 0.23, 0.05
_RESTING_BATCH = 14
_BUS_BYTE_S = 9 / 400_000
_POLL_BYTES = 9  # address, register, address, three axes
_PERIODIC_WINDOW_S = 5.3  # with the start of the Bluetooth stack
_BUTTON_WINDOW_S = 120.3


@dataclass(frozen=True)
class Usage:
    """What one rule did, on any board. Usages add up and scale."""

    duration_s: float = 0
    looks_s: float = 0
    other_light_s: float = 0
    cpu_wakes: float = 0
    instructions: float = 0
    polls: float = 0  # single readings
    drains: float = 0  # of the FIFO
    drained_samples: float = 0
    gyroscope_s: float = 0
    deep_sleep_s: float = 0
    sensor_mas: float = 0  # a maker's own sensors' charge, by the costs that they were registered with

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def lasting(self, duration_s: float) -> "Usage":
        """The same habits, kept up for this long."""
        return Usage(*(count * duration_s / self.duration_s for count in astuple(self)))


@dataclass(frozen=True)
class Draw:
    """Mean currents, by the names in PARTS."""

    parts_ma: dict[str, float]
    battery_mah: float

    @property
    def total_ma(self) -> float:
        return sum(self.parts_ma.values())

    @property
    def needless_ma(self) -> float:
        return self.total_ma - self.parts_ma["floor"] - self.parts_ma["looks"]

    @property
    def battery_days(self) -> float:
        return self.battery_mah / self.total_ma / 24


def batch_usage(batches: float, samples: float, scored: float | None = None, timeline: Timeline | None = None) -> Usage:
    """The loop's work. Without a count of `scored` batches or the context's `timeline`, theirs is the usual share."""
    described = np.mean(timeline.described) if timeline and len(timeline.choices) else _USUALLY_DESCRIBED
    decided = np.mean(timeline.decided) if timeline and len(timeline.choices) else _USUALLY_DECIDED
    window = _WINDOW_INSTRUCTIONS + _FEATURES_INSTRUCTIONS * described + _DECISION_INSTRUCTIONS * decided
    work = _PASS_INSTRUCTIONS * batches + (_SAMPLE_INSTRUCTIONS + float(window) / WINDOW_SAMPLES) * samples
    work += _SCORING_INSTRUCTIONS * (_USUALLY_SCORED * batches if scored is None else scored)
    return Usage(cpu_wakes=batches, instructions=work, drains=batches, drained_samples=samples)


def our_usage(
    recording: Recording,
    detection: Detection,
    gyroscope_s: float = 0,
    deep_sleep_s: float = 0,
    timeline: Timeline | None = None,
) -> Usage:
    """The work of the loop, with glance, context, sensing and steps."""
    samples = len(recording.accel_mg) - RATE_HZ * deep_sleep_s
    batches = max(detection.cpu_wakes - RATE_HZ * deep_sleep_s / _RESTING_BATCH, 0)
    sensors = Usage(gyroscope_s=gyroscope_s, deep_sleep_s=deep_sleep_s)
    return (
        _light(recording, detection.wakes) + batch_usage(batches, samples, detection.scored_batches, timeline) + sensors
    )


def gesture_usage(samples: float, taught: bool, built_in: bool) -> Usage:
    return Usage(
        instructions=samples * (_TAUGHT_GESTURES_INSTRUCTIONS * taught + _BUILT_IN_GESTURES_INSTRUCTIONS * built_in)
    )


def peer_usages(recording: Recording, timeout_s: float = TIMEOUT_S) -> dict[str, Usage]:
    return {name: peer_usage(name, recording, peer.wakes(recording, timeout_s)) for name, peer in PEERS.items()}


def peer_usage(name: str, recording: Recording, wakes: Wakes) -> Usage:
    """A peer's own instructions are taken as free."""
    polls = PEERS[name].cpu_wakes_per_s * recording.recorded_s
    return _light(recording, wakes) + Usage(cpu_wakes=polls, polls=polls)


def _light(recording: Recording, wakes: Wakes) -> Usage:
    """A labelled look is lit for everyone: one that a rule misses is taken as lit by the button, at no further cost."""
    looks_s = sum(look.until_s - look.in_view_s for look in recording.looks)
    if recording.looks:
        other_s = score(replace(recording, all_looks_labelled=True), wakes).needless_lit_s
    else:
        other_s = float((wakes[:, 1] - wakes[:, 0]).sum())
    return Usage(recording.recorded_s, min(looks_s, recording.recorded_s), other_s)


def added_up(usages: Iterable[Mapping[str, Usage]]) -> dict[str, Usage]:
    """Rule by rule."""
    total: dict[str, Usage] = {}
    for each in usages:
        total = {rule: total.get(rule, Usage()) + usage for rule, usage in each.items()}
    return total


def radio_s_a_day(every_min: int, button_windows: int) -> float:
    periodic_windows = 1440 / every_min if every_min else 0
    return min(_PERIODIC_WINDOW_S * periodic_windows + _BUTTON_WINDOW_S * button_windows, 86_400)


def estimate(usage: Usage, currents: Currents, radio_s_a_day: float = 0) -> Draw:
    floor_ma = currents.sleep_ma
    active_ma = currents.active_ma  # in full, since the floor is a small part of it and both are rough
    gyroscope_s = usage.gyroscope_s if currents.gyroscope_ma else 0
    bus_bytes = _POLL_BYTES * usage.polls + currents.drain_bytes * usage.drains
    bus_bytes += currents.frame_bytes * usage.drained_samples + 6 * RATE_HZ * gyroscope_s
    radio_s = radio_s_a_day * usage.duration_s / 86_400
    deep_sleep_ma = floor_ma if currents.check_ms else currents.deep_sleep_ma  # unasked, only if motion can end it
    charges_mas = {
        "floor": floor_ma * (usage.duration_s - usage.deep_sleep_s) + deep_sleep_ma * usage.deep_sleep_s,
        "looks": (currents.lit_ma - floor_ma) * usage.looks_s,
        "other_light": (currents.lit_ma - floor_ma) * usage.other_light_s,
        "cpu_wakes": active_ma * usage.cpu_wakes * currents.wake_ms / 1000,
        "work": active_ma * usage.instructions * currents.cycles_an_instruction / (currents.cpu_mhz * 1e6),
        "bus": active_ma * bus_bytes * _BUS_BYTE_S,
        "sensors": currents.accelerometer_ma * usage.duration_s
        + currents.gyroscope_ma * gyroscope_s
        + usage.sensor_mas,
        "radio": (currents.radio_ma - floor_ma) * radio_s,
    }
    return Draw({part: charge / usage.duration_s for part, charge in charges_mas.items()}, currents.battery_mah)


@dataclass(frozen=True)
class Budget:
    """Ours beside the peers', on one board. Only ours opens Bluetooth."""

    usages: Mapping[str, Usage]
    currents: Currents
    radio_s_a_day: float = 0

    @property
    def draws(self) -> dict[str, Draw]:
        return {
            name: estimate(usage, self.currents, self.radio_s_a_day if name == OURS else 0)
            for name, usage in self.usages.items()
        }

    def caption(self) -> str:
        measured = self.currents.measured
        source = f"published currents and your {', '.join(measured)}" if measured else "published currents"
        return f"An estimate for {self.currents.board} with {self.currents.battery_mah:g} mAh, from {source}."

    def table(self) -> Table:
        """A column for each rule, since there are fewer of them than parts."""
        draws = self.draws.values()
        rows = [[title, *(f"{draw.parts_ma[part]:.3f}" for draw in draws)] for part, title in PARTS.items()]
        rows.append(["All", *(f"{draw.total_ma:.3f}" for draw in draws)])
        rows.append(["All but floor and looks", *(f"{draw.needless_ma:.3f}" for draw in draws)])
        rows.append(["Battery days (estimate)", *(f"{draw.battery_days:.1f}" for draw in draws)])
        return Table(["Estimated mA", *(TITLES[name] for name in self.usages)], rows, our_row=len(rows) - 1)

    def as_json(self) -> dict[str, Any]:
        rules = {
            name: {
                "parts_ma": {part: round(current_ma, 5) for part, current_ma in draw.parts_ma.items()},
                "total_ma": round(draw.total_ma, 5),
                "needless_ma": round(draw.needless_ma, 5),
                "battery_days": round(draw.battery_days, 3),
            }
            for name, draw in self.draws.items()
        }
        return {"board": self.currents.board, "measured": list(self.currents.measured), "rules": rules}
