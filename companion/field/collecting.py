"""Fetches a watch's logs, journal and diary. The watch loses a file only once a verified copy is on disk."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from companion.field.archive import Archive
from companion.field.diary.fetching import Filed, collect_diary
from companion.field.learnt import has_learnt, take_off_learnt
from companion.field.wearers import Wearers, turn_of
from companion.files import write_atomically
from companion.link import Refused, RemoteWatch
from companion.recordings.recording import Recording
from shared_spec.journal_file import FILE_BYTES


@dataclass(frozen=True)
class Fetched:
    kind: str  # logs or journal
    path: Path
    recording: Recording


def collect(
    watch: RemoteWatch,
    archive: Archive,
    person: str = "",
    on_fetch: Callable[[str, int], object] | None = None,
    on_diary: Callable[[Filed], object] | None = None,
) -> Iterator[Fetched]:
    """Each file goes to whoever wore the watch when it was made. `person` wore it where the watch does not know."""
    wearers, fetcher = Wearers.read(watch), _Fetcher(watch, archive, on_fetch)
    person = wearers.spelling_of(archive.spelling_of(person))
    owner = wearers.person if wearers.handed_to else person or wearers.person or archive.wearer
    if person and person != owner:
        warnings.warn(f"The watch was handed to {owner or 'someone'}, so the journal since is theirs.", stacklevel=2)
    # Someone wore it before anyone was named. That was not whoever then took it over.
    unnamed = archive.wearer or (person if person != wearers.person else "")
    earlier = [turn.person or unnamed for turn in wearers.earlier]
    log_owners = {name: each for each, turn in zip(earlier, wearers.earlier, strict=True) for name in turn.logs}

    last_named = owner
    # Listed first: a log that starts in between is then neither listed nor mistaken for finished.
    sizes, state = watch.list_files("logs"), watch.act()
    for name in sorted(sizes.keys() - {state["open_log"]}):
        if not name.endswith("/"):
            for fetched in fetcher.log(name, sizes[name], log_owners.get(name, last_named)):
                if not wearers.handed_to and name not in log_owners:
                    last_named = person or fetched.recording.person
                yield fetched

    handed = watch.list_files("handed")
    for name in sorted(handed, key=lambda name: (turn_of(name), name.endswith("new"))):
        its_owner = earlier[turn_of(name)] if turn_of(name) < len(earlier) else ""
        yield from fetcher.journal_file(f"handed/{name}", handed[name], its_owner)
    # Sealing makes the open file the old one, once there is no other.
    for _ in range(2):
        watch.act("seal journal")
        sizes = watch.list_files("journal")
        for name in sorted(sizes.keys() & {"lost", "old"}):
            yield from fetcher.journal_file(f"journal/{name}", sizes[name], owner)
        if "old" not in sizes:
            break

    diary_left = collect_diary(watch, archive, owner, earlier, fetcher.download, on_diary)

    archive.name_wearer(person or last_named)
    still_theirs = wearers.handed_to and bool(state["next"])  # their plan goes on
    unfetched = state["open_log"] in log_owners or (handed and watch.list_files("handed")) or diary_left
    left = wearers.earlier if unfetched else []
    if (now := Wearers(owner if still_theirs else archive.wearer, still_theirs, left)) != wearers:
        try:
            if now.person != wearers.person and (wearers.person or has_learnt(watch)):
                take_off_learnt(watch)
            now.save(watch)
        except Refused as error:
            warnings.warn(f"The watch could not note who wears it: {error.reason}.", stacklevel=2)


@dataclass(frozen=True)
class _Fetcher:
    watch: RemoteWatch
    archive: Archive
    on_fetch: Callable[[str, int], object] | None

    def log(self, name: str, size_bytes: int, owner: str) -> Iterator[Fetched]:
        """A log that names its wearer is theirs."""

        def read(data: bytes, name: str) -> Recording:
            from companion.field.logs import read_log

            log = read_log(data, name)
            if log.damaged_bytes:
                warnings.warn(f"{name} has {log.damaged_bytes} damaged bytes, which leave a gap.", stacklevel=2)
            if log.ending in ("", "Flash full"):
                why = "the watch's flash was full" if log.ending else "the watch lost power or was reset"
                warnings.warn(f"{name} ends early: {why}.", stacklevel=2)
            return replace(log.recording, person=log.recording.person or owner)

        yield from self._fetch(f"logs/{name}", size_bytes, "logs", name.removesuffix(".wwl"), read)

    def journal_file(self, name: str, size_bytes: int, owner: str) -> Iterator[Fetched]:
        if name.endswith("lost"):
            counts = self.watch.download(name)
            warnings.warn(
                f"The journal was full, and dropped its {sum(counts)} oldest moments. Sync more often.", stacklevel=2
            )
            self.watch.delete_file(name, len(counts))
            return
        wrist, dataset = self.watch.settings()["wrist"], "simulated" if self.watch.virtual else ""

        def read(data: bytes, name: str) -> Recording:
            from companion.field.journal import read_journal

            if len(data) >= FILE_BYTES // 2:
                warnings.warn(
                    f"Once half full, {name} kept only presses and dropped any false wakes.",
                    stacklevel=2,
                )
            return replace(
                read_journal(data, name), person=owner, wrist=wrist, dataset=dataset, watch=self.watch.info.id
            )

        yield from self._fetch(name, size_bytes, "journal", f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}", read)

    def download(self, name: str, size_bytes: int) -> bytes:
        if self.on_fetch and size_bytes:
            self.on_fetch(name, size_bytes)
        return _download(self.watch, name, self.archive.partial_path(name))

    def _fetch(
        self, name: str, size_bytes: int, kind: str, stem: str, read: Callable[[bytes, str], Recording]
    ) -> Iterator[Fetched]:
        data = self.download(name, size_bytes)
        if data and not self.archive.holds(data):
            with self.watch.kept_listening():
                try:
                    recording = read(data, name)
                except ValueError as error:
                    warnings.warn(f"{name} stays on the watch: {error}. Upgrade wristwake.", stacklevel=2)
                    return
                path = self.archive.file(data, recording, kind, stem)
            if path:
                yield Fetched(kind, path, recording)
        self.watch.delete_file(name, len(data))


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
