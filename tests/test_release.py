"""What release 0.1.0's manual showed still runs, and what that release stored still opens. It made the fixtures."""

import inspect
import json
import pkgutil
import runpy
import zipfile
from binascii import crc32
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pytest
import typer

from companion import connect, read_recordings, write_recording
from companion.cli.main import app
from companion.link.setup.library import build_library
from companion.virtual.factory import installed_files
from companion.virtual.hardware.chip import Chip
from companion.virtual.wearer import Wearer
from rigs.targets import require
from shared_spec.settings_form import PATH

RELEASE = Path(__file__).parent / "fixtures/release-0.1.0"
NAMES, STORED = (json.loads((RELEASE / name).read_text()) for name in ("names.json", "stored.json"))

# Each program's board, and what it prints. A T-Watch S3 has no console on its battery.
WATCH_PROGRAMS = {
    "callbacks": ("t-watch-2020-v1", "glance"),
    "detector_alone": ("generic", "screen on"),
    "generic_board": ("generic", "screen on"),
    "on_context": ("t-watch-2020-v3", "now "),
    "own_face": ("t-watch-2020-v3", ""),
    "own_loop": ("m5stickc-plus2", "lit"),
    "own_sensor": ("generic", "outdoors,0,0,"),
    "sensing_1": ("waveshare-s3-1.28", ""),
    "sensing_2": ("generic", ""),
    "watch_api_1": ("m5stickc-plus", "glance"),
    "with_asyncio": ("waveshare-s3-1.28", "look 1"),
}


@pytest.mark.parametrize("name", NAMES["options"])
def test_each_command_keeps_its_options(name):
    command = reduce(lambda group, word: group.commands[word], name.split(), typer.main.get_command(app))
    options = {option for each in command.params for option in (*each.opts, *each.secondary_opts)}
    assert set(NAMES["options"][name].split()) <= options


@pytest.mark.parametrize("name", NAMES["parameters"])
def test_each_call_keeps_its_parameters_in_order(name):
    released = NAMES["parameters"][name].split()
    assert list(inspect.signature(pkgutil.resolve_name(name)).parameters)[: len(released)] == released


@pytest.mark.parametrize("program", sorted(RELEASE.glob("desktop/*.py")), ids=lambda path: path.stem)
def test_desktop_programs_run(program, tmp_path, monkeypatch, capsys, micropython):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        recording = replace(Wearer(seed).perform("desk", 100, 15), person=f"p{seed}", dataset="")
        write_recording(recording, Path("demo" if program.stem == "evaluation" else "study", f"p{seed}.csv"))
    runpy.run_path(str(program))
    assert capsys.readouterr().out or "wristwake,p1," in Path("by-person.csv").read_text()


@pytest.fixture(scope="module")
def library():
    require("viper")
    return build_library("x64")


@pytest.mark.parametrize("name", WATCH_PROGRAMS)
def test_watch_programs_run_on_the_compiled_library(name, library, virtual_watch):
    board, printed = WATCH_PROGRAMS[name]
    files = {"/main.py": (RELEASE / f"watch/{name}.py").read_bytes(), PATH: installed_files(board, None)[PATH]}
    watch = virtual_watch(board, installed=False, files=library | files, speed=0, usb_power=False, pixels=False)
    wearer = Wearer(1)
    watch.play(wearer.activity("walking", 30))
    watch.play(wearer.perform("standing", 20, 8).accel_mg)
    console = watch.console.decode()
    assert printed in console and "Traceback" not in console and "wristwake:" not in console
    assert name == "sensing_2" or watch.status()["running"] == "main.py"


def test_the_heart_rate_program_reads_its_module(simulation):
    made = simulation(files={"/main.py": (RELEASE / "watch/heart_rate.py").read_bytes()})
    module = made.hardware.buses[10, 11][0x57] = Chip(made.hardware.clock, made.hardware.rules)
    module.registers[1] = 72
    assert made.run_main(15)["heart_rate"].value == 72


def facts_of(folder):
    found = read_recordings(folder)
    return sorted([each.person, crc32(each.accel_mg.tobytes()), len(each.looks), len(each.contexts)] for each in found)


def test_a_watch_and_its_sync_folder_carry_on(virtual_watch, companion, tmp_path):
    with zipfile.ZipFile(RELEASE / "stored.zip") as stored:
        files = {f"/{name}": stored.read(name) for name in stored.namelist() if name.startswith("wristwake-data/")}
        stored.extractall(tmp_path)
    assert facts_of("synced") == STORED["before"]
    virtual = virtual_watch("t-watch-s3", files=files, speed=0, pixels=False)
    with connect(virtual.port) as watch:
        assert watch.settings().items() >= STORED["settings"].items()
        assert watch.model_state()["parts"]["glance"]["crc32"] == STORED["glance_crc32"]
    assert companion("sync", "--no-train", "--port", virtual.port)[0] == 0
    assert facts_of("synced") == STORED["after"]
