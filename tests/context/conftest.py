import numpy as np
import pytest

from companion.models import load_model
from companion.virtual.wearer import Wearer
from shared_spec.model_file import CONTEXT


@pytest.fixture(scope="session")
def shipped():
    return load_model().tables[CONTEXT]


@pytest.fixture(scope="session")
def outing():
    """Thirty seconds each of standing, walking and running, then a minute on a table."""
    wearer = Wearer(2)
    worn = [wearer.activity(scenario, 30) for scenario in ("standing", "walking", "running")]
    table = np.random.default_rng(0).normal([12, -20, 1005], 2, (1500, 3)).astype(np.int16)
    return np.concatenate([*worn, table])
