"""`companion record`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Force, Json, Port, Wrist
from companion.cli.terminal import ask, print_json, report_saved, tell
from companion.errors import CompanionError
from companion.wording import counted

if TYPE_CHECKING:
    from companion.link import RemoteWatch
    from companion.recordings.recording import Recording
    from companion.recordings.sequences import Sequence

_FEWEST_EXAMPLES = 3


@app.command()
def record(
    out: Annotated[Path, typer.Argument(help="A .csv file, or a folder for a file named by person and time.")] = Path(
        "recordings"
    ),
    person: Annotated[str, typer.Option(help="Who wears the watch. Results are split by this.")] = "",
    wrist: Annotated[Wrist | None, typer.Option(case_sensitive=False, help="Default: the watch's setting.")] = None,
    scenario: Annotated[list[str] | None, typer.Option(help="Only this scenario or sequence. May be repeated.")] = None,
    minutes: Annotated[
        float | None,
        typer.Option(
            min=0.05,
            max=1440,
            help="Trim or repeat the sequences to this long; or the length of each --context, or of the other "
            "movement that follows --gesture.",
        ),
    ] = None,
    sequences: Annotated[Path | None, typer.Option(help="A TOML file of your own sequences.")] = None,
    context: Annotated[
        list[str] | None, typer.Option(help="Record this activity, with no cues, for `train context`. May be repeated.")
    ] = None,
    gesture: Annotated[
        list[str] | None, typer.Option(help="Cue and label this gesture, for `train gesture`. May be repeated.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, max=1000, help="How many times to make each --gesture. Default: 10.")
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="Print the sequences and stop.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Load the sequences for the watch to record alone; `sync` fetches them.")
    ] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Take the offline sequences off the watch.")] = False,
    gyro: Annotated[
        bool | None, typer.Option(help="Record the gyroscope where the board has one. Default: yes, unless offline.")
    ] = None,
    journal: Annotated[
        bool | None, typer.Option(help="Offline: also keep the journal. Default: not on a watch given to a --person.")
    ] = None,
    pause: Annotated[bool, typer.Option(help="Wait for Enter before each sequence.")] = True,
    seed: Annotated[int | None, typer.Option(min=0, help="Which simulated wearer answers on a virtual watch.")] = None,
    port: Port = None,
    ble: Ble = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Record labelled motion, with cues that tell the wearer what to do and when to look or make a gesture."""
    from companion.parts.context.table import MAX_NAME_BYTES
    from companion.recordings.sequences import make_plan
    from shared_spec.model_file import ModelError
    from wristwake.gesture_table import check_names

    if any(len(name.encode()) > MAX_NAME_BYTES for name in context or []):
        raise CompanionError(f"The watch holds context names of up to {MAX_NAME_BYTES} bytes. Choose a shorter one.")
    plan = make_plan(sequences, scenario or [], context or [], minutes, gesture or [], repeats)
    try:
        check_names(list(dict.fromkeys(each.gesture for each in plan if each.gesture)))
    except ModelError as error:
        raise CompanionError(f"These gestures could not be taught: {error}.") from None
    if list_only:
        _list(plan, as_json)
        return
    if offline or cancel:
        if out != Path("recordings"):
            raise CompanionError(f"An offline recording stays on the watch. Leave out {out}; `sync` takes a folder.")
        options = {"person": person, "wrist": wrist.value if wrist else "", "gyro": bool(gyro), "force": force}
        _load([] if cancel else plan, options | {"journal": journal}, port, ble, as_json)
        return

    from companion.link import attend
    from companion.recordings.terminal import record_in_terminal
    from companion.recordings.writer import destination
    from companion.virtual.wearer import Wearer

    out = destination(out, person, force)
    with attend(port, ble) as watch:
        _ask_who_keeps_it(watch, person)
        side = wrist.value if wrist else watch.settings()["wrist"]
        wearer = Wearer(seed, side) if watch.virtual and seed is not None else None
        tell(f"Recording about {sum(each.duration_s for each in plan) / 60:.1f} min to {out}. Ctrl-C finishes early.")
        recording, failure = record_in_terminal(
            watch, out, plan, pause, person=person, wrist=side, gyro=gyro is not False, wearer=wearer, force=force
        )
    if recording:
        report_saved(out, recording, as_json)
        _advise(plan, recording, out)
    else:
        tell("Nothing was recorded.")
    if failure:
        raise failure


def _ask_who_keeps_it(watch: "RemoteWatch", person: str) -> None:
    """A friend may only borrow it for the recording, in which the journal notes nothing."""
    from companion.field.wearers import Wearers, hand_over

    if not person or (wearer := Wearers.read(watch).person).casefold() in ("", person.casefold()):
        return
    with watch.kept_listening():
        keeps_it = ask(f"This is {wearer}'s watch. Will {person} go on wearing it after the recording?", False)
    if keeps_it:
        hand_over(watch, person)
    else:
        tell(f"It stays {wearer}'s, and so does its journal. `companion sync --person` names another wearer.")


def _advise(plan: list["Sequence"], recording: "Recording", path: Path) -> None:
    made = Counter(span.name for span in recording.gestures)
    asked = dict.fromkeys(each.gesture for each in plan if each.gesture)
    if few := [f"{name} has {made[name]}" for name in asked if made[name] < _FEWEST_EXAMPLES]:
        tell(f"Training needs {_FEWEST_EXAMPLES} of each gesture, and {', '.join(few)}. Record some more.")
    elif asked:
        tell(f"`companion train gesture {shlex.quote(str(path))}` learns from it.")


def _load(plan: list["Sequence"], options: dict[str, Any], port: str | None, ble: bool, as_json: bool) -> None:
    from companion.field.plan import duration_s as alone_s
    from companion.field.plan import load_plan
    from companion.link import attend

    duration_s, room_s = sum(map(alone_s, plan)), None
    with attend(port, ble) as watch:
        if plan:
            room_s = round(load_plan(watch, plan, **options))
        else:
            watch.act("cancel plan")
    if plan and options["gyro"] and not watch.info.has_gyro:
        tell("This board has no gyroscope, so it records the accelerometer alone.")
    if plan and options["person"] and options["journal"] is None:
        tell("The journal is now off, so the watch keeps nothing outside this plan. --journal keeps it on.")
    if room_s is not None and room_s < duration_s:
        tell(f"The flash has room for about {room_s // 60} min of this. The watch stops there unless you sync first.")
    if as_json:
        print_json({"watch": watch.info.id, "sequences": len(plan), "duration_s": duration_s, "room_s": room_s})
    elif plan:
        typer.echo(
            f"Loaded {counted(len(plan), 'sequence')}, about {duration_s / 60:.1f} min. Press the watch's "
            "button once to read the next, and twice to start or end it. `companion sync` fetches the logs."
        )
    else:
        typer.echo("The watch has no sequences now. Its logs stay until `companion sync` fetches them.")


def _list(plan: list["Sequence"], as_json: bool) -> None:
    width = max(len(each.title) for each in plan)
    for each in plan:
        if as_json:
            print_json(vars(each))
        else:
            cues = f"{each.cues or 'no':>2} {'times' if each.gesture else 'looks'}"
            typer.echo(f"{each.title:{width}}  {cues} {each.duration_s:4.0f} s  {each.activity}")
