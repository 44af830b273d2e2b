"""A whole visit to a watch, once or again and again."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from time import sleep
from typing import Any

from companion.errors import CompanionError
from companion.field.archive import Archive, command_on
from companion.field.collecting import Fetched, collect
from companion.field.diary.fetching import Filed
from companion.field.forgetting import finish_forgetting
from companion.field.learnt import welcome_back
from companion.field.wearers import Wearers
from companion.link import LinkLost, RemoteWatch
from companion.recordings.labels import WRONG_WAKE
from companion.wording import counted

_RETRY_S = 1.0  # shorter than a periodic window
_SLOW_BYTES = 2000

Say = Callable[[str], None]


def sync_once(
    watch: RemoteWatch,
    folder: Path,
    person: str,
    train: bool,
    say: Say,
    tell: Say,
    confirm: Callable[[str], bool] = lambda _: False,
) -> dict[str, Any]:
    """Returns the line of `sync --json`. Results go to `say` as they come, and progress to `tell`."""
    archive = Archive(folder, watch.info.id)
    archive.sort_originals()
    finish_forgetting(watch, archive, person, confirm)
    files: list[dict[str, Any]] = []
    diaries: list[dict[str, Any]] = []

    def on_fetch(name: str, size_bytes: int) -> None:
        if size_bytes >= _SLOW_BYTES:
            tell(f"Fetching {name}, {size_bytes / 1000:.0f} kB.")

    def on_diary(filed: Filed) -> None:
        draw = command_on("diary", folder)
        diaries.append({"file": str(filed.path), "minutes": filed.minutes})
        say(f"Added {counted(filed.minutes, 'minute')} to {filed.path}. `{draw}` draws it.")

    for fetched in collect(watch, archive, person, on_fetch, on_diary):
        files.append(_describe(fetched))
        say(_in_words(files[-1]))
    lessons, wearers = [], Wearers.read(watch)
    train = train and not (wearers.handed_to and wearers.person != archive.wearer)  # someone else's plan goes on
    if train:
        welcome_back(watch, archive)
    # A journal of nothing but long reads is filed with no recording.
    has_data = archive.has_recordings() or any(archive.wearer_folder(archive.wearer).glob("originals/*.bin"))
    if train and has_data and archive.seen != (fingerprint := archive.fingerprint()):
        with watch.kept_listening():
            from companion.field.learning import improve  # slow, and a new watch has nothing to learn from

        for lesson in improve(watch, archive):
            lessons.append(asdict(lesson))
            say(f"{'Uploaded a new' if lesson.uploaded else 'Kept the'} {lesson.part} model. {lesson.outcome}")
        archive.seen = fingerprint
        archive.save_state()
    return {"watch": watch.info.id, "wearer": archive.wearer, "files": files, "models": lessons, "diaries": diaries}


def _describe(fetched: Fetched) -> dict[str, Any]:
    recording = fetched.recording
    return {
        "file": str(fetched.path),
        "kind": fetched.kind,
        "recorded_s": recording.recorded_s,
        "looks": len(recording.looks),
        "wrong_wakes": sum(span.name == WRONG_WAKE for span in recording.scenarios),
        "gestures": len(recording.gestures),
    }


def _in_words(file: dict[str, Any]) -> str:
    looks = counted(file["looks"], "inferred look" if file["kind"] == "journal" else "look")
    others = [counted(file[key], key[:-1].replace("_", " ")) for key in ("wrong_wakes", "gestures") if file[key]]
    return f"Saved {file['file']}: {file['recorded_s']:.0f} s, {', '.join([looks, *others])}."


def keep_visiting(
    open_watch: Callable[[], AbstractContextManager[RemoteWatch]],
    visit: Callable[[RemoteWatch], None],
    every_s: float,
    tell: Say,
) -> None:
    """Never returns, and waits for a watch that is away."""
    last_trouble, has_worked = "", False
    while True:
        try:
            with open_watch() as watch, warnings.catch_warnings():  # or a loss that recurs is told only once
                visit(watch)
            last_trouble, has_worked, wait_s = "", True, every_s
        except CompanionError as error:
            # Until it has worked once, anything but absence is likelier a mistake than an outage.
            absent = isinstance(error, LinkLost)
            if not (absent or has_worked):
                raise
            if str(error) != last_trouble:
                tell(f"{datetime.now():%H:%M} {'Waiting for the watch.' if absent else 'Skipped.'} {error}")
            last_trouble, wait_s = str(error), _RETRY_S if absent else every_s
        sleep(wait_s)
