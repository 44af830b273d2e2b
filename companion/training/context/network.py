"""Fits a network with sigmoid outputs: DCL with hidden layers, CL with none.

scikit-learn's networks offer no falling rate for Adam and no way to start from given weights, so the loop is here.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from companion.parts.context.table import ContextModel, Floats, Layer

_ROWS_A_ROUND = 25_000
_MOST_BATCH_ROWS = 400
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.999


class _Adam:
    """Kingma and Ba's optimiser, on the cross-entropy of ReLU layers. All weights are views of one array."""

    def __init__(self, layers: list[Layer], decay: float) -> None:
        self._values = np.concatenate([part.ravel() for layer in layers for part in layer]).astype(np.float32)
        self._slopes, self._mean, self._squares = np.zeros((3, len(self._values)), np.float32)
        self.layers, self._layer_slopes = _views(self._values, layers), _views(self._slopes, layers)
        self._decay, self._steps = decay, 0

    def step(self, inputs: Floats, targets: Floats, rate: float) -> None:
        values = [inputs]
        for weights, biases in self.layers[:-1]:
            values.append(np.maximum(values[-1] @ weights + biases, 0))
        error = expit(values[-1] @ self.layers[-1][0] + self.layers[-1][1]) - targets
        for at in reversed(range(len(self.layers))):
            weights, (weight_slopes, bias_slopes) = self.layers[at][0], self._layer_slopes[at]
            weight_slopes[:], bias_slopes[:] = values[at].T @ error + self._decay * weights, error.sum(0)
            if at:
                error = error @ weights.T * (values[at] > 0)
        self._steps += 1
        self._mean += (1 - _MOMENTUM) * (self._slopes - self._mean)
        self._squares += (1 - _SQUARES_MOMENTUM) * (self._slopes**2 - self._squares)
        rate *= (1 - _SQUARES_MOMENTUM**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        self._values -= rate * self._mean / (np.sqrt(self._squares) + 1e-6)
        self._values[abs(self._values) < 1e-12] = 1e-12  # a dead unit would decay into denormals, which are slow


def fit_layers(
    inputs: NDArray[np.uint8] | Floats,
    targets: NDArray[np.bool_] | Floats,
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
    batch = min(_MOST_BATCH_ROWS, round_rows // 10)
    widths = [len(mean), *hidden, targets.shape[1]]
    adam = _Adam(_standardised(start, mean, deviation) if start else _random_layers(widths, rng), decay)
    blur = noise * rng.standard_normal((round_rows, len(mean)), np.float32)  # it meets other rows in each round
    with threadpool_limits(1):  # these matrices are too small for threads to pay
        for done, rows in enumerate(rng.choice(len(inputs), (rounds, round_rows), p=chances)):
            blurred = ((inputs[rows] - mean) / deviation + blur).astype(np.float32, copy=False)
            wanted = targets[rows].astype(np.float32)
            for at in range(0, round_rows, batch):
                adam.step(blurred[at : at + batch], wanted[at : at + batch], rate * (1 - done / rounds))
    (weights, biases), *later = adam.layers
    return [(weights / deviation[:, None], biases - (mean / deviation) @ weights), *later]


def with_best_thresholds(model: ContextModel, inputs: NDArray[np.uint8], targets: NDArray[np.bool_]) -> ContextModel:
    """CL's thresholds: for each output, the one that best separates its rows from the rest, but at most a half."""
    from sklearn.metrics import roc_curve

    contexts = []
    for context, logits, wanted in zip(model.contexts, model.activations(inputs)[-1].T, targets.T, strict=True):
        false_rate, true_rate, cuts = roc_curve(wanted, logits)
        cut = cuts[1:][np.argmax((2 * true_rate - false_rate)[1:])]  # a miss is `unknown`, so it counts double
        contexts.append(replace(context, threshold=float(expit(np.clip(cut - 0.5, -5, 0)))))
    return replace(model, contexts=contexts)


def _views(flat: Floats, like: list[Layer]) -> list[Layer]:
    parts = iter(np.split(flat, np.cumsum([part.size for layer in like for part in layer])))
    return [(next(parts).reshape(weights.shape), next(parts)) for weights, _ in like]


def _random_layers(widths: list[int], rng: np.random.Generator) -> list[Layer]:
    """Glorot and Bengio's."""
    drawn = [rng.uniform(-1, 1, (ins + 1, outs)) * (6 / (ins + outs)) ** 0.5 for ins, outs in pairwise(widths)]
    return [(each[:-1], each[-1]) for each in drawn]


def _standardised(layers: list[Layer], mean: Floats, deviation: Floats) -> list[Layer]:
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
    return list(zip(weights, biases, strict=True))
