"""Fetching a MicroPython image, and checking that a file is one."""

import struct
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from companion.errors import CompanionError
from companion.files import cache_folder, write_atomically

MICROPYTHON_VERSION = (1, 29, 0)
DOWNLOADS_URL = "https://micropython.org/resources/firmware"

_RELEASE_DATE = "20260824"
_MAX_IMAGE_BYTES = 16 << 20
_PARTITION_TABLE_AT = 0x8000
_APPLICATION_AT = 0x10000


@dataclass(frozen=True)
class Image:
    name: str
    chip: str
    flash_offset: int
    content: bytes


def dotted(version: Sequence[int]) -> str:
    return ".".join(map(str, version))


def generic_build(chip: str) -> str:
    return "ESP32_GENERIC" + chip.removeprefix("ESP32").replace("-", "_")


def fetch_image(build: str) -> Image:
    """From the cache, or else from micropython.org."""
    name = f"{build}-{_RELEASE_DATE}-v{dotted(MICROPYTHON_VERSION)}.bin"
    cached = cache_folder("firmware") / name
    if not cached.exists():
        url = f"{DOWNLOADS_URL}/{name}"
        try:
            with urllib.request.urlopen(url, timeout=30) as response:
                content = response.read(_MAX_IMAGE_BYTES)
        except (OSError, HTTPException) as error:
            raise CompanionError(f"Cannot download {url}: {error}. Fetch it yourself and give --firmware.") from error
        write_atomically(cached, _check_image(name, content).content)
    return read_image(cached)


def read_image(path: Path) -> Image:
    if path.stat().st_size > _MAX_IMAGE_BYTES:
        raise CompanionError(f"{path} is over {_MAX_IMAGE_BYTES >> 20} MB, more than any watch holds. Check the path.")
    return _check_image(str(path), path.read_bytes())


# esptool's own check comes after the flash is erased, and lets a cut-off file through.
def _check_image(name: str, content: bytes) -> Image:
    from esptool import FatalError
    from esptool.bin_image import LoadFirmwareImage
    from esptool.targets import ROM_LIST

    advice = "Use the whole .bin file from micropython.org/download."
    chip_id = int.from_bytes(content[12:14], "little")
    rom = next((rom for rom in ROM_LIST if getattr(rom, "IMAGE_CHIP_ID", None) == chip_id), None)
    if rom is None or not content.startswith(b"\xe9"):
        raise CompanionError(f"{name} is not an ESP32 firmware image. {advice}")
    offset = rom.BOOTLOADER_FLASH_OFFSET
    if not content.startswith(b"\xaa\x50", _PARTITION_TABLE_AT - offset):
        raise CompanionError(f"{name} lacks a bootloader and partition table, as an .app-bin does. {advice}")
    try:
        application = LoadFirmwareImage(rom.CHIP_NAME, content[_APPLICATION_AT - offset :])
        intact = application.calculate_checksum() == application.checksum and (
            not application.append_digest or application.stored_digest == application.calc_digest
        )
    except (FatalError, struct.error, RuntimeError, TypeError, ValueError):
        intact = False
    if not intact:
        raise CompanionError(f"{name} is cut short or damaged. {advice}")
    return Image(name, rom.CHIP_NAME, offset, content)
