"""What commands print and ask."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from companion.boards import board_names
from companion.errors import CompanionError
from companion.wording import counted

if TYPE_CHECKING:
    from companion.evaluation.answers import Answer
    from companion.evaluation.mistakes import Mistake
    from companion.evaluation.tables import Table
    from companion.link.setup import Dialogue
    from companion.recordings.recording import Recording


def print_json(result: Any) -> None:
    typer.echo(json.dumps(result, allow_nan=False))


def tell(message: str) -> None:
    """Progress and warnings go to stderr, so that stdout holds only results."""
    typer.echo(message, err=True)


def tell_cautions(answer: "Answer") -> None:
    for caution in answer.cautions:
        tell(f"Warning: {caution}")


def print_evaluation(
    answer: "Answer", about: str, tables: Sequence["Table"], mistakes: Sequence["Mistake"] = ()
) -> None:
    """In the order of the page: the answer, what was scored, the tables, and the worst mistakes."""
    from companion.evaluation.mistakes import first_of_each_kind

    typer.echo(f"{answer}\n\n{about}")
    for table in tables:
        table.print()
    for line in first_of_each_kind(mistakes):
        typer.echo(line)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the bytes done and the bytes in all."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress

    with Progress(label, BarColumn(), DownloadColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def ask(question: str, yes: bool) -> bool:
    """No is the default, and the answer when nobody is there."""
    try:
        return yes or typer.confirm(question, err=True)
    except typer.Abort:
        tell("")
        return False


def choose_board(candidates: Sequence[str]) -> str:
    if len(candidates) == 1:
        return candidates[0]
    names = candidates or board_names()
    choices = {str(number): name for number, name in enumerate(names, 1)}
    tell("Which board is it?\n" + "\n".join(f"  {number}  {name}" for number, name in choices.items()))
    try:
        while True:
            answer = typer.prompt("Number or name", err=True).strip()
            if choices.get(answer, answer) in board_names():
                return choices.get(answer, answer)
    except typer.Abort:
        raise CompanionError(f"The board has to be named. Give --board one of {', '.join(names)}.") from None


def dialogue(yes: bool) -> "Dialogue":
    from companion.link.setup import Dialogue

    return Dialogue(tell, lambda question: ask(question, yes), choose_board, progress_bar)


def report_saved(path: Path, recording: "Recording", as_json: bool) -> None:
    from companion.recordings import wall_time

    facts: dict[str, Any] = {
        "file": str(path),
        "person": recording.person,
        "wrist": recording.wrist,
        "duration_s": round(recording.duration_s, 2),
        "recorded_s": round(recording.recorded_s, 2),
        "looks": len(recording.looks),
        "gaps": len(recording.run_starts) - 1,
        "gyro": recording.gyro is not None,
        "contexts": sorted({span.name for span in recording.contexts}),
        "gestures": Counter(span.name for span in recording.gestures),
        "started": recording.start and wall_time.to_text(recording.start),
        "readings": {name: len(readings.times_s) for name, readings in recording.readings.items()},
    }
    if as_json:
        print_json(facts)
        return
    minutes, seconds = divmod(round(recording.recorded_s), 60)
    parts = [f"{minutes} min {seconds} s", counted(facts["looks"], "look")]
    parts += [f"{count} of {name}" for name, count in facts["gestures"].items()]
    parts += ["gyroscope"] * facts["gyro"] + [f"{len(recording.run_starts)} stretches"] * bool(facts["gaps"])
    parts += [f"contexts {', '.join(facts['contexts'])}"] * bool(facts["contexts"])
    parts += [f"{counted(count, 'reading')} of {name}" for name, count in facts["readings"].items()]
    parts += [f"from {began}"] if (began := wall_time.date_and_time(recording)) else []
    typer.echo(f"Saved {path}: {', '.join(parts)}.")
