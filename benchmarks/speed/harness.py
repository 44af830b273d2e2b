"""The register of cases, and the ways in which they can time things."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

COMMAND_LINE, PYTHON, WATCH = "command line", "Python", "watch"
MINUTE_S, HOUR_S, DAY_S = 60, 3600, 86_400

_REPEAT_UNDER_S = 5.0
# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
print(json.dumps([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))
"""


@dataclass(frozen=True)
class Cost:
    amount: float
    unit: str = "s"
    peak_mb: float | None = None


@dataclass(frozen=True)
class Case:
    feature: str
    interface: str
    measure: Callable
    baseline: str = ""
    sized: bool = True
    longest_s: float = float("inf")
    lengths_s: tuple = ()
    targets: dict = field(default_factory=dict)


CASES = []


def case(feature, interface, **details):
    """Register `measure(work)`, which returns a Cost, or ours and the `baseline`'s.

    `sized=False`: the input's length does not matter. `longest_s` caps it, and `lengths_s` replaces the usual ones.
    `targets` holds the most that is allowed, as a Cost, by the input's length in seconds; those lengths are run too.
    """

    def register(measure):
        CASES.append(Case(feature, interface, measure, **details))
        return measure

    return register


def timed(function, *arguments):
    def once():
        started = time.perf_counter()
        function(*arguments)
        return Cost(time.perf_counter() - started)

    return best(once)


def run_once(command, folder, environment=None):
    """A process's wall time and peak memory."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    finished = subprocess.run(launch, cwd=folder, env=environment, capture_output=True, text=True)
    assert not finished.returncode, finished.stderr
    seconds, peak = json.loads(finished.stdout)
    return Cost(seconds, peak_mb=peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def best(once, warm=False):
    """The best of three if it is quick. A slow first run is repeated once, unless numba is known to be warm."""
    costs = [once()]
    while len(costs) < 3 and (costs[-1].amount < _REPEAT_UNDER_S or (len(costs) == 1 and not warm)):
        costs.append(once())
    return min(costs, key=lambda cost: cost.amount)
