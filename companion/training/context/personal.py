"""Teaches a trained model more contexts, or its wearer's way of doing the old ones.

It goes on training the whole network. So that nothing is forgotten, it rehearses: blends of window features from the
public sets, which ship with the package, with targets drawn from the old network's own outputs.
"""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from companion.files import write_atomically
from companion.parts.context.features import ACCEL_INPUTS, FEATURE_NAMES, SPECTRAL_INPUTS
from companion.parts.context.names import ASLEEP, OFF_WRIST
from companion.parts.context.table import ContextModel, ContextSpec, check_shape
from companion.training.context import examples as make
from companion.training.context.examples import Examples, Stretch, context_of
from companion.training.context.network import fit_layers
from wristwake.kernels.window import ALL_FEATURES, WINDOW_SAMPLES

REHEARSAL_PATH = Path(__file__).with_name("rehearsal.npz")

_REHEARSAL_VERSION = 1
_KEPT_COLUMNS = ACCEL_INPUTS + SPECTRAL_INPUTS
_LONG_MEMORY = [at for at in ACCEL_INPUTS if FEATURE_NAMES[at].startswith("stir")][1:]
_ROWS_A_LABEL = 250
_BLENDS = 60_000
_OWN_WINDOWS = 20_000
_SHARE_A_CONTEXT = 0.06
_MOST_OWN_SHARE = 0.7
_ROUNDS = 10


def choose_rehearsal(examples: Examples, seed: int = 0) -> Examples:
    rng, rows = np.random.default_rng(seed), []
    for label in np.unique(examples.labels):
        count = _ROWS_A_LABEL * (2 if context_of(label) == label else 1)
        rows += rng.permutation(np.flatnonzero(examples.labels == label))[:count].tolist()
    return Examples(examples.features[rows], examples.labels[rows])


def save_rehearsal(path: Path, rehearsal: Examples) -> None:
    file = io.BytesIO()
    columns = np.ascontiguousarray(rehearsal.features[:, _KEPT_COLUMNS].T)
    np.savez_compressed(file, version=_REHEARSAL_VERSION, columns=columns, labels=rehearsal.labels)
    write_atomically(path, file.getvalue())


def load_rehearsal() -> Examples:
    with np.load(REHEARSAL_PATH) as stored:
        features = np.zeros((len(stored["labels"]), ALL_FEATURES), np.uint8)
        features[:, _KEPT_COLUMNS] = stored["columns"].T
        return Examples(features, stored["labels"])


def extend(
    base: ContextModel, rehearsal: Examples, own: Sequence[Stretch], spectral: bool = False, seed: int = 0
) -> ContextModel:
    """Each stretch's label is a context of `base`, or becomes a new one."""
    rng = np.random.default_rng(seed)
    added = sorted({stretch.label for stretch in own} - set(base.names))
    names = base.names + added
    features = base.features + tuple(at for at in SPECTRAL_INPUTS * spectral if at not in base.features)
    hidden = [len(biases) for _, biases in base.layers[:-1]]
    check_shape([len(features), *hidden, len(names)], names)

    blends = _blend(rehearsal, features, rng)
    chances = expit(base.activations(blends[:, : len(base.features)])[-1])
    old_targets = np.pad(rng.random(chances.shape) < chances, ((0, 0), (0, len(added))))
    examples = _own_examples(own, rehearsal, rng, SPECTRAL_INPUTS[0] in features)
    taught, numbers, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
    own_share = min(_SHARE_A_CONTEXT * len(taught), _MOST_OWN_SHARE)

    start = list(base.layers)
    start[0] = np.pad(start[0][0], ((0, len(features) - len(base.features)), (0, 0))), start[0][1]
    start[-1] = np.pad(start[-1][0], ((0, 0), (0, len(added)))), np.append(start[-1][1], [-3.0] * len(added))
    layers = fit_layers(
        np.vstack([blends, examples.features[:, features]]),
        np.vstack([old_targets, examples.labels[:, None] == names]),
        hidden,
        rounds=_ROUNDS,
        chances=np.append(np.full(_BLENDS, (1 - own_share) / _BLENDS), own_share / len(taught) / counts[numbers]),
        start=start,
        rate=0.003,
        decay=0.01,
        noise=0.0,
        seed=seed,
    )
    return replace(
        base, contexts=base.contexts + [ContextSpec(name) for name in added], layers=layers, features=features
    )


def _blend(rehearsal: Examples, features: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Each row is moved part of the way to another with the same label, and blurred."""
    order = np.argsort(rehearsal.labels, kind="stable")
    rows = rehearsal.features[order][:, features].astype(np.float32)
    _, firsts, numbers, counts = np.unique(rehearsal.labels[order], True, True, True)
    chosen = rng.integers(len(rows), size=_BLENDS)
    others = firsts[numbers[chosen]] + rng.integers(counts[numbers[chosen]])
    blends = rows[chosen] + (rows[others] - rows[chosen]) * rng.uniform(-0.15, 0.45, (_BLENDS, 1)).astype("f4")
    blends += 0.15 * rows.std(0) * rng.standard_normal(blends.shape, "f4")
    return blends.round().clip(0, 255).astype(np.uint8)


def _own_examples(own: Sequence[Stretch], rehearsal: Examples, rng: np.random.Generator, spectral: bool) -> Examples:
    windows = sum(len(stretch.accel_mg) for stretch in own) // WINDOW_SAMPLES
    copies = int(np.clip(_OWN_WINDOWS // windows, 2, 60))
    examples = Examples.join(
        [make.examples([make.varied(stretch, rng, 0.7)], rng, spectral) for stretch in own for _ in range(copies)]
    )
    # A short recording always starts from a cold memory. What went before must not become part of the context.
    awake = np.flatnonzero(~np.isin(rehearsal.labels, [ASLEEP, OFF_WRIST]))
    swapped = np.flatnonzero((rng.random(len(examples.labels)) < 0.7) & (examples.labels != ASLEEP))
    donors = rehearsal.features[rng.choice(awake, len(swapped))]
    examples.features[swapped[:, None], _LONG_MEMORY] = donors[:, _LONG_MEMORY]
    return examples
