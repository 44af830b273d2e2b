"""Opens users' files, compressed or not. A path may lead into a container, as in export.zip/testing/look.json."""

import codecs
import gzip
import io
import json
import lzma
import re
import tempfile
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from companion.errors import CompanionError
from companion.recordings.formats.containers import OPENERS, Contents, check_unpacked_size

COMPRESSED: dict[str, Any] = {".xz": lzma.open, ".gz": gzip.open}
MAX_TOML_CHARACTERS = 1_000_000

_CONTAINER = re.compile(rf"(?is).+({'|'.join(map(re.escape, OPENERS))})({'|'.join(map(re.escape, COMPRESSED))})?")
_PIECE_BYTES = 1 << 20
_IN_MEMORY_BYTES = 1 << 24
_DAMAGE = (EOFError, lzma.LZMAError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, NotImplementedError)


def _as_excel_wrote(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("cp1252", _as_excel_wrote)


@contextmanager
def opened(path: Path, mode: str = "rt", whole: bool = False) -> Iterator[IO[Any]]:
    """Text is UTF-8, UTF-16 or Windows-1252. Give `whole` to read it all: its size is then checked first."""
    with _damage_named(path), ExitStack() as stack:
        file = stored = stack.enter_context(_stored(path))
        if unpack := COMPRESSED.get(path.suffix.lower()):
            file = packed = stack.enter_context(unpack(stored))
            if whole:
                file = stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES))
                while file.write(packed.read(_PIECE_BYTES)):
                    check_unpacked_size(path, file.tell(), stored.tell())
                file.seek(0)
        if "t" in mode:
            encoding = json.detect_encoding(file.read(4))
            file.seek(0)
            yield io.TextIOWrapper(file, encoding, "cp1252")
        else:
            yield file


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise CompanionError(f"{path} does not exist. Check the path.") from None
    except _DAMAGE as error:
        raise CompanionError(f"{path} cannot be unpacked ({error}). Copy or download it again.") from None


def _stored(path: Path) -> IO[bytes]:
    container = None if path.exists() else _container_of(path)
    member = container and _contents(container).get(path.relative_to(container).as_posix())
    return member() if member else path.open("rb")


def read_bytes(path: Path) -> bytes:
    with opened(path, "rb", whole=True) as file:
        return file.read()


def is_container(path: Path) -> bool:
    return _CONTAINER.fullmatch(path.name) is not None and not path.is_dir()


def members(container: Path) -> list[Path]:
    return [container / name for name in _contents(container)]


def beside(path: Path) -> list[Path]:
    container = None if path.exists() else _container_of(path)
    return sorted(
        each for each in (members(container) if container else path.parent.iterdir()) if each.parent == path.parent
    )


def exists(path: Path) -> bool:
    if path.exists() or not (container := _container_of(path)):
        return path.is_file()
    return path.relative_to(container).as_posix() in _contents(container)


def on_disk(path: Path) -> Path:
    """The file itself, or the outermost container that holds it."""
    return next((each for each in path.parents if each.is_file()), path)


def _container_of(path: Path) -> Path | None:
    return next((parent for parent in path.parents if is_container(parent) and exists(parent)), None)


def _contents(container: Path) -> Contents:
    with _damage_named(container):
        stat = on_disk(container).stat()
        return _contents_as_of(container, (stat.st_ino, stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=3)  # a zip, and the workbook or JSON in it
def _contents_as_of(container: Path, _version: tuple[int, ...]) -> Contents:
    return OPENERS[plain_name(container).suffix.lower()](container, read_bytes(container))


def read_toml(path: Path, advice: str) -> dict[str, Any]:
    """`advice` ends the message if the file is not TOML."""
    with opened(path) as file:
        text = file.read(MAX_TOML_CHARACTERS + 1)
    if len(text) > MAX_TOML_CHARACTERS:
        raise CompanionError(f"{path} is over the limit of {MAX_TOML_CHARACTERS:,} characters. {advice}")
    if not text.strip():
        raise CompanionError(f"{path} is empty. {advice}")
    try:
        return tomllib.loads(text.replace("\xa0", " "))
    except (ValueError, RecursionError) as error:
        raise CompanionError(f"{path} is not valid TOML: {error}. {advice}") from None


def plain_name(path: Path) -> Path:
    """The file's name without any compression suffix."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name)
