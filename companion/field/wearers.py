"""Who has worn a watch since its last sync. The watch itself keeps this, so it holds on any computer."""

import json
import warnings
from dataclasses import asdict, dataclass, field

from companion.errors import CompanionError
from companion.field.learnt import take_off_learnt
from companion.link import RemoteWatch
from shared_spec.diary_file import FOLDER as DIARY

VERSION = 1
MOST_TURNS = 8  # each can hold a whole journal on the watch's flash

_FOLDER, _FILE = "wearer", "turns"


@dataclass
class Turn:
    """An earlier wearer. Their files are handed/NUMBER-* and diary/*-NUMBER, by their place in the list."""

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
            earlier = [Turn(_name(turn["person"]), list(map(str, turn["logs"]))) for turn in stored["earlier"]]
            return cls(_name(stored["person"]), bool(stored["handed_to"]), earlier)
        except (ValueError, KeyError, TypeError, RecursionError):
            warnings.warn("The watch's note of who wore it cannot be read, so it names nobody.", stacklevel=2)
            return cls(handed_to=True)

    def spelling_of(self, person: str) -> str:
        """Ana and ana are one wearer, as they are one folder."""
        known = [self.person, *(turn.person for turn in self.earlier)]
        return next((name for name in known if name.casefold() == person.casefold()), person)

    def save(self, watch: RemoteWatch) -> None:
        watch.save_file(f"{_FOLDER}/{_FILE}", json.dumps({"version": VERSION} | asdict(self)).encode())


def _name(stored: object) -> str:
    """JSON can hold half of a character, which no file could."""
    return str(stored).encode(errors="replace").decode()


def turn_of(handed_file: str) -> int:
    number = handed_file.partition("-")[0]
    return int(number) if number.isdecimal() else MOST_TURNS


def diary_turn(name: str) -> int | None:
    """That of a sealed file of the diary; None if it is the present wearer's."""
    return turn_of(name.partition("-")[2]) if "-" in name else None


def hand_over(watch: RemoteWatch, person: str) -> None:
    """From now on the journal is `person`'s. What it holds so far stays with whoever wore the watch before.

    So does the diary, which stops until the new wearer asks for one. What the watch learnt from them is taken off it.
    """
    wearers = Wearers.read(watch)
    person = wearers.spelling_of(person)
    if wearers.person != person and watch.settings().get("diary") == "on":
        watch.change_settings({"diary": "off"})
        warnings.warn(f"The diary is now off. `companion settings diary=on` keeps one for {person}.", stacklevel=2)
    if wearers.person != person:
        claimed = {name for turn in wearers.earlier for name in turn.logs}
        logs = sorted(watch.list_files("logs").keys() - claimed)
        diary = [diary_turn(name) for name, size in watch.list_files(DIARY).items() if size and name != "lost"]
        # A damaged note no longer lists its turns, whose files must not be replaced.
        used = [*map(turn_of, watch.list_files("handed")), *(turn for turn in diary if turn is not None)]
        turn = max(len(wearers.earlier), max(used, default=-1) + 1)
        if logs or None in diary or any(watch.list_files("journal").values()):
            if turn >= MOST_TURNS:
                raise CompanionError(f"The watch holds data of {MOST_TURNS} earlier wearers. Run `companion sync`.")
            wearers.earlier += [Turn("", []) for _ in range(len(wearers.earlier), turn)] + [Turn(wearers.person, logs)]
            wearers.save(watch)  # first, so that no file is ever set aside without its name
        if None in diary:
            watch.act(f"diary hand over {turn}")
        watch.act(f"hand over {turn}")
        take_off_learnt(watch)
    Wearers(person, True, wearers.earlier).save(watch)
