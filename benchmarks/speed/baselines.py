"""What a researcher would write with numpy, scipy and scikit-learn. Each does less than the part beside it."""

import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from shared_spec.frame import RATE_HZ
from wristwake.kernels.window import WINDOW_SAMPLES


def window_statistics(recording):
    windows = sliding_window_view(recording.accel_mg, WINDOW_SAMPLES, axis=0)[::WINDOW_SAMPLES] / np.float32(1000)
    return np.hstack([measure(windows, axis=2) for measure in (np.mean, np.std, np.min, np.max)])


def fit_network(recording):
    inputs = window_statistics(recording)
    starts_s = [span.from_s for span in recording.contexts]
    spans = np.searchsorted(starts_s, np.arange(len(inputs)) * WINDOW_SAMPLES / RATE_HZ, "right") - 1
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return MLPClassifier(32, random_state=0).fit(
            inputs, np.array([each.name for each in recording.contexts])[spans]
        )


def fit_boosted_trees(recording):
    """On a raw window of 40 samples each second."""
    windows = sliding_window_view(recording.accel_mg, 40, axis=0)[::RATE_HZ]
    looks = np.isin(np.arange(len(windows)), [int(look.in_view_s) - 1 for look in recording.looks])
    trees = HistGradientBoostingClassifier(max_iter=30, max_depth=4, early_stopping=False)
    return trees.fit(windows.reshape(len(windows), -1), looks)


def count_peaks(recording):
    band = signal.butter(2, (1, 3), "bandpass", fs=RATE_HZ, output="sos")
    return signal.find_peaks(signal.sosfilt(band, np.linalg.norm(recording.accel_mg, axis=1)), height=60)


def correlate(recording, templates):
    """Rigid templates, each (samples, 3)."""
    motion = recording.accel_mg.astype(np.float32)
    return [signal.oaconvolve(motion, each[::-1].astype(np.float32), "valid", axes=0).sum(axis=1) for each in templates]
