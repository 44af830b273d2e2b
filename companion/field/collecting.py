"""Fetches a watch's logs and journal. The watch loses a file only once a verified copy is on disk."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from companion.field.archive import Archive
from companion.field.plan import act
from companion.files import write_atomically
from companion.link import RemoteWatch
from companion.recordings.recording import Recording


@dataclass(frozen=True)
class Fetched:
    kind: str  # logs or journal
    path: Path
    recording: Recording


def collect(
    watch: RemoteWatch, archive: Archive, person: str = "", on_fetch: Callable[[str, int], object] | None = None
) -> Iterator[Fetched]:
    """Logs name their wearer. The journal is `person`'s, or else that of whoever was last named."""

    def remember(wearer: str) -> None:
        if wearer != archive.wearer:
            archive.wearer = wearer
            archive.save_state()

    def from_log(data: bytes, name: str) -> Recording:
        from companion.field.logs import read_log

        log = read_log(data, name)
        if log.damaged_bytes:
            warnings.warn(f"{name} has {log.damaged_bytes} damaged bytes, which leave a gap.", stacklevel=2)
        if log.ending in ("", "Flash full"):
            why = "the watch's flash was full" if log.ending else "the watch lost power or was reset"
            warnings.warn(f"{name} ends early: {why}.", stacklevel=2)
        remember(person or log.recording.person or archive.wearer)
        return replace(log.recording, person=log.recording.person or archive.wearer)

    def from_journal(data: bytes, name: str) -> Recording:
        from companion.field.journal import read_journal

        dataset = "simulated" if watch.virtual else ""
        return replace(read_journal(data, name), person=archive.wearer, wrist=wrist, dataset=dataset)

    def fetch(name: str, size_bytes: int, stem: str, read: Callable[[bytes, str], Recording]) -> Iterator[Fetched]:
        kind = name.partition("/")[0]
        if on_fetch:
            on_fetch(name, size_bytes)
        data = _download(watch, name, archive.partial_path(name))
        if data and not archive.holds(data):
            with watch.kept_listening():
                try:
                    recording = read(data, name)
                except ValueError as error:
                    warnings.warn(f"{name} stays on the watch: {error}. Upgrade wristwake.", stacklevel=2)
                    return
                path = archive.file(data, recording, kind, stem)
            if path:
                yield Fetched(kind, path, recording)
        watch.delete_file(name, len(data))

    remember(person or archive.wearer)
    wrist = watch.settings()["wrist"]
    # Listed first: a log that starts in between is then neither listed nor mistaken for finished.
    sizes = watch.list_files("logs")
    for name in sorted(sizes.keys() - {act(watch)["open_log"]}):
        if not name.endswith("/"):
            yield from fetch(f"logs/{name}", sizes[name], name.removesuffix(".wwl"), from_log)
    # Sealing makes the open file the old one, once there is no other.
    for _ in range(2):
        act(watch, "seal journal")
        if "old" not in (sizes := watch.list_files("journal")):
            break
        yield from fetch("journal/old", sizes["old"], f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}", from_journal)


def _download(watch: RemoteWatch, name: str, partial: Path) -> bytes:
    held = bytearray(partial.read_bytes() if partial.exists() else b"")
    try:
        data = watch.download(name, held)
    except BaseException:
        if held:
            write_atomically(partial, bytes(held))
        raise
    partial.unlink(missing_ok=True)
    return data
