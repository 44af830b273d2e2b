import http.server
import threading
from contextlib import suppress
from functools import partial

import pytest

from companion.boards import board_names, find_board
from companion.errors import CompanionError
from companion.link import connect
from companion.link.setup import firmware
from companion.link.setup.flash import write_firmware
from companion.link.setup.library import build_library
from companion.virtual.hardware.wiring import BOARDS
from rigs.line import glance_model
from tests.link.rom_loader import RomLoader, firmware_image

S3_FILE = "ESP32_GENERIC_S3-SPIRAM_OCT-20260824-v1.29.0.bin"


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    """A folder that stands in for micropython.org."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.setattr(firmware, "cache_folder", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    ) as site:
        monkeypatch.setattr(firmware, "DOWNLOADS_URL", f"http://127.0.0.1:{site.server_port}")
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield folder
        site.shutdown()


def test_flash_saves_the_watchs_files_and_install_restores_them(virtual_watch, companion, downloads):
    (downloads / S3_FILE).write_bytes(image := firmware_image("esp32s3"))
    own = {
        "/wristwake-data/logs/1": bytes(range(256)) * 30,
        "/my app.py": b"pass",
        "/lib/wristwake/boards/mine.py": b"",
    }
    before = virtual_watch(speed=0, files=own, settings={"sensitivity": 70})
    with connect(before.port) as watch:
        watch.upload(glance_model(4))
    with RomLoader("esp32s3", before.port) as chip:
        code, out, err = companion("flash", "--port", chip.port, "--backup", "saved", answers="y\n")
    assert code == 0 and 'companion install --board t-watch-s3 --restore "saved"' in out, err
    assert chip.erased and chip.flash == image.ljust(len(chip.flash), b"\xff")

    after = virtual_watch(installed=False, speed=0, files=build_library("x64"))
    assert companion("install", "--port", after.port, "--restore", "saved")[0] == 0
    assert {path: after.read_file(path) for path in own} == own
    with connect(after.port) as watch:
        assert watch.settings()["sensitivity"] == 70
        assert glance_model(4).tables.items() <= watch.read_model().tables.items()
        watch.upload(glance_model(5))
    code, _, err = companion("install", "--port", after.port, "--restore", "saved")
    assert code == 1 and "model-2.wwm" in err and "Nothing was restored" in err


def test_a_new_board_gets_the_image_at_its_chips_offset(companion, downloads, monkeypatch):
    monkeypatch.setattr("companion.link.setup.repl.PATIENCE_S", 0.1)
    (downloads / "ESP32_GENERIC-20260824-v1.29.0.bin").write_bytes(image := firmware_image("esp32"))
    with RomLoader("esp32") as chip:
        code, _, err = companion("flash", "--port", chip.port, answers="generic\ny\n")
    assert code == 0 and "no file could be saved" in err
    assert chip.flash.startswith(b"\xff" * 0x1000 + image)


@pytest.mark.parametrize(
    ("usb", "entered_by", "image"),
    [
        ((0x303A, 0x1001), "BOOT", "esp32s3"),
        ((0x303A, 0x1001), "BOOT", "esp32"),
        ((0x303A, 0x1001), "machine.bootloader", "esp32s3"),
        ((0x1A86, 0x55D3), "BOOT", "esp32s3"),
    ],
)
def test_the_chip_leaves_its_loader_whether_or_not_it_was_written(monkeypatch, usb, entered_by, image):
    with RomLoader("esp32s3", native_usb=usb[0] == 0x303A, entered_by=entered_by) as chip:
        # A socket has neither a USB identity nor an RTS line.
        monkeypatch.setattr("esptool.loader.ESPLoader.get_usb_vid_pid", lambda _: usb)
        monkeypatch.setattr("esptool.loader.HardReset", lambda *_, **__: chip.pulse_rts)
        with suppress(CompanionError):
            write_firmware(chip.port, None, firmware._check_image("image.bin", firmware_image(image)))
    assert chip.erased == (image == "esp32s3") and not chip.in_loader


@pytest.mark.parametrize(
    ("image", "words", "reason"),
    [
        (firmware_image("esp32s3"), [], "Nothing was erased. Add --yes"),
        (firmware_image("esp32"), ["--yes"], "is for the ESP32, and the board on socket"),
        (firmware_image("esp32"), ["--yes", "--board", "t-watch-s3"], "is for the ESP32, and the t-watch-s3"),
        (firmware_image("esp32s3")[:-100], ["--yes"], "cut short"),
        (firmware_image("esp32s3")[:-100] + bytes(100), ["--yes"], "damaged"),
        (firmware_image("esp32s3")[0x10000:], ["--yes"], "lacks a bootloader"),
        (b"<html>", ["--yes"], "not an ESP32 firmware image"),
        (None, ["--yes", "--board", "t-watch-s3"], "Fetch it yourself and give --firmware"),
    ],
    ids=["unasked", "chip", "board", "truncated", "damaged", "application", "page", "download"],
)
def test_nothing_is_erased_unless_all_is_well(virtual_watch, companion, tmp_path, image, words, reason):
    if image:
        (tmp_path / "image.bin").write_bytes(image)
        words = [*words, "--firmware", "image.bin"]
    with RomLoader("esp32s3", virtual_watch(installed=False, speed=0).port) as chip:
        code, _, err = companion("flash", "--port", chip.port, *words)
    assert code == 1 and reason in err
    assert not chip.erased and set(chip.flash) == {0x55}


@pytest.mark.parametrize("name", board_names()[:-1])
def test_a_board_takes_the_build_that_its_fake_runs(name):
    board = find_board(name)
    assert board.firmware == BOARDS[name].build and board.chip.replace("-", "") == BOARDS[name].machine.split()[-1]
