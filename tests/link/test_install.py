import json
import os
import subprocess
import sys
import zipfile
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.wheel import WheelBuilder
from mpremote.transport import TransportError

from companion.errors import CompanionError
from companion.link import connect
from companion.link.package import main_file, released
from companion.link.setup.library import build_library
from companion.virtual.hardware import wiring
from companion.virtual.wearer import Wearer
from rigs.line import glance_model
from shared_spec import startup

ROOT = Path(__file__).parents[2]
OWN_MAIN = b"print('mine')\n"
FIRST_MAIN = b'''"""Wristwake's own main.py. Replace it with yours to add a face or callbacks."""

from wristwake.boards import open_board

board = open_board()  # before the slow imports: some boards switch off unless they are told to stay on

from wristwake.watch import Watch  # noqa: E402

watch = Watch(board)
watch.run()
'''


def catches_a_look(virtual):
    wearer = Wearer(1)
    virtual.play(wearer.activity("standing", 15))
    samples, look = wearer.look("standing", 2)
    in_view_s = virtual.play(np.concatenate([samples, wearer.activity("standing", 1)])) + look.in_view_s
    return any(abs(on_s - in_view_s) <= 1 for on_s, _ in virtual.screen_log())


@pytest.fixture(scope="module")
def most_of_the_library():
    """Leaves an install only the kernels' folder and main.py to copy, which saves most of its time."""
    return {path: content for path, content in build_library("x64").items() if "/kernels/" not in path}


@pytest.mark.parametrize("board", [name for name in wiring.BOARDS if name != "generic"])
def test_a_blank_board_is_installed_and_catches_a_look(board, virtual_watch, companion, most_of_the_library):
    virtual = virtual_watch(board, installed=False, speed=0, files={} if board == "t-watch-s3" else most_of_the_library)
    code, out, err = companion("install", "--port", virtual.port, answers=f"{board}\n")
    assert "keeps a journal" in out and "journal=off" in out, err
    assert code == 0 and f" on {board}." in out, err
    assert ("Which board" in err) == (board in ("t-watch-2020-v1", "t-watch-2020-v3"))
    assert "companion doctor --full" in out
    assert ("companion calibrate" in out) == (not wiring.BOARDS[board].axes_built_in)
    with connect(virtual.port) as watch:
        assert watch.status()["unix_s"]
        watch.change_settings(
            {"axes": "" if wiring.BOARDS[board].axes_built_in else wiring.BOARDS[board].axes.replace(" ", "")}
        )
    virtual.reset()
    assert catches_a_look(virtual)


def test_the_plain_mpremote_line_catches_a_look_and_install_then_replaces_its_sources(virtual_watch, companion):
    virtual = virtual_watch(installed=False, speed=0, terminal=os.name == "posix")  # mpremote is slow on a socket
    line = "mip install device/package.json + cp device/main.py :".split()  # noqa: SIM905
    subprocess.run([sys.executable, "-m", "mpremote", "connect", virtual.port, *line], cwd=ROOT, check=True)
    virtual.reset()
    assert catches_a_look(virtual)

    with connect(virtual.port) as watch:
        watch.upload(glance_model(1))
        watch.change_settings({"sensitivity": 61})
        watch.set_time(zone="Asia/Kathmandu")
    assert companion("install", "--port", virtual.port)[0] == 0
    with connect(virtual.port) as watch:
        assert watch.settings().items() >= {("sensitivity", 61), ("utc_offset_min", 345)}
        assert glance_model(1).tables.items() <= watch.read_model().tables.items()
    listing = [sys.executable, "-m", "mpremote", "connect", virtual.port, "ls", "/lib/wristwake"]
    names = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    assert "watch.mpy" in names and "watch.py" not in names


def test_a_makers_main_is_replaced_only_when_asked_and_then_kept(virtual_watch, companion, most_of_the_library):
    virtual = virtual_watch(installed=False, speed=0, files=most_of_the_library | {"/main.py": OWN_MAIN})
    code, out, err = companion("install", "--port", virtual.port)
    assert code == 0 and "its own main.py" in err and "left main.py alone" in out
    assert virtual.read_file("/main.py") == OWN_MAIN
    assert companion("install", "--port", virtual.port, answers="y\n")[0] == 0
    assert virtual.read_file("/main-1.py") == OWN_MAIN
    assert virtual.read_file("/main.py") == main_file().read_bytes()


def test_an_earlier_releases_main_is_replaced_unasked(virtual_watch, companion, most_of_the_library):
    assert sha256(FIRST_MAIN).hexdigest() in released()["main_sha256"]
    files = most_of_the_library | {"/main.py": FIRST_MAIN.replace(b"\n", b"\r\n")}
    virtual = virtual_watch(installed=False, speed=0, strict=False, files=files)
    code, _, err = companion("install", "--port", virtual.port)
    assert code == 0 and "main.py" not in err
    assert virtual.read_file("/main.py") == main_file().read_bytes()


def test_a_watch_that_loses_power_while_its_files_change_places_finishes_by_itself(
    virtual_watch, companion, monkeypatch
):
    own = b"from wristwake.watch import Watch\nWatch().run()\n"
    virtual = virtual_watch(speed=0, files={"/main.py": own})

    def cut_power(repl):
        virtual.inject("power_cut_at_write", 150)
        repl.transport.exec_raw_no_follow("exec(open('/wristwake.py').read())")
        virtual.advance(20)
        raise TransportError("no answer")

    monkeypatch.setattr("companion.link.setup.update._finish", cut_power)
    assert "Lost the watch" in companion("install", "--port", virtual.port, "--keep-main")[2]
    assert virtual.console.count(b"finishing an install") == 2
    virtual.advance(3)
    assert catches_a_look(virtual) and virtual.read_file("/lib/wristwake/watch.mpy")


def test_a_board_that_keeps_restarting_is_stopped_and_installed(
    virtual_watch, companion, most_of_the_library, monkeypatch
):
    monkeypatch.setattr("companion.link.setup.repl.PATIENCE_S", 2)
    # Deaf for most of each round, as the ROM and the test of the PSRAM are.
    loop = b"from time import sleep_ms\nimport machine, micropython\nmicropython.kbd_intr(-1)\nsleep_ms(900)\n"
    loop += b"micropython.kbd_intr(3)\nsleep_ms(200)\nmachine.reset()"
    marks = b'{"stage": "sensor"}'
    files = most_of_the_library | {"/main.py": loop, startup.PATH: marks}
    virtual = virtual_watch(installed=False, speed=5, files=files)
    code, _, err = companion("install", "--port", virtual.port, "--keep-main")
    assert code == 0, err
    with pytest.raises(CompanionError, match="refused read_file"):
        virtual.read_file(startup.PATH)


def test_a_full_flash_and_a_wrong_board_are_named(virtual_watch, companion, most_of_the_library):
    virtual = virtual_watch(
        "m5stickc-plus2", strict=False, installed=False, speed=30, files=most_of_the_library, flash_bytes=1 << 20
    )
    assert "no board called 'pebble'" in companion("install", "--port", virtual.port, "--board", "pebble")[2]
    virtual.inject("full_filesystem")
    code, _, err = companion("install", "--port", virtual.port)
    assert code == 1 and "too full" in err and "Nothing was changed" in err
    virtual.inject("full_filesystem", 0)
    code, _, err = companion("install", "--port", virtual.port, "--board", "m5stickc-plus")
    assert code == 1 and "cannot set up m5stickc-plus" in err and "--board" in err


def test_install_works_from_a_wheel_outside_the_checkout(virtual_watch, most_of_the_library, tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    virtual = virtual_watch(installed=False, speed=0, files=most_of_the_library)
    script = (
        "import atexit, json; from companion.link.package import device_files; from companion.cli.main import main;"
        "atexit.register(print, json.dumps({name: str(path) for name, path in device_files().items()})); main()"
    )
    command = [sys.executable, "-c", script, "install", "--port", virtual.port]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True)
    assert done.returncode == 0, done.stderr
    sources = json.loads(done.stdout.splitlines()[-1])
    assert all(Path(path).is_relative_to(site) for path in sources.values())
    assert "/lib/wristwake/defaults/glance.wwm" in sources and "/lib/wristwake/main.py" not in sources
    assert catches_a_look(virtual)
