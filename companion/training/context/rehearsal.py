"""Window features of the public sets, which ship with the package so that adding a context needs none of the data."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from companion.files import write_atomically
from companion.parts.context.features import (
    ACCEL_INPUTS,
    POOLED_INPUTS,
    SPECTRAL_INPUTS,
    Features,
    recording_windows,
)
from companion.parts.context.follow import decide, separately
from companion.parts.context.names import OFF_WRIST, activities, is_ordinary_day
from companion.people import deal_folds, person_of, set_of
from companion.recordings.recording import Recording
from companion.training.context import examples as make
from companion.training.context.examples import ORDINARY, Examples
from wristwake.kernels.window import ALL_FEATURES

REHEARSAL_PATH = Path(__file__).with_name("rehearsal.npz")
KEPT_COLUMNS = ACCEL_INPUTS + SPECTRAL_INPUTS
RUN_WINDOWS = 32

_VERSION = 2
_JUDGES_ONE_IN = 4
_SETTLING_WINDOWS = 8
_AS_CLOSE_AS_OTHERS = 5.9  # in deviations, over all features; 99% of other people's walking is within 5.4
_ROWS_A_LABEL, _ORDINARY_ROWS = 180, 1500
_RUNS_A_LABEL, _ORDINARY_RUNS = 6, 120


@dataclass(frozen=True)
class Rehearsal:
    rows: Examples  # to train on
    runs: Examples  # to judge by: other people's real windows, RUN_WINDOWS at a time in their order

    @classmethod
    def choose(cls, recordings: Sequence[Recording], examples: Mapping[str, Examples], seed: int = 0) -> "Rehearsal":
        """`examples` are by person."""
        rng = np.random.default_rng(seed)
        fold_of = deal_folds({person_of(each): set_of(each) for each in recordings}, _JUDGES_ONE_IN)
        judges = [each for each in recordings if fold_of[person_of(each)] == _JUDGES_ONE_IN - 1]
        pool = Examples.join([examples[person] for person in examples if fold_of.get(person, 99) < _JUDGES_ONE_IN - 1])
        rows = [
            rng.permutation(np.flatnonzero(pool.labels == label))[
                : _ORDINARY_ROWS if label == ORDINARY else _ROWS_A_LABEL
            ]
            for label in np.unique(pool.labels)
        ]
        return cls(pool[np.concatenate(rows)], _choose_runs(judges, rng))

    @classmethod
    def load(cls) -> "Rehearsal":
        parts = []
        with np.load(REHEARSAL_PATH) as stored:
            for part in ("rows", "runs"):
                features = np.zeros((stored[part].shape[1], ALL_FEATURES), np.uint8)
                features[:, KEPT_COLUMNS] = stored[part].cumsum(1, np.uint8).T
                parts.append(Examples(features, stored["labels"][stored[f"{part}_labels"]]))
        return cls(*parts)

    def save(self, path: Path) -> None:
        file, labels = io.BytesIO(), np.union1d(self.rows.labels, self.runs.labels)
        arrays = {"version": np.array(_VERSION), "labels": labels}
        for name, part in ("rows", self.rows), ("runs", self.runs):
            # Differences from row to row compress better.
            arrays[name] = np.diff(part.features[:, KEPT_COLUMNS].T, prepend=np.uint8(0)).copy("C")
            arrays[f"{name}_labels"] = np.searchsorted(labels, part.labels).astype(np.uint16)
        np.savez_compressed(file, allow_pickle=False, **arrays)
        write_atomically(path, file.getvalue())

    def resembles(self, context: str, features: Features) -> bool:
        """Whether most of these windows lie as close to a window of that context as other people's do."""
        rows = self.rows.features[:, POOLED_INPUTS]
        own = rows[[make.context_of(label) == context for label in self.rows.labels.tolist()]]
        some = features[:: len(features) // 500 + 1, POOLED_INPUTS]
        nearest = cdist(some, own, "seuclidean", V=rows.var(0)).min(1)
        return bool(np.median(nearest) < _AS_CLOSE_AS_OTHERS)

    def replay(self, table: bytes) -> tuple[NDArray[np.str_], NDArray[np.str_]]:
        """Each settled window's label, and the name that the watch shows in it."""
        timeline = decide(table, separately(self.runs.features, RUN_WINDOWS))
        settled = np.arange(len(self.runs.labels)) % RUN_WINDOWS >= _SETTLING_WINDOWS
        return self.runs.labels[settled], np.array(timeline.names)[timeline.choices[settled]]


def _choose_runs(recordings: Sequence[Recording], rng: np.random.Generator) -> Examples:
    found: dict[str, list[Features]] = defaultdict(list)
    for recording in recordings:
        windows = recording_windows(recording, False, spectral=True)
        spans = [(make.label_of(span.name, name), span.from_s, span.to_s) for span, name in activities(recording)]
        for label, from_s, to_s in [(ORDINARY, 0, np.inf)] if is_ordinary_day(recording) else spans:
            first, end = np.searchsorted(windows.times_s, [from_s, to_s])
            found[label] += [
                windows.features[at - RUN_WINDOWS : at] for at in range(end, first + RUN_WINDOWS, -RUN_WINDOWS)
            ]
    for _ in range(_RUNS_A_LABEL):
        found[OFF_WRIST].append(make.examples([make.put_down(rng, 600, OFF_WRIST)], rng, True).features[-RUN_WINDOWS:])
    return Examples.join(
        [
            Examples(runs[at], np.full(RUN_WINDOWS, label))
            for label, runs in found.items()
            for at in rng.permutation(len(runs))[: _ORDINARY_RUNS if label == ORDINARY else _RUNS_A_LABEL]
        ]
    )
