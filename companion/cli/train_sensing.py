"""`companion train sensing`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import train
from companion.cli.options import Costs, Force, Json, Seed, SensingFiles, TimeColumn, with_read_options
from companion.cli.terminal import print_json, tell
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
    from joblib import Parallel, cpu_count, delayed

    from companion.errors import CompanionError
    from companion.files import check_writable, file_name, refuse_overwrite
    from companion.recordings.sensor_records import join, parse_costs
    from companion.training.sensing import train_general
    from companion.training.sensing.sources import gather_records, people_in
    from companion.training.sensing_watch import train_personal
    from shared_spec.model_file import SENSING

    check_writable(out)
    people = people_in(list(gather_records(paths, parse_costs(cost or []), time, options, pool=general)))
    people = [replace(join(people), person="everyone")] if general else people
    outs = [out.with_stem(f"{out.stem}-{file_name(each.title)}") for each in people] if len(people) > 1 else [out]
    if len({str(path).casefold() for path in outs}) < len(outs):
        raise CompanionError("Two people's names give the same file name. Rename one, or train them one at a time.")
    for path in outs:
        refuse_overwrite(path, force)
    for records in people:
        tell(records.describe())
    jobs = (delayed(train_general if general else train_personal)(records, seed=seed) for records in people)
    for path, records, model in zip(outs, people, Parallel(min(len(people), cpu_count()))(jobs), strict=True):
        model.save(path)
        notes, size = model.notes["sensing"], len(model.tables[SENSING])
        if as_json:
            verdict = {key: notes[key] for key in ("better", "worse", "comparison") if key in notes}
            print_json({"model": str(path), "records": len(records), "table_bytes": size} | records.facts() | verdict)
        else:
            if "comparison" in notes:
                typer.echo(notes["comparison"])
            typer.echo(f"Wrote {path}: {size:,} bytes. Send it with `companion upload {path}`.")
