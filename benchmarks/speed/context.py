from dataclasses import replace

from benchmarks.speed.harness import COMMAND_LINE, PYTHON, case, timed
from companion.models import load_model
from companion.parts.context.follow import follow
from companion.recordings.recording import Span
from companion.training.context import train_context
from shared_spec.model_file import CONTEXT


@case("follow the context", PYTHON)
def follow_context(work):
    return timed(follow, work.recording, load_model().tables[CONTEXT])


@case("train_context", PYTHON)
def train(work):
    return timed(train_context, [replace(work.recording, contexts=[Span("own", 0, work.recording.duration_s)])])


@case("evaluate context", COMMAND_LINE)
def evaluate_command(work):
    return work.companion(
        "evaluate", "context", work.labelled_csv, "--settle", 0, "--report", "context.html", "--force"
    )
