"""Everything that a model from scratch learns from. It is gathered once, however many folds are then trained."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.evaluation.peers import PEERS
from companion.evaluation.scoring import score
from companion.parts.glance.features import BANK, FeatureReader
from companion.people import person_of, set_of
from companion.recordings.recording import Recording
from companion.training.glance import examples, looks
from companion.training.glance.examples import RECORDED, VARIED, Events
from companion.training.glance.looks import NOBODY, Backgrounds, Clip
from companion.wearer import everyday
from companion.wearer.arm import draw_flat_style
from shared_spec.frame import RATE_HZ

_VARIATIONS_A_LOOK = 60
_SIMULATED_A_LOOK = 5  # of each kind, for each recorded look, within these bounds
_SIMULATED_A_KIND = (100, 1500)
_BACKGROUND_HOURS_A_SET = 130  # a shorter set is seen several times, through different sensors
_MOST_PASSES = 4
_FLAT_POSTURES = ("seated", "on foot")
_LEAST_PEER_WAKES = 100  # fewer would let a small set's luck outweigh the others


@dataclass(frozen=True)
class Gathered:
    events: Events
    peer_wakes: Counter[tuple[str, str]]  # InfiniTime's, by set and person

    def without(self, people: Collection[str]) -> "Gathered":
        peer_wakes = Counter({key: count for key, count in self.peer_wakes.items() if key[1] not in people})
        return Gathered(self.events.without(people), peer_wakes)

    def relative_wakes(self, emphasis: dict[str, float]) -> NDArray[np.float64]:
        """Weights for the events, by which waking as often as the peer, on every set, adds up to 1."""
        allowed: Counter[str] = Counter()
        for (name, _), count in self.peer_wakes.items():
            allowed[name] += count
        events = self.events
        relative = np.zeros(len(events))
        for name, count in allowed.items():
            chosen = ~events.is_look & (events.kind == name)
            relative[chosen] = events.share[chosen] * emphasis.get(name, 1) / max(count, _LEAST_PEER_WAKES)
        return relative / max(len(allowed), 1)


def gather(recordings: Sequence[Recording], rng: np.random.Generator) -> Gathered:
    reader = FeatureReader(BANK)
    pieces = [*_looks(recordings, reader, rng)]
    background = [*background_events(recordings, reader, rng)]
    if not any(map(len, background)):
        raise CompanionError("The recordings hold looks and nothing to tell them from. Add motion with no looks in it.")
    peer_wakes: Counter[tuple[str, str]] = Counter()
    for each in recordings:
        if each.all_looks_labelled:
            peer_wakes[set_of(each), person_of(each)] += len(score(each, PEERS["infinitime"].wakes(each)).unasked)
    return Gathered(examples.join([*pieces, *background, *simulated_others(recordings, reader, rng)]), peer_wakes)


def background_events(
    recordings: Sequence[Recording], reader: FeatureReader, rng: np.random.Generator, most_passes: int = _MOST_PASSES
) -> Iterator[Events]:
    watched = [recording for recording in recordings if recording.all_looks_labelled]
    hours: dict[str, float] = defaultdict(float)
    for recording in watched:
        hours[set_of(recording)] += recording.recorded_s / 3600
    for recording in watched:
        passes = min(1 + int(_BACKGROUND_HOURS_A_SET / hours[set_of(recording)]), most_passes)
        yield from examples.background_events(recording, reader, rng, passes)


def _looks(recordings: Sequence[Recording], reader: FeatureReader, rng: np.random.Generator) -> Iterator[Events]:
    backgrounds, clips = Backgrounds(recordings), list(looks.recorded_clips(recordings))
    count = _simulated_count(recordings)

    def variations(originals: Iterable[Clip], copies: int, kind: str) -> Iterator[Events]:
        varied = (looks.vary(backgrounds.lead_into(clip, rng), rng) for clip in originals for _ in range(copies))
        return examples.look_events(varied, reader, kind)

    if not (varied := [*variations(clips, _VARIATIONS_A_LOOK, VARIED)]):
        raise CompanionError(examples.NO_LOOKS)
    yield from varied
    yield from examples.look_events((clip for clip in clips if clip.look.scored), reader, RECORDED)
    yield from variations(looks.reversed_lowerings(recordings), _VARIATIONS_A_LOOK // 2, "reversed")
    for posture in backgrounds.postures:
        yield from examples.look_events(backgrounds.simulate(posture, count, rng), reader, posture)
        if posture in _FLAT_POSTURES:
            flat = backgrounds.simulate(posture, count, rng, draw_flat_style)
            yield from examples.look_events(flat, reader, "flat")
    for posture in everyday.RESTS:
        clips_from_rest = looks.simulate_from_rest(posture, count, rng)
        yield from examples.look_events(clips_from_rest, reader, f"{posture}, from rest")


def simulated_others(
    recordings: Sequence[Recording], reader: FeatureReader, rng: np.random.Generator
) -> Iterator[Events]:
    """Without them, a clean signal or a shaken one would itself be the mark of a look."""
    for _ in range(_simulated_count(recordings)):
        at = looks.draw_rest_samples(rng)
        riding = everyday.resting("handlebars", at, rng) + everyday.vibration("handlebars", at, rng)
        motions = {"corner": everyday.corner(at, rng), "turn in bed": everyday.turn_in_bed(at, rng), "riding": riding}
        for kind, motion in motions.items():
            last_seconds = np.arange(len(motion)) >= len(motion) - 8 * RATE_HZ
            yield examples.other_events(reader.gated(looks.on_either_wrist(motion, rng), last_seconds), kind, NOBODY)


def _simulated_count(recordings: Sequence[Recording]) -> int:
    return int(np.clip(_SIMULATED_A_LOOK * sum(len(recording.looks) for recording in recordings), *_SIMULATED_A_KIND))
