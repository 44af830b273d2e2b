"""`companion train sensing`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import train
from companion.cli.options import Costs, Force, Json, Seed, SensingFiles, TimeColumn, with_read_options
from companion.cli.terminal import tell
from companion.cli.trained import check_outputs, save_trained
from companion.recordings.options import ReadOptions


@train.command("sensing")
@with_read_options
def train_sensing_command(
    paths: SensingFiles,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The model to write. With several people, each adds their name to it.")
    ] = Path("sensing.wwm"),
    cost: Costs = None,
    time: TimeColumn = None,
    general: Annotated[
        bool, typer.Option("--general", help="One model from everyone, from scratch, as the shipped one is made.")
    ] = False,
    seed: Seed = 0,
    force: Force = False,
    as_json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Learn when each sensor is worth reading, for each person."""
    from companion.files import check_writable
    from companion.recordings.sensor_records import parse_costs
    from companion.training.sensing.each_person import plan_models, train_each
    from companion.training.sensing.sources import gather_records

    check_writable(out)
    planned = plan_models(gather_records(paths, parse_costs(cost or []), time, options, pool=general), out, general)
    outs, people = zip(*planned, strict=True)
    check_outputs(*outs, force=force)
    for records in people:
        tell(records.describe())
    for (path, records), model in zip(planned, list(train_each(people, seed, general)), strict=True):
        save_trained(model, path, as_json, records.facts(), omit=["sensors"])
