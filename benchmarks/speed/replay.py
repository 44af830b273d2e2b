import os
import tempfile

from benchmarks.speed import baselines, gesture
from benchmarks.speed.harness import COMMAND_LINE, DAY_S, MINUTE_S, PYTHON, Cost, case, run_once, timed
from benchmarks.speed.workload import COMPANION, READING
from companion.evaluation.energy import peer_usages
from companion.evaluation.replay import replay
from companion.models import load_model
from companion.parts.steps import count_steps


def every_part(work):
    return "replay", work.plain_csv, "--json", "--built-in", "--model", gesture.model_file(work)


@case(
    "replay, every part", COMMAND_LINE, baseline=READING, targets={MINUTE_S: Cost(1.5), DAY_S: Cost(2.5, peak_mb=500)}
)
def replay_command(work):
    return work.companion(*every_part(work)), work.reading


@case("replay, the first time, as numba compiles", COMMAND_LINE, sized=False)
def first_replay(work):
    cold = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=work.folder)}
    return run_once([COMPANION, *every_part(work)], work.folder, cold)


@case("replay, every part", PYTHON, baseline="the four peers' wake rules")
def replaying(work):
    return timed(replay, work.recording, gesture.model().over(load_model())), timed(peer_usages, work.recording)


@case("count_steps", PYTHON, baseline="scipy, a filter and its peaks")
def counting(work):
    return timed(count_steps, work.recording), timed(baselines.count_peaks, work.recording)
