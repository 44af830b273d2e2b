"""`companion train glance`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import train
from companion.cli.options import Force, Json, with_read_options
from companion.cli.terminal import tell
from companion.cli.trained import check_outputs, save_trained
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions


@train.command("glance")
@with_read_options
def train_glance_command(
    paths: Annotated[list[Path], typer.Argument(metavar="RECORDINGS...", help="Labelled recordings, or folders.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write.")] = Path("glance.wwm"),
    against: Annotated[Path | None, typer.Option(help="The model to compare with. Default: the shipped one.")] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Ignore the shipped model. Wants days of motion without looks.")
    ] = False,
    trees: Annotated[int | None, typer.Option(help="From scratch, with so many trees. Default: 46.")] = None,
    depth: Annotated[int | None, typer.Option(help="From scratch, with trees so deep. Default: 5.")] = None,
    rehearsal: Annotated[Path | None, typer.Option(help="From scratch, and write a rehearsal set here.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and recordings give the same model.")] = 0,
    force: Force = False,
    json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Teach the shipped model your way of looking and the wakes that were wrong, or train a new one from scratch."""
    from companion.evaluation.answers import assumed_background
    from companion.models import read_model
    from companion.parts.glance.table import describe_features
    from companion.recordings.read import read_recordings
    from companion.training.glance import GlanceLearner
    from companion.wording import counted
    from shared_spec.model_file import GLANCE

    shape = {name: value for name, value in (("trees", trees), ("depth", depth)) if value is not None}
    from_scratch = from_scratch or bool(shape or rehearsal)
    if from_scratch and against:
        raise CompanionError(
            "A model from scratch trains on every recording. Compare it with `companion evaluate glance`."
        )
    check_outputs(out, rehearsal, force=force)
    current = read_model(against, GLANCE) if against else None
    recordings = read_recordings(paths, options)
    if caution := assumed_background(recordings):
        tell(f"Warning: {caution}")
    looks = sum(len(recording.looks) for recording in recordings)
    tell(f"Training on {counted(looks, 'look')} in {sum(each.recorded_s for each in recordings) / 60:,.1f} minutes")

    learner = GlanceLearner(seed=seed, on_step=tell, from_scratch=from_scratch, rehearsal=rehearsal, **shape)
    model = learner.train(recordings, current)
    features = [name for name, _ in describe_features(model.tables[GLANCE])]
    facts, learnt = {"looks": looks, "features": features}, model.notes["glance"].get("learnt", True)
    save_trained(model, out, json, facts, f"{len(features)} features", recommended=learnt)
