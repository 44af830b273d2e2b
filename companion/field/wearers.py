"""Who has worn a watch since its last sync. The watch itself keeps this, so it holds on any computer."""

import json
import warnings
from dataclasses import asdict, dataclass, field

from companion.errors import CompanionError
from companion.link import RemoteWatch

VERSION = 1
MOST_TURNS = 8  # each can hold a whole journal on the watch's flash

_FOLDER, _FILE = "wearer", "turns"


@dataclass
class Turn:
    """An earlier wearer. Their journal is in the watch's files handed/NUMBER-*, by the turn's place in the list."""

    person: str
    logs: list[str]


@dataclass
class Wearers:
    person: str = ""  # who wears it now
    handed_to: bool = False  # they were named as they took it, and are not just the last sync's wearer
    earlier: list[Turn] = field(default_factory=list)

    @classmethod
    def read(cls, watch: RemoteWatch) -> "Wearers":
        if _FILE not in watch.list_files(_FOLDER):
            return cls()
        try:
            stored = json.loads(watch.download(f"{_FOLDER}/{_FILE}"))
            if stored["version"] != VERSION:
                raise ValueError
            earlier = [Turn(str(turn["person"]), list(map(str, turn["logs"]))) for turn in stored["earlier"]]
            return cls(str(stored["person"]), bool(stored["handed_to"]), earlier)
        except (ValueError, KeyError, TypeError):
            warnings.warn("The watch's note of who wore it cannot be read, so it names nobody.", stacklevel=2)
            return cls(handed_to=True)

    def save(self, watch: RemoteWatch) -> None:
        watch.save_file(f"{_FOLDER}/{_FILE}", json.dumps({"version": VERSION} | asdict(self)).encode())


def turn_of(handed_file: str) -> int:
    number = handed_file.partition("-")[0]
    return int(number) if number.isdecimal() else MOST_TURNS


def hand_over(watch: RemoteWatch, person: str) -> None:
    """From now on the journal is `person`'s. What it holds so far stays with whoever wore the watch before."""
    wearers = Wearers.read(watch)
    if wearers.person != person:
        claimed = {name for turn in wearers.earlier for name in turn.logs}
        logs = sorted(watch.list_files("logs").keys() - claimed)
        if logs or any(watch.list_files("journal").values()):
            # A damaged note no longer lists its turns, whose files must not be replaced.
            taken = max(map(turn_of, watch.list_files("handed")), default=-1) + 1
            wearers.earlier += [Turn("", []) for _ in range(len(wearers.earlier), taken)]
            if len(wearers.earlier) >= MOST_TURNS:
                raise CompanionError(f"The watch holds data of {MOST_TURNS} earlier wearers. Run `companion sync`.")
            wearers.earlier.append(Turn(wearers.person, logs))
            wearers.save(watch)  # first, so that no file is ever set aside without its name
            watch.act(f"hand over {len(wearers.earlier) - 1}")
    Wearers(person, True, wearers.earlier).save(watch)
