"""Where the companion keeps things, and writing without losing what was there."""

import errno
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from companion.errors import CompanionError

_NO_ROOM: dict[int | None, str] = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your share of the disk is full",
    errno.EFBIG: "the file is too large for the disk",
}
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # Windows devices


def cache_folder(name: str) -> Path:
    """A folder for things that can be fetched or derived again."""
    folder = user_cache_path("wristwake") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def file_name(text: str) -> str:
    """One name that every system accepts, and that cannot climb out of its folder or pass for an option."""
    name = re.sub(r"[^\w .()+-]+", "_", unicodedata.normalize("NFC", text)).strip(" .-")[:60] or "_"
    return f"_{name}" if _RESERVED.match(name) else name


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise CompanionError(f"{path} is a folder. Give the name of a file in it.")
    if blocking := next((folder for folder in path.parents if folder.is_file()), None):
        raise CompanionError(f"{blocking} is a file, so it cannot hold {path.name}. Name a folder.")


def refuse_overwrite(path: Path, force: bool) -> None:
    """Call this before long work whose result goes to `path`."""
    check_writable(path)
    if path.exists() and not force:
        raise CompanionError(f"{path} already exists. Choose another name, or add --force to replace it.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file when there is no room for it, which the system's own error does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise CompanionError(
            f"{path} cannot be written: {_NO_ROOM[error.errno]}. Free some space, or write to another disk."
        ) from None


def write_atomically(path: Path, content: bytes | Iterator[bytes]) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.writelines(content if isinstance(content, Iterator) else [content])
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
