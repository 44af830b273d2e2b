"""What a diary comes to, as figures and as sentences."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from companion.errors import CompanionError
from companion.evaluation.answers import Answer, Question, duration
from companion.evaluation.currents import choose_currents
from companion.field.archive import DIARY_TABLE, command_on, sync_folder_of
from companion.field.diary import minutes
from companion.field.diary.drain import LEAST_POINTS, Drain, measure_drain
from companion.wording import counted


@dataclass(frozen=True)
class Summary:
    path: Path
    frame: pl.DataFrame  # from read_minutes
    drain: Drain
    figures: dict[str, Any]  # the line of `diary --json`
    answer: Answer


def find_diaries(path: Path) -> list[Path]:
    """A table itself, or those in a sync folder or in any folder within one."""
    if not path.is_dir():
        if not path.exists():
            raise CompanionError(f"{path} does not exist. Name the folder that `companion sync` made, or a diary.csv.")
        return [path]
    if found := sorted(each for depth in range(3) for each in path.glob("*/" * depth + DIARY_TABLE)):
        return found
    raise CompanionError(
        f"{path} holds no diary. Run `companion settings diary=on`, wear the watch, then run `companion sync`."
    )


def summarise(
    path: Path, last_days: int | None = None, board: str | None = None, currents: Path | None = None
) -> Summary:
    """`board` replaces the one that the table names, and `currents` is a TOML file of measured ones."""
    frame = minutes.read_minutes(path, last_days)
    board = board or next(iter(frame["board"].drop_nulls().tail(1)), None)
    if not board:
        raise CompanionError(f"{path} does not name its board, which the estimate needs. Add --board.")
    try:
        choose_currents(board)
    except CompanionError as error:
        raise CompanionError(f"{path}: {error} Give --board generic, and your own figures with --currents.") from None
    drain = measure_drain(frame, choose_currents(board, currents))
    figures: dict[str, Any] = minutes.totals(frame) | {
        "undated_h": round(frame.filter(pl.col("day").is_null())["seconds"].sum() / 3600, 3),
        "sensors": minutes.sensor_totals(frame),
        "battery": drain.figures(),
        "days": minutes.days(frame),
    }
    finding = f"{_wear_sentence(figures)} {_battery_sentence(figures['battery'])}"
    answer = Answer(finding, *_next_step(path, figures["battery"]["verdict"]), _cautions(figures))
    return Summary(path, frame, drain, {"file": str(path)} | answer.as_json() | figures, answer)


def _next_step(path: Path, verdict: str) -> tuple[str, list[str]]:
    if verdict in ("higher", "lower"):
        text = "Put what you know in a file, as battery_mah = 300 or sleep_ma = 3.1, and draw the page with it."
        return text, [Question([path], options=["--currents", "FILE"]).command("diary")]
    if verdict == "too little data":
        text = (
            f"Wear it, off the charger, until the battery has lost {LEAST_POINTS + 5} points or more, and sync again."
        )
    else:
        text = "Wear it, and sync again to add more days."
    return text, [command_on("sync", sync_folder_of(path))]


def _cautions(figures: dict[str, Any]) -> list[str]:
    undated = (
        f"For {duration(figures['undated_h'])} the watch's clock was unset. Those minutes count in the totals, "
        "but belong to no day and to no discharge. Any command that reaches the watch sets its clock."
    )
    return [undated] if figures["undated_h"] else []


def _wear_sentence(figures: dict[str, Any]) -> str:
    on_days = f" on {counted(len(figures['days']), 'day')}" * bool(figures["days"])
    text = f"The watch was worn for {duration(figures['worn_h'])} of the {duration(figures['recorded_h'])} recorded"
    most = [f"{name} ({duration(hours)})" for name, hours in list(figures["contexts_h"].items())[:2]]
    counts = [counted(figures[name], name[:-1]) for name in ("steps", "looks") if figures[name] is not None]
    clauses = [text + on_days, most and f"most of all {' and '.join(most)}", counts and f"with {' and '.join(counts)}"]
    return ", ".join(clause for clause in clauses if clause) + "."


def _battery_sentence(battery: dict[str, Any]) -> str:
    if battery["verdict"] == "no gauge":
        return "It read no battery, so the drain was not measured."
    if battery["measured_ma"] is None:
        return "There is too little data to tell its drain."
    measured_ma, estimated_ma = battery["measured_ma"], battery["estimated_ma"]
    lasting = f", or {battery['measured_days']:.1f} days a charge" if battery["measured_days"] else ""
    verdict = (
        f"which agrees with our estimate of {estimated_ma:.1f} mA as far as the gauge can tell"
        if battery["verdict"] == "agrees"
        else f"which is {max(measured_ma, 0) / estimated_ma:.1f} times our estimate of {estimated_ma:.1f} mA"
    )
    return (
        f"Over {duration(battery['hours'])} of discharge it drew about {max(measured_ma, 0):.1f} mA "
        f"({battery['measured_low_ma']:.1f} to {battery['measured_high_ma']:.1f}){lasting}, {verdict}."
    )
