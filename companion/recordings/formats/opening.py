"""Opens users' files, compressed or not."""

import gzip
import lzma
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from companion.errors import CompanionError

COMPRESSED: dict[str, Any] = {".xz": lzma.open, ".gz": gzip.open}
MAX_TOML_CHARACTERS = 1_000_000


@contextmanager
def opened(path: Path, mode: str = "rt") -> Iterator[IO[Any]]:
    try:
        with COMPRESSED.get(path.suffix.lower(), open)(
            path, mode, encoding="utf-8-sig" if "t" in mode else None
        ) as file:
            yield file
    except FileNotFoundError:
        raise CompanionError(f"{path} does not exist. Check the path.") from None
    except UnicodeDecodeError:
        if path.suffix.lower() == ".wwm":
            raise CompanionError(f"{path} is a model, not data. Give it after --model or --against.") from None
        raise CompanionError(f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").') from None
    except (EOFError, lzma.LZMAError, gzip.BadGzipFile, zlib.error) as error:
        raise CompanionError(f"{path} cannot be unpacked ({error}). Copy or download it again.") from None


def read_bytes(path: Path) -> bytes:
    with opened(path, "rb") as file:
        return file.read()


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
