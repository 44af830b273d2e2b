"""The options that several commands share, and what checks them."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion.boards import board_names, find_board
from companion.cli.terminal import tell
from companion.errors import CompanionError
from companion.files import refuse_overwrite
from companion.recordings.options import ReadOptions

if TYPE_CHECKING:
    from companion.evaluation.currents import Currents
    from companion.evaluation.report import Report
    from companion.recordings.recording import Recording

Json = Annotated[bool, typer.Option("--json", help="Print JSON, one line a result.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]
ModelPath = Annotated[Path | None, typer.Option("--model", help="A model file. Default: the shipped model.")]
Port = Annotated[
    str | None, typer.Option("--port", help="A serial port, a pyserial URL or virtual:BOARD. Default: find the watch.")
]
Ble = Annotated[bool, typer.Option("--ble", help="Reach the watch over Bluetooth.")]

Board = Annotated[
    str | None,
    typer.Option(
        "--board", help=f"One of {', '.join(board_names())}. Default: detect or ask.", autocompletion=board_names
    ),
]


Recordings = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")]
Sensitivity = Annotated[int, typer.Option(min=0, max=100, help="As the watch's setting: 0 wakes least, 100 most.")]
Timeout = Annotated[int, typer.Option("--timeout", min=1, max=120, help="The screen's time-out, seconds.")]

EnergyBoard = Annotated[str, typer.Option("--board", help="The board for the energy estimate.")]
CurrentsPath = Annotated[Path | None, typer.Option("--currents", help="Your own measured currents, as TOML.")]
RadioEvery = Annotated[
    int, typer.Option("--radio-every", min=0, max=1440, help="As the watch's radio_every_min setting; 0 is never.")
]
RadioWindows = Annotated[int, typer.Option(min=0, max=700, help="Bluetooth windows opened by the button, a day.")]

Label = Annotated[str | None, typer.Option(metavar="COLUMN", help="Read a table of features, with its labels here.")]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A table's column that is not an input.")]

SensingFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Recordings, tables with columns grouped by sensor, or folders.")
]
Costs = Annotated[
    list[str] | None,
    typer.Option("--cost", metavar="SENSOR=COST", help="Once for each sensor. Its columns start with its name."),
]
TimeColumn = Annotated[str | None, typer.Option("--time", help="A table's time column. Default: found by its name.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed and files give the same result.")]
Folds = Annotated[int | None, typer.Option(min=2, max=1000, help="Cross-validate `train` by person, in so many folds.")]
FromScratch = Annotated[bool, typer.Option("--from-scratch", help="With --folds: train from scratch.")]
FoldSeed = Annotated[int, typer.Option(min=0, max=2**31, help="With --folds: as for `train`.")]

ReportPath = Annotated[
    Path | None,
    typer.Option("--report", help="Where to write the HTML report. Default: a new file here; none with --json."),
]


@dataclass
class Supply:
    """What an estimate of energy takes."""

    board: EnergyBoard = "t-watch-s3"
    currents: CurrentsPath = None
    radio_every: RadioEvery = 0
    radio_windows: RadioWindows = 0

    def read(self) -> "tuple[Currents, float]":
        """The currents, and the radio's seconds a day."""
        from companion.evaluation.currents import choose_currents
        from companion.evaluation.energy import radio_s_a_day

        return choose_currents(self.board, self.currents), radio_s_a_day(self.radio_every, self.radio_windows)


@dataclass
class Output:
    """Where an evaluation goes."""

    report: ReportPath = None
    force: Force = False
    as_json: Json = False

    def report_path(self, part: str) -> Path | None:
        return choose_report_path(self.report, part, self.as_json, self.force)


def save_report(report: "Report", path: Path) -> None:
    report.save(path)
    tell(f"Wrote {path}")


def check_output(path: Path, force: bool, what: str, beginning: bytes) -> None:
    """--force replaces only an earlier result, which has this beginning: never a recording or its labels."""
    if path.is_file():
        with path.open("rb") as file:
            if (head := file.read(len(beginning))) and head != beginning:
                raise CompanionError(f"{path} is no {what}. Choose another name: --force will not replace it.")
    refuse_overwrite(path, force)


def check_folds(trains: bool, model: Path | None, training_options: Sequence[str]) -> None:
    if trains and model:
        raise CompanionError("Cross-validation trains its own models. Leave out --model, or score it without folds.")
    if not trains and training_options:
        raise CompanionError(f"{training_options[0]} is for training. Add --folds 5, or give it to `companion train`.")


def check_board(board: str | None) -> None:
    if board is not None:
        find_board(board)


class Wrist(StrEnum):
    left = "left"
    right = "right"


def read_unless_features(paths: list[Path], options: ReadOptions, label: str | None) -> "list[Recording] | None":
    """None if the files are tables of features."""
    from companion.recordings.formats.containers import NotMotionError
    from companion.recordings.read import read_recordings

    try:
        return None if label else read_recordings(paths, options)
    except NotMotionError:
        if options != ReadOptions() or any(path.is_dir() for path in paths):
            raise
        return None


def choose_report_path(given: Path | None, part: str, as_json: bool, force: bool) -> Path | None:
    """Call this before the work, so that a refusal comes at once."""
    if given:
        if given.suffix.lower() not in (".html", ".htm"):
            raise CompanionError(f"The report is a web page, so {given} cannot be its name. End it with .html.")
        refuse_overwrite(given, force)
    if given or as_json:
        return given
    names = (Path(f"{part}-report{f'-{number}' if number > 1 else ''}.html") for number in count(1))
    return next(name for name in names if force or not name.exists())


_OPTIONS = {
    "columns": ("--columns", "X,Y,Z", "The accelerometer's columns, by name or number."),
    "time_column": ("--time-column", "NAME", "The column of times."),
    "time_unit": ("--time-unit", "UNIT", "s, ms, us, ns or days."),
    "rate_hz": ("--rate", "HZ", "Samples a second, instead of a time column."),
    "units": ("--units", "UNIT", "g, mg, m/s2, or the counts in one g."),
    "axes": ("--axes", "AXES", "The file's axes that point to 3 o'clock, 12 o'clock and out of the face: -y,x,z."),
    "gyro_columns": ("--gyro-columns", "X,Y,Z", "The gyroscope's columns."),
    "gyro_units": ("--gyro-units", "UNIT", "dps or rad/s."),
    "offset": ("--offset", "COUNTS", "What the accelerometer's columns read at 0 g: one number, or X,Y,Z."),
    "label_column": ("--label-column", "NAME", "The column that names each row's context."),
    "look_column": ("--look-column", "NAME", "The column that is 1 during a look."),
    "person_column": ("--person-column", "NAME", "The column that names the wearer."),
}


def as_typed(options: ReadOptions) -> list[str]:
    """The words that give these options, for a command that is suggested on the same files."""
    return [
        f"{flag}={value}" for field, (flag, *_) in _OPTIONS.items() if (value := getattr(options, field)) is not None
    ]


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put --columns, --rate, --units and the rest in place of a command's keyword-only `options: ReadOptions`.

    The fields of its other keyword-only parameters, such as an `Output`, become options too.
    """
    given = inspect.signature(command).parameters.values()
    groups = {
        each.name: (each.annotation, _fields(each.annotation)) for each in given if each.kind == each.KEYWORD_ONLY
    }

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        for name, (group, fields) in groups.items():
            arguments[name] = group(**{field.name: arguments.pop(field.name) for field in fields})
        command(**arguments)

    parameters = [each for each in given if each.name not in groups]
    parameters += [field.replace(kind=field.KEYWORD_ONLY) for _, fields in groups.values() for field in fields]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _fields(group: type) -> list[inspect.Parameter]:
    fields = inspect.signature(group).parameters
    if group is not ReadOptions:
        return list(fields.values())
    return [
        fields[name].replace(
            annotation=Annotated[fields[name].annotation, typer.Option(flag, metavar=shape, help=text)]
        )
        for name, (flag, shape, text) in _OPTIONS.items()
    ]
