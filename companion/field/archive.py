"""Where `sync` files one watch's data.

FOLDER/WATCH/WEARER/logs/ and journal/    recordings and their labels
FOLDER/WATCH/WEARER/models/               every model that was uploaded
FOLDER/WATCH/WEARER/originals/            each file exactly as the watch wrote it
FOLDER/WATCH/originals/                   interrupted downloads
FOLDER/WATCH/sync.json                    the last wearer, what each training has seen, and whom to forget
"""

import hashlib
import json
import os
import re
import shlex
import zlib
from contextlib import suppress
from pathlib import Path

from companion.errors import CompanionError
from companion.files import file_name, write_atomically
from companion.recordings.recording import Recording
from shared_spec import log_file

VERSION = 1
DIARY_TABLE = "diary.csv"
WATCH_ID = re.compile(r"[0-9a-f]{12,}")

_STATE = "sync.json"


class Archive:
    def __init__(self, folder: Path, watch_id: str) -> None:
        """A `folder` within this watch's own stands for the sync folder around it, so that the data stays in one."""
        self.folder = folder / file_name(watch_id)
        if not self.folder.exists():
            around = (each for each in self.folder.resolve().parents if each.name == self.folder.name)
            self.folder = next((each for each in around if each.is_dir()), self.folder)
        self._state_path = self.folder / _STATE
        self.wearer = ""
        self.trained_on: dict[str, float] = {}  # by WEARER/PART, and by WEARER/PART:NAME for each name sent
        self.seen = 0  # the `fingerprint` when training last had its say
        self.forgotten: list[int] = []  # marks of the names that the watch has yet to forget
        if self._state_path.exists():
            try:
                state = json.loads(self._state_path.read_bytes())
                if state["version"] != VERSION:
                    raise ValueError(f"it is in format {state['version']}, and this release reads {VERSION}")
                self.wearer = str(state["wearer"])
                self.trained_on = {name: float(amount) for name, amount in state["trained_on"].items()}
                self.forgotten = list(map(int, state.get("forgotten", [])))
                self.seen = int(state.get("seen", 0))
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
                raise CompanionError(
                    f"{self._state_path} cannot be read: {error}. Delete it, and name the wearer with --person."
                ) from error

    def save_state(self) -> None:
        state = {"version": VERSION, "wearer": self.wearer, "trained_on": self.trained_on}
        state |= {name: value for name, value in (("forgotten", self.forgotten), ("seen", self.seen)) if value}
        write_atomically(self._state_path, json.dumps(state, indent=2).encode())

    def name_wearer(self, wearer: str) -> None:
        if wearer != self.wearer:
            self.wearer = wearer
            self.save_state()

    def wearer_folder(self, wearer: str) -> Path:
        own = self.folder / folder_name(wearer)
        return own if own.is_dir() else next(iter(self.folders_of(wearer)), own)

    def folders_of(self, wearer: str) -> list[Path]:
        """Ana and ana are one wearer, whom release 0.1.0 may have given a folder for each spelling."""
        return sorted(path for path in self.folder.glob("*/") if is_folder_of(wearer, path))

    def spelling_of(self, person: str) -> str:
        """As in their earlier recordings, which must not pass for another person's."""
        filed = self.wearer_folder(person).name
        return filed if filed.casefold() == person.casefold() else person

    def has_recordings(self) -> bool:
        """Of the present wearer."""
        return any(path.name != DIARY_TABLE for path in self.wearer_folder(self.wearer).rglob("*.csv"))

    def fingerprint(self) -> int:
        """Of what the present wearer's training goes by, without the time that reading it takes."""
        own, others = self.wearer_folder(self.wearer), {"originals", "models", DIARY_TABLE}
        paths = sorted(path for path in own.rglob("*.*") if others.isdisjoint(path.relative_to(own).parts))
        files = [(path.name, (found := path.lstat()).st_size, found.st_mtime_ns) for path in paths]
        return zlib.crc32(json.dumps([self.wearer, files]).encode())

    def partial_path(self, name: str) -> Path:
        """Where an interrupted download waits."""
        return self.folder / "originals" / f".{file_name(name)}.partial"

    def holds(self, data: bytes) -> bool:
        """Whether a verified copy is here. Files go by their content, so one that is fetched twice is filed once."""
        name = _original_name(data)
        copies = [*self.folder.glob(f"*/originals/{name}"), *self.folder.glob(f"originals/{name}")]
        return any(path.read_bytes() == data for path in copies)

    def file(self, data: bytes, recording: Recording, kind: str, stem: str) -> Path | None:
        """The original is written last, so that it stands for the rest. None if there was no motion to file."""
        from companion.recordings import labels, store

        if self.seen:  # a journal of long reads leaves only its original
            self.seen = 0
            self.save_state()
        path, original = None, self.wearer_folder(recording.person) / "originals" / _original_name(data)
        if len(recording.accel_mg):
            folder, tail = self.wearer_folder(recording.person) / kind, _tail(original)
            path = next(
                folder.glob(f"*{tail}"), folder / f"{_stem(recording, stem)}{tail}"
            )  # an interrupted try's name
            store.write_recording(recording, path, force=True)
            flush_to_disk(path, labels.labels_path(path))
        self.keep_original(data, recording.person)
        return path

    def keep_original(self, data: bytes, person: str) -> None:
        """Once this returns, the watch's own copy can go."""
        original = self.wearer_folder(person) / "originals" / _original_name(data)
        write_atomically(original, data)
        flush_to_disk(original)
        if not self.holds(data):
            raise CompanionError(f"{original} does not read back as written. Check the disk.")

    def sort_originals(self) -> list[Path]:
        """Release 0.1.0 kept everyone's originals together. Moves each to its wearer; returns those of nobody known."""
        unclaimed = []
        for original in sorted(self.folder.glob("originals/*.bin")):
            filed = next(self.folder.glob(f"*/*/*{_tail(original)}"), None)
            folder = filed.parents[1] if filed else self.folder_named_in(original)
            if folder and folder.is_dir():  # one that was deleted must not come back
                (folder / "originals").mkdir(exist_ok=True)
                original.replace(folder / "originals" / original.name)
            else:
                unclaimed.append(original)
        return unclaimed

    def folder_named_in(self, original: Path) -> Path | None:
        """That of the person whom a log names. A journal names nobody."""
        with suppress(ValueError, KeyError, TypeError):
            for kind, _, line, _ in log_file.unpack(original.read_bytes())[0]:
                if kind == log_file.SEQUENCE and (person := json.loads(line)["person"]):
                    return self.wearer_folder(person)
        return None


def folder_name(wearer: str) -> str:
    name = file_name(wearer or "unnamed")
    return f"_{name}" if name.lower() in ("originals", _STATE) else name


def is_folder_of(wearer: str, folder: Path) -> bool:
    return file_name(folder.name).casefold() == folder_name(wearer).casefold()


def sync_folder_of(wearers_file: Path) -> Path | None:
    """That which was given to `sync`, for a file in a wearer's folder."""
    folders = wearers_file.parents if len(wearers_file.parents) > 2 else wearers_file.resolve().parents
    return folders[2] if len(folders) > 2 and WATCH_ID.fullmatch(folders[1].name) else None


def command_on(name: str, folder: Path | None) -> str:
    """`sync` or `diary`, to paste. Without its folder, `sync` would start another."""
    return shlex.join(["companion", name, *([] if folder in (None, Path("synced")) else [str(folder)])])


def _stem(recording: Recording, stem: str) -> str:
    """When it began, by the watch's clock. The date in `stem` is only that of a plan or of a sync."""
    began = next(filter(None, [recording.start, *(shown for _, shown in recording.clock_changes)]), None)
    return f"{began:%Y%m%d-%H%M%S}" if began else re.sub(r"^(\d{8}-\d{6}-)?", "unknown-time-", file_name(stem))


def _original_name(data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:24]}.bin"


def _tail(original: Path) -> str:
    """How the name of an original's recording ends."""
    return f"-{original.stem[:8]}.csv"


def flush_to_disk(*paths: Path) -> None:
    for path in paths:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
