import numpy as np

from companion.parts.context.table import ContextModel, ContextSpec, SensorScale
from companion.recordings.recording import Recording, Span
from wristwake.kernels.window import ALL_FEATURES

ANY_INPUTS = np.random.default_rng(0).integers(256, size=(300, 255))


def random_model(seed, features=range(36, 90), hidden=(9, 6), sensors=(), contexts=4):
    rng, widths = np.random.default_rng(seed), [len(sensors) + len(features), *hidden, contexts]
    layers = [
        (rng.normal(0, 2 / inputs**0.5, (inputs, outputs)), rng.normal(0, 0.5, outputs))
        for inputs, outputs in zip(widths, widths[1:], strict=False)  # noqa: RUF007
    ]
    layers[0] = layers[0][0] / 60, layers[0][1] - layers[0][0].sum(0) * 2
    specs = [ContextSpec(f"context {number}", hold=1) for number in range(contexts)]
    assert all(feature < ALL_FEATURES for feature in features)
    return ContextModel(specs, layers, tuple(features), [SensorScale(name, 1, 0, 0) for name in sensors])


def table_of(model):
    return model.to_table(ANY_INPUTS[:, : len(model.sensors) + len(model.features)])


def dials(*contexts):
    """A table in which each context's logit is (the sensor of its name - 128) / 8."""
    count = len(contexts)
    layer = np.eye(count) / 8, np.full(count, -16.0)
    return table_of(ContextModel(list(contexts), [layer], (), [SensorScale(each.name, 1, 0, 0) for each in contexts]))


def rowing(seconds, seed=0):
    phase = np.arange(25 * seconds)[:, None] / 25 * 2 * np.pi * 0.45
    motion = np.sin(phase + np.array([0, 1, 2])) * [700, 150, 150] + [0, 500, -800]
    return (motion + np.random.default_rng(seed).normal(0, 15, motion.shape)).astype(np.int16)


def labelled(name, motion):
    return Recording(name, motion, contexts=[Span(name, 0, len(motion) / 25)])
