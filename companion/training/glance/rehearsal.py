"""A small stand-in for the public data, against which a personal model keeps the shipped one's quietness.

Minutes of one person's motion cannot show a wake rate. The rehearsal set holds coarse feature values, not samples,
of events drawn by how near they come to lighting the screen, each weighted for those that it stands for.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.files import write_atomically
from companion.parts.glance.features import FeatureReader
from companion.parts.glance.gate import Zone
from companion.parts.glance.table import GlanceModel
from companion.recordings.recording import Recording
from companion.training.glance import examples, gathering
from companion.training.glance.examples import RECORDED, VARIED, Events
from companion.training.glance.looks import NOBODY

SHIPPED_REHEARSAL = Path(__file__).with_name("rehearsal.npz")

_COARSE_BITS = 3  # which leaves a byte
_POSE_STEP_MG = 40
_NEAR_MISSES = 8000
_NEARNESS_POINTS = 100
_LOOKS_A_KIND = 72
_VARIED_LOOKS = 400
_ELSEWHERE = 14_000
_ROWS = {"in_view": 5, "elsewhere": 3}  # kept of each event
_HELD_ROWS = 8  # an arrival that stays so long is as like a look as any


@dataclass(frozen=True)
class Rehearsal:
    model: GlanceModel  # that it was drawn for
    in_view: Events
    points: NDArray[np.int32]  # the model's score for each of their rows
    elsewhere: Events  # arrivals in every pose that the model's gate leaves out


def save_rehearsal(path: Path, model: GlanceModel, events: Events, recordings: Sequence[Recording]) -> None:
    rng = np.random.default_rng(0)
    points = model.forest.scores(events.values)
    nearness = np.exp(np.minimum(events.peaks(points) - model.threshold, 0) / _NEARNESS_POINTS)
    chance = _chances(events, nearness * ~events.is_look, _NEAR_MISSES, 0.7)
    for kind in set(events.kind[events.is_look].tolist()) - {RECORDED}:
        chosen = events.is_look & (events.kind == kind)
        chance[chosen] = min((_VARIED_LOOKS if kind == VARIED else _LOOKS_A_KIND) / chosen.sum(), 1)
    # An event's best row, and others at random: new trees may favour a moment that the shipped ones do not.
    best = points == np.repeat(events.peaks(points), events.rows)
    arrays = _drawn("in_view", events, chance, best + rng.random(len(points)), rng, points)

    reader = FeatureReader(model.features, replace(model.gate, taught=(Zone(),)), taught=True)
    others = [
        *gathering.background_events(recordings, reader, rng, 1),
        *gathering.simulated_others(recordings, reader, rng),
    ]
    elsewhere = examples.join(others)
    chance = _chances(elsewhere, np.minimum(elsewhere.rows, _HELD_ROWS) ** 1.5, _ELSEWHERE, 0.3)
    arrays |= _drawn("elsewhere", elsewhere, chance, rng.random(len(elsewhere.values)), rng)

    content = io.BytesIO()
    np.savez_compressed(content, table=np.frombuffer(model.to_table(), np.uint8), **arrays)
    write_atomically(path, content.getvalue())


def load_rehearsal(path: Path = SHIPPED_REHEARSAL) -> Rehearsal:
    with np.load(path) as stored:
        model, points = GlanceModel.from_table(stored["table"].tobytes()), stored["in_view_points"].astype(np.int32)
        return Rehearsal(model, _stored_events(stored, "in_view"), points, _stored_events(stored, "elsewhere"))


def _chances(events: Events, interest: NDArray[np.float64], count: int, power: float) -> NDArray[np.float64]:
    """A set's part of the sample grows with its interest, but slowly, so that a small set still counts."""
    _, kind = np.unique(events.kind, return_inverse=True)
    totals = np.bincount(kind, interest)
    counts = count * totals**power / (totals**power).sum()
    return np.minimum(interest * (counts / totals.clip(1e-9))[kind], 1)


def _drawn(
    name: str,
    events: Events,
    chance: NDArray[np.float64],
    merit: NDArray[np.float64],
    rng: np.random.Generator,
    points: NDArray[np.int32] | None = None,
) -> dict[str, Any]:
    """The arrays for some events, with the rows of each that have most merit."""
    kept = rng.random(len(events)) < chance
    rows = [
        first + np.sort(np.argsort(-merit[first : first + count])[: _ROWS[name]])
        for first, count in zip(events.first_row[kept], events.rows[kept], strict=True)
    ]
    flat = np.concatenate(rows)
    arrays = {
        "coarse": (events.values[flat].T >> _COARSE_BITS).astype(np.uint8, order="C"),
        "delay_s": events.delay_s[flat].astype(np.float16),
        "rows": np.array(list(map(len, rows)), np.uint8),
        "is_look": events.is_look[kept],
        "kind": events.kind[kept],
        "share": (events.share[kept] / chance[kept]).astype(np.float16),
    }
    if points is None:
        arrays["pose"] = np.rint(events.pose_mg[flat].T / _POSE_STEP_MG).astype(np.int8, order="C")
    else:
        arrays["points"] = points[flat].astype(np.int16)
    return {f"{name}_{key}": array for key, array in arrays.items()}


def _stored_events(stored: Any, name: str) -> Events:
    coarse, rows = stored[f"{name}_coarse"].astype(np.int16), stored[f"{name}_rows"].astype(int)
    fine = np.random.default_rng(0).integers(1 << _COARSE_BITS, size=coarse.shape, dtype=np.int16)
    poses = stored.get(f"{name}_pose", np.zeros((3, coarse.shape[1])))
    return Events(
        values=np.ascontiguousarray((coarse << _COARSE_BITS | fine).T),
        delay_s=stored[f"{name}_delay_s"].astype(np.float32),
        pose_mg=poses.T.astype(np.int16) * np.int16(_POSE_STEP_MG),
        rows=rows,
        is_look=stored[f"{name}_is_look"],
        kind=stored[f"{name}_kind"],
        person=np.full(len(rows), NOBODY),
        backdrop=np.full(len(rows), NOBODY),
        share=stored[f"{name}_share"].astype(float),
    )
