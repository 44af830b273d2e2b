"""`companion replay`."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from companion.cli.app import app
from companion.cli.options import (
    Force,
    Json,
    ModelPath,
    Recordings,
    Sensitivity,
    Supply,
    Timeout,
    check_output,
    with_read_options,
)
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions

if TYPE_CHECKING:
    from companion.recordings.recording import Recording


@app.command()
@with_read_options
def replay(
    paths: Recordings,
    model: ModelPath = None,
    sensitivity: Sensitivity = 50,
    timeout_s: Timeout = 5,
    built_in: Annotated[
        bool | None, typer.Option(help="Look for shake and double-twist. Default: unless --model has gestures.")
    ] = None,
    latent: Annotated[
        Path | None, typer.Option(help="Also write the sensing part's latent context to this CSV, a row a window.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    quiet_hours: Annotated[str, typer.Option(help="As the watch's setting, such as 22:00-07:00.")] = "off",
    wake_gesture: Annotated[str, typer.Option(help="As the watch's setting: shake, double-twist or either.")] = "off",
    *,
    supply: Supply,
    options: ReadOptions,
) -> None:
    """Show what the watch would decide on recordings, and estimate its battery life. A t,x,y,z CSV needs no option."""
    from companion.evaluation.energy import Budget, added_up
    from companion.evaluation.replay import Waking, describe, replay_files
    from companion.models import load_model
    from companion.parts.sensing.schedule import write_latent
    from shared_spec.settings import SettingError, check

    waking = Waking(quiet_hours, wake_gesture)
    try:
        for name, value in vars(waking).items():
            check(name, value)
    except SettingError as error:
        raise CompanionError(f"{error}.") from None
    if latent:
        check_output(latent, force, "table from --latent", b"recording,t,latent_")
    tables = load_model(model)
    currents = supply.read()
    usages = []

    def reported() -> Iterator["Recording"]:
        """One at a time, so that no file is read twice or held."""
        for recording, result, used in replay_files(paths, options, tables, sensitivity, timeout_s, built_in, waking):
            usages.append(used)
            if as_json:
                print_json(result | {"energy_estimate": Budget(used, *currents).as_json()})
            else:
                typer.echo(f"{result['file']}: " + "\n".join(describe(result)))
            yield recording

    if latent:
        write_latent(reported(), tables, latent)
        tell(f"Saved {latent}.")
    else:
        deque(reported(), maxlen=0)
    if usages and not as_json:
        budget = Budget(added_up(usages), *currents)
        typer.echo(f"\nIf every day were like this. {budget.caption()}")
        budget.table().print()
