"""The kernels' features against their definitions in floating point."""

from dataclasses import replace

import numpy as np
import pytest

from companion.parts.glance.features import BANK, FeatureReader, decode_specs, encode_specs
from companion.parts.glance.gate import GENERAL_GATE
from companion.virtual.wearer import Wearer
from wristwake.kernels import features as bank

MOTION = np.vstack([Wearer(1, "right").perform("dancing", 30).accel_mg, Wearer(2).perform("couch", 30).accel_mg])


def by_definition(feature, sample, gate_age):
    past = MOTION[: sample + 1].astype(float)
    jerk = np.r_[0, abs(np.diff(past, axis=0)).sum(axis=1)]
    past[:, 0] *= 1 if past[-40:, 0].sum() < 0 else -1
    channels = np.column_stack([past, jerk])[:, [bit for bit in range(4) if feature.series >> bit & 1]]
    lag = feature.lag_samples + gate_age * feature.from_gate

    def window(back):
        return channels[len(channels) - back - feature.window_samples : len(channels) - back]

    then, change = window(lag).mean(axis=0), window(0).mean(axis=0) - window(lag).mean(axis=0)
    series = window(lag).sum(axis=1)
    steps = np.diff(series)
    return {
        bank.MEAN: then.sum(),
        bank.CHANGE: change.sum(),
        bank.BEND: (change - then + window(2 * lag).mean(axis=0)).sum(),
        bank.MAGNITUDE: np.linalg.norm(then),
        bank.POSE_CHANGE: np.linalg.norm(change),
        bank.DEVIATION: series.std(),
        bank.RSI: 256 * (steps.clip(0).sum() + 64) / (abs(steps).sum() + 128),
        bank.LOWEST: series.min(),
        bank.HIGHEST: series.max(),
    }[feature.statistic] / 2**feature.shift


def test_every_feature_is_what_its_name_says():
    samples, values, _ = FeatureReader(BANK).gated(MOTION, np.arange(len(MOTION)) > 100)
    assert len(samples) > 40
    for sample, row in list(zip(samples, values - bank.FEATURE_ZERO, strict=True))[::6]:
        found = dict(zip(BANK, row.tolist(), strict=True))
        for feature, value in found.items():
            if feature.operands:
                assert value == np.clip(found[feature.operands[0]] - found[feature.operands[1]], -1024, 1023)
            elif feature.series:
                expected = np.clip(by_definition(feature, sample, found[BANK[0]]), -1024, 1023)
                assert value == pytest.approx(expected, abs=2.5), str(feature)


def test_the_other_wrist_gives_the_same_features():
    everywhere = np.ones(len(MOTION), bool)
    means = [replace(feature, shift=0) for feature in BANK if feature.statistic == bank.MEAN]
    left, right = (FeatureReader(means).gated(MOTION * np.int16(sign), everywhere) for sign in ([1, 1, 1], [-1, 1, 1]))
    _, in_left, in_right = np.intersect1d(left.sample, right.sample, return_indices=True)
    assert np.mean(left.values[in_left] == right.values[in_right]) > 0.99


def test_specs_survive_the_table():
    assert decode_specs(encode_specs(BANK, GENERAL_GATE).tolist()) == (BANK, GENERAL_GATE)
    assert len(set(map(str, BANK))) == len(BANK)
