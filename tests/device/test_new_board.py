"""A board is its file and its fake, and nothing else."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from companion import boards
from companion.errors import CompanionError
from companion.evaluation.currents import choose_currents

ROOT = Path(__file__).parents[2]
DECLARATION = """
# /// board
# name = "acme-1.5"
# firmware = "ESP32_GENERIC_S3"
#
# [detection]
# chip = "ESP32-S3"
# i2c = [9, 8]  # 9 = a line of the T-Watch S3's radio
# all_of = [[0x19, 0x00, 0x13]]
#
# [energy]
# sensor = "bma423"
# battery_mah = 123
# ///
"""
WIRING = """
from wristwake.drivers.bma423 import Bma423

def wire(board):
    board.add_imu(Bma423(board.open_i2c(sda=9, scl=8)), interrupt=5)
    board.add_buttons(0, pull_up=True)
    board.axes = "+y-x+z"
"""
FAKE = """
from .waveshare_s3_1_28_no_touch import WaveshareNoTouch

class Acme(WaveshareNoTouch):
    i2c, imu, imu_lines, panel = (9, 8), "bma423", {5: 1}, None
    axes, axes_built_in = "+y -x +z", True

FAKES = {"acme-1.5": Acme}
"""
TRIAL = """
import json
from companion.boards import find_board
from companion.cli.main import app
from companion.evaluation.currents import choose_currents
from companion.link import connect
from companion.virtual.simulation import Simulation
from companion.virtual.watch import VirtualWatch

with Simulation("t-watch-s3") as other:
    found = {"other": other.load("wristwake.boards.detect").candidates() + other.hardware.rules.report()}
with VirtualWatch("acme-1.5", installed=False, interpreter="micropython", speed=20) as virtual:
    app(["install", "--port", virtual.port], standalone_mode=False)
    with connect(virtual.port) as watch:
        found |= {"board": watch.info.board, "chips": watch.status()["chips"][0]}
    found["broken"] = virtual.status()["broken_rules"]
currents = choose_currents("acme-1.5")
found["energy"] = [currents.battery_mah, currents.active_ma, currents.accelerometer_ma]
print(json.dumps(found | {"chip": find_board("acme-1.5").chip}))
"""


def test_two_files_make_a_board_that_is_detected_installed_and_costed(tmp_path, micropython):
    for package in ("companion", "shared_spec", "device/wristwake"):
        shutil.copytree(ROOT / package, tmp_path / Path(package).name)
    shutil.copy(ROOT / "device/main.py", tmp_path)
    (tmp_path / "wristwake/boards/acme_1_5.py").write_text(DECLARATION + WIRING)
    (tmp_path / "companion/virtual/hardware/boards/acme_1_5.py").write_text(FAKE)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", TRIAL], **options)
    assert "on acme-1.5. Now check its built-in axes" in done.stdout, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "other": ["t-watch-s3"],
        "board": "acme-1.5",
        "chips": "BMA423",
        "broken": [],
        "energy": [123, 35.5, 0.014],
        "chip": "ESP32-S3",
    }


@pytest.fixture
def board_folder(tmp_path, monkeypatch):
    shutil.copytree(boards.FOLDER.parent, tmp_path / "wristwake")
    monkeypatch.setattr(boards, "FOLDER", tmp_path / "wristwake/boards")
    return boards.FOLDER


def test_a_board_file_needs_no_declaration(board_folder, simulation):
    (board_folder / "my_own.py").write_text(WIRING)
    assert boards.find_board("my-own").firmware == "" and choose_currents("my-own").battery_mah == 400
    sim = simulation(files={"/lib/wristwake/boards/my_own.py": WIRING.encode()})
    stored = sim.load("wristwake.settings").Settings()
    stored.update({"board": "my-own"})
    for name in ("my-other", "detect", "ear"):
        with pytest.raises(ValueError, match="board must be"):
            stored.update({"board": name})
    assert stored["board"] == "my-own"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("firmware", "firmwar", "unexpected keyword argument 'firmwar'"),
        ('"ESP32-S3"', "ESP32-S3", "not TOML"),
        ("all_of", "al_of", "may hold only"),
        ("# all_of", "# reset_pin = 3\n# all_of", "reset_pin needs any_of"),
        ("battery_mah", "battery", "misnames these figures: battery"),
        ("acme-1.5", "acme-2", "Rename the file to acme_2.py"),
    ],
)
def test_a_faulty_declaration_is_explained(board_folder, old, new, reason):
    (board_folder / "acme_1_5.py").write_text(DECLARATION.replace(old, new) + WIRING)
    with pytest.raises(CompanionError, match=reason):
        choose_currents(boards.board_names()[0])


def test_the_watch_reads_the_declarations_as_the_companion_does(simulation):
    declared = [boards.find_board(name) for name in boards.board_names()]
    read = simulation().load("wristwake.boards.detect")._declared()
    assert read == {board.name: {"name": board.name} | board.detection for board in declared if board.detection}
