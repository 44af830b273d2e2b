"""A small stand-in for the public data, against which a personal model keeps the shipped one's quietness.

Minutes of one person's motion cannot show a wake rate. The rehearsal set holds coarse feature values, not samples,
of events drawn by how near they come to lighting the screen, each weighted for those that it stands for.
"""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from companion.files import write_atomically
from companion.parts.glance.table import GlanceModel
from companion.training.glance.examples import RECORDED, Events

SHIPPED_REHEARSAL = Path(__file__).with_name("rehearsal.npz")

_COARSE_BITS = 3  # which leaves a byte
_ROWS_AN_EVENT = 5
_OTHER_EVENTS = 8000
_LOOKS_A_KIND = 72
_NEARNESS_POINTS = 100


@dataclass(frozen=True)
class Rehearsal:
    events: Events
    points: NDArray[np.int32]  # the shipped model's score for each row


def save_rehearsal(path: Path, model: GlanceModel, events: Events) -> None:
    rng = np.random.default_rng(0)
    points = model.forest.scores(events.values)
    nearness = np.exp(np.minimum(events.peaks(points) - model.threshold, 0) / _NEARNESS_POINTS)
    chance = np.zeros(len(events))
    # A set's part of the sample grows with its near misses, but slowly, so that a small set still counts.
    near = {kind: nearness[~events.is_look & (events.kind == kind)].sum() ** 0.7 for kind in set(events.kind.tolist())}
    for kind, is_look in set(zip(events.kind.tolist(), events.is_look.tolist(), strict=True)):
        chosen = (events.kind == kind) & (events.is_look == is_look)
        wanted = np.ones(chosen.sum()) if is_look else nearness[chosen]
        count = _LOOKS_A_KIND if is_look else _OTHER_EVENTS * near[kind] / sum(near.values())
        chance[chosen] = np.minimum(wanted * count / wanted.sum(), 1)
    kept = (rng.random(len(events)) < chance) & (events.kind != RECORDED)

    # An event's best row, and others at random: new trees may favour a moment that the shipped ones do not.
    rows = []
    for first, count in zip(events.first_row[kept], events.rows[kept], strict=True):
        best = np.argmax(points[first : first + count])
        others = rng.permutation(np.delete(np.arange(count), best))[: _ROWS_AN_EVENT - 1]
        rows.append(first + np.sort(np.append(others, best)))
    flat = np.concatenate(rows)
    coarse = events.values[flat].T >> _COARSE_BITS
    content = io.BytesIO()
    np.savez_compressed(
        content,
        table=np.frombuffer(model.to_table(), np.uint8),
        coarse=coarse.astype(np.uint8, order="C"),
        points=points[flat].astype(np.int16),
        delay_s=events.delay_s[flat].astype(np.float16),
        rows=np.array(list(map(len, rows)), np.uint8),
        is_look=events.is_look[kept],
        kind=events.kind[kept],
        share=(events.share[kept] / chance[kept]).astype(np.float16),
    )
    write_atomically(path, content.getvalue())


def load_rehearsal(path: Path = SHIPPED_REHEARSAL) -> tuple[GlanceModel, Rehearsal]:
    """With the model that it was drawn for."""
    with np.load(path) as stored:
        coarse = stored["coarse"].astype(np.int16)
        fine = np.random.default_rng(0).integers(1 << _COARSE_BITS, size=coarse.shape, dtype=np.int16)
        events = Events(
            values=np.ascontiguousarray((coarse << _COARSE_BITS | fine).T),
            delay_s=stored["delay_s"].astype(np.float32),
            rows=stored["rows"].astype(int),
            is_look=stored["is_look"],
            kind=stored["kind"],
            person=np.full(len(stored["rows"]), ""),
            share=stored["share"].astype(float),
        )
        return GlanceModel.from_table(stored["table"].tobytes()), Rehearsal(events, stored["points"].astype(np.int32))
