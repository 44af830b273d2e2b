"""Fits a network with sigmoid outputs, through scikit-learn: DCL with hidden layers, CL with none."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_curve
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from companion.parts.context.table import Floats, Layer

_ROWS_A_ROUND = 25_000


def fit_layers(
    inputs: NDArray[np.uint8] | Floats,
    targets: NDArray[np.bool_],
    hidden: Sequence[int],
    *,
    rounds: int,
    chances: Floats | None = None,
    start: list[Layer] | None = None,
    rate: float = 0.004,
    decay: float = 0.2,
    noise: float = 0.2,
    round_rows: int = _ROWS_A_ROUND,
    seed: int = 0,
) -> list[Layer]:
    """Layers that take the inputs as they are. `targets` has a column for each output.

    Each round draws rows by their `chances` and blurs them by `noise` deviations. The rate falls to zero. With
    `start`, training goes on from those layers.
    """
    rng = np.random.default_rng(seed)
    chances = None if chances is None else chances / chances.sum()
    sample = inputs[rng.choice(len(inputs), _ROWS_A_ROUND, p=chances)].astype(np.float32)
    mean, deviation = sample.mean(0), sample.std(0).clip(4)
    batch = min(400, round_rows // 10)
    network = MLPClassifier(tuple(hidden), alpha=decay, batch_size=batch, learning_rate_init=rate, random_state=seed)
    outputs = range(targets.shape[1])
    with threadpool_limits(1):  # these matrices are too small for threads to pay
        if start:
            network.partial_fit(sample[:batch] * 0, targets[rng.choice(len(targets), batch)], classes=outputs)
            _start_from(network, start, mean, deviation)
        for done in range(rounds):
            rows = rng.choice(len(inputs), round_rows, p=chances)
            blurred = (inputs[rows] - mean) / deviation + noise * rng.standard_normal((round_rows, len(mean)), "f4")
            network.partial_fit(blurred, targets[rows], classes=outputs)
            # scikit-learn has no schedule for Adam.
            network._optimizer.learning_rate_init = rate * (1 - (done + 1) / rounds)
    (weights, biases), *later = zip(network.coefs_, network.intercepts_, strict=True)
    return [(weights / deviation[:, None], biases - (mean / deviation) @ weights), *later]


def best_thresholds(logits: Floats, targets: NDArray[np.bool_]) -> list[float]:
    """CL's thresholds: for each output, the one that best separates its rows from the rest, but at most a half."""
    thresholds = []
    for column, wanted in zip(logits.T, targets.T, strict=True):
        false_rate, true_rate, cuts = roc_curve(wanted, column)
        cut = cuts[1:][np.argmax((2 * true_rate - false_rate)[1:])]  # a miss is `unknown`, so it counts double
        thresholds.append(float(1 / (1 + np.exp(-np.clip(cut - 0.5, -5, 0)))))
    return thresholds


def _start_from(network: Any, layers: list[Layer], mean: Floats, deviation: Floats) -> None:
    """Each hidden unit is rescaled so that its weights in and out are equally large, as weight decay leaves them."""
    weights, biases = [each.copy() for each, _ in layers], [each.copy() for _, each in layers]
    biases[0] += mean @ weights[0]
    weights[0] *= deviation[:, None]
    for _ in range(20):
        for at in range(len(layers) - 1):
            sizes_in, sizes_out = np.linalg.norm(weights[at], axis=0), np.linalg.norm(weights[at + 1], axis=1)
            scale = np.sqrt((sizes_out + 1e-6) / (sizes_in + 1e-6))
            weights[at], biases[at] = weights[at] * scale, biases[at] * scale
            weights[at + 1] /= scale[:, None]
    for into, values in zip(network.coefs_ + network.intercepts_, weights + biases, strict=True):
        into[:] = values
