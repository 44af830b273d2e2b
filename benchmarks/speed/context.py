from dataclasses import replace
from functools import cache

from benchmarks.speed import baselines
from benchmarks.speed.harness import COMMAND_LINE, PYTHON, case, timed
from benchmarks.speed.workload import READING, Workload
from companion.evaluation.context import Assessment
from companion.models import load_model
from companion.parts.context.follow import follow
from companion.parts.context.rows import feature_table
from companion.recordings.recording import Span
from companion.recordings.store import write_recording
from companion.training.context import train_context
from shared_spec.model_file import CONTEXT


def with_own_context(work):
    """The first minute is a context that the shipped model lacks."""
    return replace(
        work.recording, contexts=[Span("own", 0, 60), *(s for s in work.recording.contexts if s.from_s >= 60)]
    )


@cache
def network():
    return baselines.fit_network(Workload(900, None).recording)


@case("follow the context", PYTHON, baseline="numpy's statistics, scikit-learn's network")
def follow_context(work):
    ours = timed(follow, work.recording, load_model().tables[CONTEXT])
    return ours, timed(lambda: network().predict(baselines.window_statistics(work.recording)))


@case("feature_table", PYTHON, baseline="numpy, four statistics")
def features(work):
    return timed(feature_table, [work.recording]), timed(baselines.window_statistics, work.recording)


@case("train_context", PYTHON, baseline="scikit-learn's network, once")
def train(work):
    recording = with_own_context(work)
    return timed(train_context, [recording]), timed(baselines.fit_network, recording)


@case("context Assessment", PYTHON)
def assessing(work):
    return timed(Assessment.of_recordings, [work.recording], load_model().tables[CONTEXT], 0)


@case("train context", COMMAND_LINE, baseline=READING)
def train_command(work):
    write_recording(with_own_context(work), work.folder / "own.csv")
    return work.companion("train", "context", "own.csv", "--force"), work.reading


@case("evaluate context, report", COMMAND_LINE, baseline=READING)
def evaluate_command(work):
    options = "--settle", 0, "--report", "context.html", "--force"
    return work.companion("evaluate", "context", work.labelled_csv, *options), work.reading
