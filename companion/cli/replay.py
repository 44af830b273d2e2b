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
    from companion.evaluation.currents import choose_currents
    from companion.evaluation.energy import Budget, added_up, radio_s_a_day
    from companion.evaluation.replay import describe, replay_files
    from companion.models import load_model

    tables = load_model(model)
    supply = choose_currents(board, currents), radio_s_a_day(radio_every, radio_windows)
    usages = []
    for result, used in replay_files(paths, options, tables, sensitivity, timeout_s):
        usages.append(used)
        if as_json:
            print_json(result | {"energy_estimate": Budget(used, *supply).as_json()})
        else:
            typer.echo(f"{result['file']}: " + "\n".join(describe(result)))
    if usages and not as_json:
        budget = Budget(added_up(usages), *supply)
        typer.echo(f"\nIf every day were like this. {budget.caption()}")
        budget.table().print()
