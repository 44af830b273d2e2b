"""Teaches a trained network more contexts, or its wearer's way of doing the old ones.

It goes on training the whole network. So that nothing is forgotten, it rehearses: blends of window features from the
public sets, with the old network's own outputs as their targets.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from companion.parts.context.features import SPECTRAL_INPUTS, Features
from companion.parts.context.names import ACTIVE, ASLEEP, SHIPPED_NAMES
from companion.parts.context.table import ContextModel, Floats, SensorScale, check_shape
from companion.training.context import examples as make
from companion.training.context.examples import ORDINARY, QUIET, Examples, Stretch
from companion.training.context.network import fit_layers
from companion.training.context.sensors import (
    could_be,
    draw_codes,
    fill_unread,
    logits_of,
    sensor_features,
    taking,
    with_any_readings,
)
from companion.training.context.typical import spec_of
from wristwake.kernels.window import ALL_FEATURES, WINDOW_SAMPLES

_BLENDS = 40_000
_OWN_WINDOWS = 8000
_SHARE_A_CONTEXT = 0.06
_MOST_OWN_SHARE = 0.7
_TRIAL_ROUNDS, _ROUNDS = 2, 5
_YIELDS_ABOVE, _LIKELIEST_YIELDS_ABOVE = 0.2, 0.08
_RECALLED_ROWS, _RECALL_STEPS = 600, 150
_SURELY_NOT = 8  # log odds; the wearer's real motion lies where teaching changed the most
_OTHER_READINGS = 2


class Teacher:
    """`base` without the `dropped` contexts, ready to be taught. Their time goes to `active`, or `still`.

    `scales` are of all the sensors that it will read, and begin with those that it reads already.
    """

    def __init__(
        self,
        base: ContextModel,
        rehearsal: Examples,
        dropped: Collection[str],
        scales: Sequence[SensorScale],
        spectral: bool,
        seed: int,
    ) -> None:
        rng = np.random.default_rng(seed)
        self._rehearsal, self._seed = rehearsal, seed
        self.held = held = scales[: len(base.sensors)]
        rehearsal = with_any_readings(rehearsal, len(held), rng)
        features = base.features + tuple(at for at in SPECTRAL_INPUTS * spectral if at not in base.features)
        kept = [name not in dropped for name in base.names]
        own = [name for name in base.names if name not in (*SHIPPED_NAMES, *dropped)]
        # Two draws of what the network takes for each context that no public set has: to rehearse, and to judge by.
        self.recalled = {name: recall(base, name, rehearsal, held, rng) for name in own}
        rehearsed = [Examples(rows[::2], np.full(len(rows) // 2, name)) for name, rows in self.recalled.items()]
        self._blends = blend(rehearsal, rehearsed, len(held), features, rng)
        chances = expit(logits_of(base, self._blends.features, held, features))
        for name in set(dropped) & set(base.names):
            if (heir := "still" if name in make.MOTIONLESS else ACTIVE) in base.names:
                chances[:, base.names.index(heir)] += chances[:, base.names.index(name)]
        self._targets = chances[:, kept].clip(0, 1)

        *layers, (weights, biases) = taking(base, scales, features).layers
        contexts = [each for each in base.contexts if each.name not in dropped]
        layers.append((weights[:, kept], biases[kept]))
        self.base = ContextModel(contexts, layers, features, list(scales), base.own_ways)

    def teach(self, own: Sequence[Stretch]) -> tuple[ContextModel, Features]:
        """Each stretch's label is a context of the base, or becomes a new one. Also returns typical inputs."""
        base, rng = self.base, np.random.default_rng(self._seed)
        added = sorted({stretch.label for stretch in own} - set(base.names))
        names, hidden = base.names + added, [len(biases) for _, biases in base.layers[:-1]]
        held, sensors = len(self.held), len(base.sensors)
        features = sensor_features(sensors) + base.features
        check_shape([len(features), *hidden, len(names)], names)

        examples = _own_examples(own, self._rehearsal, rng, SPECTRAL_INPUTS[0] in base.features, sensors)
        taught, numbers, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
        own_share = min(_SHARE_A_CONTEXT * len(taught), _MOST_OWN_SHARE)
        blends, own_inputs = self._blends.features, examples.features[:, features]
        fill_unread(own_inputs[:, :held], examples.labels, added, rng)
        if sensors > held:
            rehearsed = np.array([make.context_of(label) for label in self._blends.labels.tolist()])
            codes = draw_codes(rehearsed, own_inputs[:, held:sensors], examples.labels, rng)
            blends = np.hstack([blends[:, :held], codes, blends[:, held:]])
        inputs = np.vstack([blends, own_inputs])
        targets = np.vstack([np.pad(self._targets, ((0, 0), (0, len(added)))), examples.labels[:, None] == names])
        chances = np.append(
            np.full(_BLENDS, (1 - own_share) / _BLENDS), own_share / counts[numbers] / max(len(taught), 1)
        )
        fit = partial(fit_layers, inputs, targets, hidden, chances=chances, decay=0.01, noise=0.0, seed=self._seed)

        weights, biases = base.layers[-1]
        layers = [
            *base.layers[:-1],
            (np.pad(weights, ((0, 0), (0, len(added)))), np.append(biases, [-3.0] * len(added))),
        ]
        if added:
            layers = fit(start=layers, rounds=_TRIAL_ROUNDS, rate=0.006)
            claims = expit(ContextModel([], layers).activations(blends)[-1][:, -len(added) :])
            possible = [could_be(blends[:, :sensors], own_inputs[examples.labels == name, :sensors]) for name in added]
            _yield_activities(targets[:_BLENDS], self._blends.labels, claims, np.column_stack(possible))
        contexts = base.contexts + [spec_of(name, ACTIVE in names) for name in added]
        own_ways = tuple(name for name in SHIPPED_NAMES if name in (*base.own_ways, *taught))
        layers = fit(start=layers, rounds=_ROUNDS, rate=0.003)
        return replace(base, contexts=contexts, layers=layers, own_ways=own_ways), inputs


def _yield_activities(targets: Floats, labels: NDArray[np.str_], claims: Floats, possible: NDArray[np.bool_]) -> None:
    """An activity that a new context cannot be told from is that context, and loses its old name.

    It does so only in the rows whose readings are `possible` in that context.
    """
    activities = [label for label in np.unique(labels).tolist() if label not in (ORDINARY, QUIET)]
    means = np.array([claims[labels == label].mean(0) for label in activities])
    # One or two people's way of doing a thing covers little of everyone's, so the likeliest activity needs less.
    yielded = means * (means > np.where(means == means.max(0), _LIKELIEST_YIELDS_ABOVE, _YIELDS_ABOVE))
    for label, claim in zip(activities, yielded, strict=True):
        if claim.any():
            targets[(labels == label) & possible[:, claim.argmax()]] = np.arange(
                -targets.shape[1], 0
            ) == claim.argmax() - len(claim)


def blend(
    rehearsal: Examples, recalled: Sequence[Examples], sensors: int, features: tuple[int, ...], rng: np.random.Generator
) -> Examples:
    """Each row is moved part of the way to another with the same label, and blurred. It keeps only a network's inputs.

    Recalled motion also comes with other readings, or it would seem to be its context whatever the sensors said.
    """
    contrasts = [with_any_readings(each, sensors, rng) for each in recalled for _ in range(_OTHER_READINGS) if sensors]
    rehearsal = Examples.join([rehearsal, *recalled, *contrasts])
    rehearsal = rehearsal[np.argsort(rehearsal.labels, kind="stable")]
    rows = rehearsal.features[:, sensor_features(sensors) + features].astype(np.float32)
    _, firsts, numbers, counts = np.unique(rehearsal.labels, True, True, True)
    chosen = rng.integers(len(rows), size=_BLENDS)
    others = firsts[numbers[chosen]] + rng.integers(counts[numbers[chosen]])
    blends = rows[chosen] + (rows[others] - rows[chosen]) * rng.uniform(-0.15, 0.45, (_BLENDS, 1)).astype("f4")
    blends += 0.15 * rows.std(0) * rng.standard_normal(blends.shape, "f4")
    return Examples(blends.round().clip(0, 255).astype(np.uint8), rehearsal.labels[chosen])


def recall(
    model: ContextModel,
    name: str,
    rehearsal: Examples,
    scales: Sequence[SensorScale],
    rng: np.random.Generator,
    unlike: ContextModel | None = None,
) -> Features:
    """Windows that the model takes for this context, and `unlike` does not, from random walks among likely features.

    The steps are Crank-Nicolson ones, which keep to a Gaussian twice as wide as the rehearsal's. Its rows end in the
    bytes of these sensors.
    """
    features = tuple(dict.fromkeys(model.features + (unlike.features if unlike else ())))
    columns = sensor_features(len(scales)) + features
    rows = rehearsal.features[:, columns].astype(np.float32)
    mean = rows.mean(0)

    def sureness(points: Floats) -> Floats:
        def logits(of: ContextModel) -> Floats:
            return logits_of(of, points.clip(0, 255), scales, features)[:, of.names.index(name)]

        return np.minimum(logits(model), 5) + (np.minimum(-logits(unlike), _SURELY_NOT) if unlike else 0)

    points = rows[rng.integers(len(rows), size=_RECALLED_ROWS)]
    scores = sureness(points)
    for pairs in rng.integers(len(rows), size=(_RECALL_STEPS, 2, _RECALLED_ROWS)):
        tried = mean + 0.97 * (points - mean) + 0.34 * (rows[pairs[0]] - rows[pairs[1]])
        tried_scores = sureness(tried)
        taken = tried_scores - scores > -rng.exponential(0.5, _RECALLED_ROWS)
        points[taken], scores[taken] = tried[taken], tried_scores[taken]
    found = rehearsal.features[rng.integers(len(rows), size=_RECALLED_ROWS)]
    found[:, columns] = points.round().clip(0, 255)
    return found


def _own_examples(
    own: Sequence[Stretch], rehearsal: Examples, rng: np.random.Generator, spectral: bool, sensors: int
) -> Examples:
    if not own:
        return Examples(np.empty((0, ALL_FEATURES + sensors), np.uint8), np.empty(0, str))
    windows = sum(len(stretch.accel_mg) for stretch in own) // WINDOW_SAMPLES
    copies = int(np.clip(_OWN_WINDOWS // windows, 2, 40))
    examples = Examples.join(
        [make.examples([make.varied(stretch, rng, 0.7)], rng, spectral) for stretch in own for _ in range(copies)]
    )
    # A short recording always starts from a cold memory. What went before must not become part of the context.
    awake = rehearsal.features[~np.isin(rehearsal.labels, make.MOTIONLESS)]
    make.swap_memories(
        examples.features, (rng.random(len(examples.labels)) < 0.7) & (examples.labels != ASLEEP), awake, rng
    )
    return examples
