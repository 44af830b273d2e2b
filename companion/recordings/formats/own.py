"""What marks a file as this project's own, and the facts that stand above its rows."""

from pathlib import Path

from companion.errors import CompanionError
from companion.recordings.formats.opening import opened
from companion.recordings.formats.tables import Table, open_table
from companion.recordings.recording import Recording

VERSION = 1
TIME = "t_s"
ACCEL = ["x_mg", "y_mg", "z_mg"]
GYRO = ["gyro_x_dps", "gyro_y_dps", "gyro_z_dps"]

_FACTS = ("person", "wrist", "dataset", "origin")


def is_ours(table: Table) -> bool:
    if (written := table.facts().get("wristwakerecording")) is not None:
        check_version(table.path, written, VERSION)
    return written is not None


def peek(path: Path) -> dict[str, str]:
    """The facts of one of our own files, and none of any other. It is quick, and leaves faults to the reader."""
    try:
        with opened(path, "rb") as file:
            start = file.read(64)
        facts = open_table(path).facts() if start.startswith(b"PAR1") or b"wristwake" in start else {}
    except (CompanionError, OSError):
        return {}
    return facts if "wristwakerecording" in facts else {}


def check_version(path: Path, written: str, newest: int) -> None:
    if written not in [form.format(version) for version in range(1, newest + 1) for form in ("{}", "{}.0")]:
        raise CompanionError(
            f"{path} is version {written} of its format; this release reads {newest}. Upgrade wristwake."
        )


def facts_of(recording: Recording) -> dict[str, str]:
    known = {name: getattr(recording, name) for name in _FACTS if getattr(recording, name)}
    return {"wristwake recording": str(VERSION)} | known | ({"axes": "given"} if recording.axes_given else {})


def apply_facts(recording: Recording, facts: dict[str, str]) -> None:
    recording.person, recording.dataset = facts.get("person", ""), facts.get("dataset", "")
    recording.origin, recording.axes_given = facts.get("origin", ""), facts.get("axes") == "given"
    recording.wrist = wrist if (wrist := facts.get("wrist", "").lower()) in ("left", "right") else ""
