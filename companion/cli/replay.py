"""`companion replay`."""

from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import (
    CurrentsPath,
    EnergyBoard,
    Json,
    ModelPath,
    RadioEvery,
    RadioWindows,
    Recordings,
    Sensitivity,
    with_read_options,
)
from companion.cli.terminal import print_json
from companion.recordings.options import ReadOptions


@app.command()
@with_read_options
def replay(
    paths: Recordings,
    model: ModelPath = None,
    sensitivity: Sensitivity = 50,
    timeout_s: Annotated[int, typer.Option("--timeout", min=1, max=120, help="The screen's time-out, seconds.")] = 5,
    board: EnergyBoard = "t-watch-s3",
    currents: CurrentsPath = None,
    radio_every: RadioEvery = 0,
    radio_windows: RadioWindows = 0,
    as_json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Show what the watch would decide on recordings, and estimate its battery life. A t,x,y,z CSV needs no option."""
    from companion.evaluation import replay as watch
    from companion.evaluation.currents import choose_currents
    from companion.evaluation.energy import OURS, Budget, added_up, peer_usages, radio_s_a_day
    from companion.models import load_model
    from companion.recordings.labels import without_label_files
    from companion.recordings.read import iter_recordings

    tables = load_model(model)
    supply = choose_currents(board, currents), radio_s_a_day(radio_every, radio_windows)
    usages = []
    for path in without_label_files(paths):
        for recording in iter_recordings(path, options):
            file = str(path / recording.name if path.is_dir() else path)
            result, ours = watch.replay_and_count(recording, tables, sensitivity, timeout_s)
            usages.append({OURS: ours} | peer_usages(recording, timeout_s))
            if as_json:
                energy = {"energy_estimate": Budget(usages[-1], *supply).as_json()}
                print_json({"file": file, "person": recording.person} | result | energy)
            else:
                typer.echo(f"{file}: " + "\n".join(watch.describe(result)))
    if usages and not as_json:
        budget = Budget(added_up(usages), *supply)
        typer.echo(f"\nIf every day were like this. {budget.caption()}")
        budget.table().print()
