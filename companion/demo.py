"""The whole loop on a virtual watch, told as it happens."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image, Resampling
from rich.color import Color
from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.style import Style
from rich.table import Table
from rich.text import Text

from companion.evaluation.peers import PEERS
from companion.evaluation.scoring import Outcome, Score, scenarios_at, score
from companion.files import refuse_overwrite
from companion.link import connect
from companion.recordings import guide
from companion.recordings.recording import Look, Recording, Samples, Span
from companion.recordings.sequences import Sequence
from companion.recordings.terminal import TerminalDisplay
from companion.training.glance import train_glance
from companion.virtual.watch import VirtualWatch
from companion.virtual.wearer import Wearer
from shared_spec.frame import RATE_HZ
from shared_spec.model_file import GLANCE

_LESSON = [
    Sequence(scenario, activity=activity, looks=4, seconds=4)
    for scenario, activity in (("desk", "Type."), ("walking", "Walk."), ("couch", "Sit."), ("standing", "Stand.")) * 2
]
# Each scenario and its number of looks.
_SHOW = (("walking", 2), ("desk", 2), ("dancing", 0), ("couch", 1), ("standing", 1))
_SHOW_SPEED = 4  # times real time
_FRAME_S = 0.05
_SCREEN_ROWS = 18


def run_demo(console: Console, board: str, seed: int, folder: Path, force: bool) -> dict[str, Any]:
    recording_path, model_path = folder / "demo.csv", folder / "demo.wwm"
    for path in (recording_path, model_path):
        refuse_overwrite(path, force)
    wearer = Wearer(seed)

    with VirtualWatch(board, speed=0) as virtual, connect(virtual.port) as watch:
        virtual.picture()  # refuses a board without a screen
        watch.virtual = virtual
        watch.set_time()
        console.print(f"A virtual {board} is running the watch's own code on {virtual.interpreter}.")
        console.print("Its chips and its wearer are simulated.", style="dim")

        _announce(console, 1, "Record", "companion record")
        with TerminalDisplay(attended=False, pause=False, console=console) as display:
            recording = guide.record(watch, recording_path, _LESSON, wearer=wearer, display=display, force=force)
        console.print(f"Recorded and labelled {len(recording.looks)} looks in {recording.recorded_s / 60:.1f} minutes.")

        _announce(console, 2, "Train", "companion train glance")
        with console.status("Training. The first run also compiles the watch's kernels for this computer."):
            model = train_glance([recording])
        model.save(model_path)
        console.print(model.verdict("glance").comparison)

        _announce(console, 3, "Upload", "companion upload")
        watch.upload(model)
        console.print(f"The watch checked the {len(model.tables[GLANCE]):,}-byte table and runs it, with no restart.")

        _announce(console, 4, "Catch glances", "new motion, judged by the watch's screen")
        ours = _wear(virtual, _new_motion(wearer))
        _show(console, ours, virtual.picture(even_if_dark=True))

    peer = score(ours.recording, PEERS["infinitime"].wakes(ours.recording))
    console.print(f"\nThe watch caught {_tally(ours)}.", style="bold")
    console.print(f"On the same motion, InfiniTime's rule would have caught {_tally(peer)}.")
    console.print("With a board: companion flash, then companion install.", style="dim")
    return {
        "interpreter": virtual.interpreter,
        "recorded_looks": len(recording.looks),
        "table_bytes": len(model.tables[GLANCE]),
        "looks": len(ours.outcomes),
        "caught": sum(outcome.caught for outcome in ours.outcomes),
        "unasked_wakes": len(ours.unasked),
    }


def _announce(console: Console, step: int, title: str, aside: str) -> None:
    console.print(Text.assemble((f"\nStep {step} of 4: {title}", "bold cyan"), (f"  ({aside})", "dim")))


def _tally(result: Score) -> str:
    caught = sum(outcome.caught for outcome in result.outcomes)
    return f"{caught} of {len(result.outcomes)} looks; unasked wakes: {len(result.unasked)}"


def _new_motion(wearer: Wearer) -> Recording:
    pieces: list[Samples] = []
    looks, scenarios = [], []

    def now_s() -> float:
        return sum(map(len, pieces)) / RATE_HZ

    for scenario, look_count in _SHOW:
        from_s = now_s()
        pieces.append(wearer.activity(scenario, 2 if look_count else 5))
        for _ in range(look_count):
            motion, look = wearer.look(scenario, hold_s=2.5)
            looks.append(Look(now_s() + look.in_view_s, now_s() + look.until_s, scenario=scenario))
            pieces += [motion, wearer.activity(scenario, 1.5)]
        scenarios.append(Span(scenario, from_s, now_s()))
    return Recording("demo", np.concatenate(pieces), looks=looks, scenarios=scenarios)


def _wear(virtual: VirtualWatch, motion: Recording) -> Score:
    virtual.advance(6)  # until the last cue has left the screen
    start_s = virtual.play(motion.accel_mg)
    lit = [(on_s, off_s or virtual.time_s) for on_s, off_s in virtual.screen_log() if on_s >= start_s]
    return score(motion, np.array(lit) - start_s)


def _show(console: Console, result: Score, face: Image) -> None:
    """The watch runs far faster than anyone can follow, so a terminal gets its screen again at a slower pace."""
    screens = {lit: _as_text(face, lit, console.options.ascii_only) for lit in (False, True)}
    started, now_s = time.monotonic(), 0.0
    with Live(console=console, auto_refresh=False, transient=True) as live:
        for outcome in result.outcomes:
            while console.is_terminal and now_s < outcome.look.until_s + 1:
                lit = any(on_s <= now_s < off_s for on_s, off_s in result.wakes)
                live.update(_scene(screens[lit], result.recording, now_s), refresh=True)
                time.sleep(_FRAME_S)
                now_s = (time.monotonic() - started) * _SHOW_SPEED
            console.print(_verdict(outcome))


def _verdict(outcome: Outcome) -> Text:
    line = Text(f"{outcome.look.in_view_s:5.1f} s  {outcome.look.scenario:<9}")
    if outcome.delay_s is None:
        return line + Text("missed", "red")
    line += Text.assemble(("caught", "green"), f"  lit at {outcome.delay_s * 1000:+.0f} ms")
    if outcome.sleep_latency_s is not None:
        line += f", dark {outcome.sleep_latency_s * 1000:+.0f} ms from the look's end"
    return line


def _scene(screen: Text, motion: Recording, now_s: float) -> Table:
    looking = any(look.in_view_s <= now_s < look.until_s for look in motion.looks)
    [doing] = scenarios_at(motion, [now_s])
    caption = Text.assemble(
        (f"{now_s:.0f} s, played at {_SHOW_SPEED} times speed\n\n", "dim"),
        f"Scenario: {doing}\n\n",
        (" LOOKING AT THE WATCH ", "bold black on yellow") if looking else ("not looking", "dim"),
    )
    scene = Table.grid(padding=(0, 3))
    scene.add_column()
    scene.add_column(vertical="middle")
    scene.add_row(Panel(screen, expand=False, padding=0), caption)
    return scene


def _as_text(picture: Image, lit: bool, ascii_only: bool) -> Text:
    """Two pixels to a character, one above the other."""
    scale = 2 * _SCREEN_ROWS / max(picture.size)
    size = round(picture.width * scale), 2 * round(picture.height * scale / 2)
    pixels = np.asarray(picture.convert("RGB").resize(size, Resampling.BOX)) * lit
    rows = []
    for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
        styles = (Style.from_color(Color.from_rgb(*a), Color.from_rgb(*b)) for a, b in zip(upper, lower, strict=True))
        rows.append(Text.assemble(*((" " if ascii_only else "▀", style) for style in styles)))
    return Text("\n", no_wrap=True).join(rows)
