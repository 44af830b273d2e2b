"""`companion doctor --full`: it passes on every sound board, and each step fails on a board with its fault."""

import gc
import json
import os
import re
import sys
import weakref

import pytest

from companion.link import LinkLost, connect
from companion.link.package import device_files
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.guided import STEPS, guide
from companion.link.setup.doctor.report import Report
from companion.link.setup.doctor.tester import Question, TerminalTester
from companion.virtual.hardware import wiring
from companion.virtual.tester import VirtualTester
from shared_spec import protocol

# What a board cannot be tested for. Everything else must pass.
T_WATCH = {"motion-wake"}
NO_INTERRUPT = {"charging", "sensor-wake", "motion-wake"}
NOT_RUN = {
    "waveshare-s3-1.28": {"charging"},
    "waveshare-s3-1.28-no-touch": NO_INTERRUPT,
    "m5stickc-plus": set(),
    "m5stickc-plus2": NO_INTERRUPT,
    "generic": NO_INTERRUPT | {"picture", "backlight"},
}


def run(virtual, *steps, tester=VirtualTester, **options):
    report = Report()
    with Bench(virtual.port, virtual=virtual) as bench:
        guide(bench, tester(bench, **options), report, steps or STEPS)
    print(report.as_text(with_facts=False))
    return {check.name: check for check in report.checks if check.found != "skipped" or check.name in steps}


def with_verdict(checks, verdict):
    return {name for name, check in checks.items() if check.verdict == verdict}


def miswritten(name, right, wrong):
    """One of the watch's files, with a mistake of ours in it."""
    [(path, source)] = [item for item in device_files().items() if item[0].endswith(name)]
    assert right in source.read_text()
    return {path: source.read_text().replace(right, wrong).encode()}


@pytest.mark.parametrize("board", wiring.BOARDS)
def test_it_passes_on_every_board(virtual_watch, board):
    virtual = virtual_watch(board, speed=0)
    checks = run(virtual)
    assert with_verdict(checks, "not run") == NOT_RUN.get(board, T_WATCH)
    assert not with_verdict(checks, "fail") | with_verdict(checks, "warn")
    assert ("on battery" in checks["looks"].found) == bool(wiring.BOARDS[board].battery_mah)
    assert not virtual.status()["crashes"]


@pytest.mark.parametrize("words", [["--port", "virtual:generic"], ["--port", "virtual:m5stickc-plus2", "--ble"]])
def test_the_command_saves_its_report(micropython, companion, tmp_path, words):
    code, out, _ = companion("doctor", "--full", "--json", *words)
    report = json.loads(out)
    assert code == 0 and set(report["not_run"]) == NOT_RUN[words[1].removeprefix("virtual:")], report["checks"]
    [saved] = tmp_path.glob("wristwake-report-*.md")
    assert "woken by the button" in saved.read_text() and "Not run: " in saved.read_text()


@pytest.mark.parametrize(
    ("board", "defect", "steps", "failures"),
    [
        ("t-watch-s3", "dead_button", ["buttons", "deep-sleep"], {"buttons: side"}),
        ("m5stickc-plus2", "dead_button", ["buttons", "button-wake"], {"buttons: front"}),
        ("t-watch-2020-v1", "cut_imu_line", ["timer-wake", "sensor-wake"], {"sensor-wake"}),
        ("m5stickc-plus", "cut_imu_line", ["motion-wake"], {"motion-wake"}),
        ("t-watch-s3", "turned_sensor", ["axes", "looks"], {"axes", "looks"}),
        ("t-watch-s3", "dead_charger", ["charging"], {"charging"}),
        ("t-watch-s3", "forgetful_clock", ["clock-reset"], {"clock-reset"}),
        ("generic", "no_button_wake", ["buttons", "button-wake", "deep-sleep"], {"button-wake: BOOT"}),
        ("t-watch-2020-v3", "no_deep_wake", ["button-wake", "deep-sleep"], {"deep-sleep"}),
        ("generic", "no_timer_sleep", ["timer-wake"], {"timer-wake"}),
        ("m5stickc-plus", "system_heap_bytes", ["radio-memory"], {"radio-memory"}),
        ("t-watch-2020-v3", "sleep_crash", ["timer-wake", "looks"], {"timer-wake"}),
    ],
)
def test_a_step_fails_on_a_board_with_its_defect(virtual_watch, board, defect, steps, failures):
    virtual = virtual_watch(board, strict=False, speed=0)
    virtual.inject(defect, 30_000 if defect == "system_heap_bytes" else 1)
    checks = run(virtual, *steps, agrees=defect != "turned_sensor")
    assert with_verdict(checks, "fail") == failures
    assert "deep-sleep" not in with_verdict(checks, "ok")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "failures"),
    [
        ("m5stickc_plus2.py", "52, 40, 0x00", "56, 40, 0x00", {"picture: edges"}),
        ("m5stickc_plus2.py", "52, 40, 0x00", "52, 40, 0x08", {"picture: colours"}),
        ("m5stickc_plus2.py", "52, 40, 0x00", "52, 40, 0x80", {"picture: orientation"}),
        ("wristwake/screen.py", "self.needs_cpu = bool(", "bool(", {"backlight: steady"}),
        ("drivers/backlight.py", "0 < percent < 100", "False", {"backlight: dimmed"}),
    ],
)
def test_a_step_fails_on_a_mistake_in_the_screens_set_up(virtual_watch, name, right, wrong, failures):
    virtual = virtual_watch("m5stickc-plus2", strict=False, speed=0, files=miswritten(name, right, wrong))
    checks = run(virtual, next(iter(failures)).partition(":")[0])
    assert failures <= with_verdict(checks, "fail") <= failures | {"backlight: dimmed"}


def test_wrong_built_in_axes_are_corrected_in_time_for_the_looks(virtual_watch):
    virtual = virtual_watch("t-watch-s3", speed=0)
    virtual.inject("turned_sensor")
    checks = run(virtual, "axes", "looks")
    assert checks["axes"].found == "built in +y+x-z, measured -y-x-z; corrected" and checks["looks"].verdict == "ok"


def test_it_leaves_the_watch_as_it_was(virtual_watch):
    def state():
        with Bench(virtual.port, virtual=virtual) as bench:
            watch = bench.watch
            found = watch.settings(), watch.list_files(), watch.list_files("journal"), watch.status()["faults"]
        virtual.advance(70)
        return found

    virtual = virtual_watch("m5stickc-plus", speed=0, settings={"orientation": 90})
    before = state()
    checks = run(virtual, *STEPS[:-2], agrees=False)
    assert with_verdict(checks, "ok") == set(checks) and len(checks) > 15
    assert state() == before and not virtual.status()["lit"]


def test_a_trial_gives_back_its_modules_and_hooks_when_the_host_is_gone(joined):
    simulation, watch, line = joined("generic")
    presses = []
    watch.on_button(presses.append)
    plan = {"steps": ["timer-wake", "button-wake"], "buttons": ["BOOT"], "unplug": False, "ending": ""}
    line.connect().session.request(protocol.TRIAL, json.dumps(plan).encode())
    held = [weakref.ref(watch.link.trial), weakref.ref(type(watch.link.trial))]
    simulation.at(simulation.time_s + 8, simulation.hardware.press)
    simulation.at(simulation.time_s + 30, simulation.hardware.press)
    simulation.run_steps(watch, 610)
    assert json.loads(simulation.storage.read("/wristwake-data/checkup.json"))["seen"]["button-wake"] == [True]
    assert presses == [1] and not watch.link.trial and not watch.faults
    gc.collect()
    assert not any(reference() for reference in held)
    loaded = vars(simulation.load("wristwake.link")).keys()
    assert "usb" in loaded and not loaded & {"examination", "trial", "trial_steps", "trial_wakes"}


def test_a_cable_that_comes_back_early_ends_the_trial(virtual_watch):
    class Hasty(VirtualTester):
        def _obey(self, prompt):
            self._plug_in() if prompt.startswith("Lay") else super()._obey(prompt)

    checks = run(virtual_watch("t-watch-s3", speed=0), "backlight", "sensor-wake", "looks", tester=Hasty)
    assert with_verdict(checks, "not run") == {"sensor-wake", "looks"} and len(with_verdict(checks, "ok")) == 2


def test_a_port_that_is_gone_for_a_while_is_waited_for_and_another_watch_is_passed_over(virtual_watch, monkeypatch):
    virtual, stranger = virtual_watch("generic", speed=0), virtual_watch("generic", speed=0, serial_number=1)
    with Bench(virtual.port) as bench:
        known = bench.watch.info.id
        ports = ["no-such-port", stranger.port, "no-such-port", virtual.port]
        monkeypatch.setattr("companion.link.setup.doctor.bench.connect", lambda _: connect(ports.pop(0)))
        virtual.pull_cable()
        bench.regain(lambda: bool(ports))
        assert not ports and bench.watch.info.id == known and bench.watch.settings()
        with pytest.raises(LinkLost, match="did not come back"):
            bench.regain(lambda: False)


def test_a_person_answers_at_the_keyboard(virtual_watch, companion, monkeypatch):
    monkeypatch.setattr("companion.link.setup.doctor.health._MEASURE_S", 2)
    port = virtual_watch(speed=20).port
    code, out, err = companion("doctor", "--port", port, "--only", "picture", "--only", "axes", answers="y\nn\ns\n")
    assert code == 1 and "red, green and blue" in err
    verdicts = re.findall(r"^(ok|FAIL|not run) +(?:picture: \w+|axes +skipped)", out, re.MULTILINE)
    assert verdicts == ["ok", "FAIL", "not run", "not run"]


class Idle(VirtualTester):
    """Starts each step, and then does nothing."""

    def _obey(self, prompt):
        pass

    def ask(self, question, detail=""):
        return None


@pytest.mark.parametrize("board", ["t-watch-s3", "m5stickc-plus2"])
def test_nothing_that_needs_the_wearer_passes_or_fails_without_one(virtual_watch, board):
    steps = ("picture", "buttons", "backlight", "button-wake", "looks", "deep-sleep")
    checks = run(virtual_watch(board, speed=0), *steps, tester=Idle)
    assert with_verdict(checks, "not run") == set(checks) and len(checks) >= len(steps)


def test_ctrl_c_leaves_the_rest_not_run_and_the_screen_dark(virtual_watch):
    class Impatient(VirtualTester):
        def _obey(self, prompt):
            raise KeyboardInterrupt

    virtual = virtual_watch("m5stickc-plus", speed=0)
    checks = run(virtual, "picture", "buttons", "looks", tester=Impatient)
    assert checks["picture: edges"].verdict == "ok" and with_verdict(checks, "not run") == {"buttons", "looks"}
    assert checks["looks"].found == "stopped by Ctrl-C" and not virtual.status()["lit"]


def test_a_question_is_asked_until_it_is_answered_or_times_out(monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as keyboard, open(writing, "wb", buffering=0) as keys:
        monkeypatch.setattr(sys, "stdin", keyboard)
        told = []
        keys.write(b"maybe\r\nY\r\nno\ns\n\n")
        tester = TerminalTester(told.append)
        assert [tester.ask(Question.STEADY) for _ in range(3)] == [True, False, None] and len(told) == 4
        assert tester.prepare("Lay it flat")
        assert TerminalTester(told.append, patience_s=0.01).ask(Question.STEADY) is None and "No answer" in told[-1]
