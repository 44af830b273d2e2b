"""Removes one person from a sync folder."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from companion.errors import CompanionError
from companion.field.archive import Archive


@dataclass(frozen=True)
class Traces:
    """All that a sync folder holds, or may hold, of a person."""

    person: str
    archives: list[Archive]
    folders: list[Path]
    unclaimed: list[Path]  # originals and unfinished downloads that may be anyone's

    def question(self) -> str:
        files = sum(path.is_file() for folder in self.folders for path in folder.rglob("*"))
        listed = [f"{files} files in {', '.join(map(str, self.folders))}"] * bool(self.folders)
        listed += [f"{len(self.unclaimed)} originals that belong to no recording"] * bool(self.unclaimed)
        return f"Delete {', and '.join(listed) or 'the name'}? This cannot be undone."

    def remove(self) -> None:
        for path in self.unclaimed:
            path.unlink()
        for folder in self.folders:
            shutil.rmtree(folder)
        for archive in self.archives:
            if _is_named(archive, self.person):
                own = archive.wearer_folder(self.person)
                archive.trained_on = {
                    key: amount for key, amount in archive.trained_on.items() if _folder_of(archive, key) != own
                }
                archive.wearer = "" if archive.wearer_folder(archive.wearer) == own else archive.wearer
                archive.save_state()


def find_traces(folder: Path, person: str) -> Traces:
    archives = [Archive(folder, path.name) for path in sorted(folder.glob("*")) if _is_a_watchs(path)]
    unclaimed = {archive: archive.sort_originals() for archive in archives}
    # Where their folder was deleted by hand, only originals that nothing claims can be left.
    worn = [each for each in archives if each.wearer_folder(person).is_dir() or _is_named(each, person)]
    leftovers = [path for each in worn or archives for path in unclaimed[each]]
    if not (worn or leftovers):
        names = sorted({path.name for each in archives for path in each.folder.glob("*/")} - {"originals"})
        raise CompanionError(f"{folder} holds nothing of {person!r}. Its wearers are: {', '.join(names) or 'none'}.")
    leftovers += [path for each in worn for path in each.folder.glob("originals/.*.partial")]
    folders = [own for each in worn if (own := each.wearer_folder(person)).is_dir()]
    return Traces(person, worn, folders, leftovers)


def _is_named(archive: Archive, person: str) -> bool:
    named = [_folder_of(archive, key) for key in archive.trained_on]
    return archive.wearer_folder(person) in named + [archive.wearer_folder(archive.wearer)] * bool(archive.wearer)


def _folder_of(archive: Archive, key: str) -> Path:
    return archive.wearer_folder(key.rpartition("/")[0])


def _is_a_watchs(folder: Path) -> bool:
    return (folder / "sync.json").is_file() or any(folder.glob("originals/")) or any(folder.glob("*/originals/"))
