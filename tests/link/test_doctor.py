"""The quick examination and the report."""

import json
import re
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.link.setup.doctor.report import Check, Report

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def brief_pauses(monkeypatch):
    """These watches run at twenty times our speed."""
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=lambda seconds: time.sleep(seconds / 15))
    monkeypatch.setattr("companion.link.setup.doctor.health.time", clock)


def checks_of(printed):
    return {check["name"]: check for check in json.loads(printed)["checks"]}


def test_doctor_finds_each_fault_and_gives_its_fix(virtual_watch, companion):
    files = {"/wristwake-data/model-1.wwm": b"junk"}
    virtual = virtual_watch("m5stickc-plus", speed=20, settings={"axes": ""}, files=files)
    virtual.play([[0, 0, 500]])
    virtual.inject("imu_rate_error", 200_000)
    virtual.inject("system_heap_bytes", 30_000)
    code, out, _ = companion("doctor", "--port", virtual.port)
    assert code == 1 and re.findall(r"^FAIL +(\w+)", out, re.MULTILINE) == ["axes", "sample", "gravity", "model"]
    assert "companion calibrate" in out and "model-1.wwm" in out and re.search(r"WARN +system heap +30 kB", out)


def test_a_port_that_fails_is_named_on_screen_but_not_in_the_saved_report(companion, tmp_path):
    port = str(tmp_path / "ada" / "tty-0042")
    code, out, _ = companion("doctor", "--full", "--port", port, "--report", "saved.md")
    saved = (tmp_path / "saved.md").read_text()
    assert code == 1 and "Check the cable" in out and port in out and re.search(r"not run +looks", out)
    assert "Check the cable" in saved and "ada" not in saved and "0042" not in saved
    assert "--force" in companion("doctor", "--port", port, "--report", "saved.md")[2]
    assert "The steps are picture" in companion("doctor", "--port", port, "--skip", "colour")[2]


def test_the_report_leads_to_the_source_line_and_tells_nothing_personal(virtual_watch, companion, tmp_path):
    settings = {"quiet_hours": "22:17-06:43", "utc_offset_min": 345, "sensing": "off", "journal": "off"}
    virtual = virtual_watch(speed=20, settings=settings, serial_number=0xABCDEF)
    virtual.inject("i2c_errors", 1)
    virtual.advance(2)
    code, out, _ = companion("doctor", "--port", virtual.port, "--json", "--report", "saved.md")
    facts, saved = json.loads(out)["facts"], (tmp_path / "saved.md").read_text()
    assert code == 0 and checks_of(out)["parts"]["found"] == "switched off: sensing, journal"
    assert facts["I2C"]["addresses"] == "19 34 51 5a" and facts["last start"].startswith("power on")
    assert "03:4a" in saved and "00:13" in saved and "charge_ma=125" in saved and "SPIRAM_OCT" in saved
    path, line = re.findall(r'File ".*?(wristwake/\S+)", line (\d+)', saved)[-1]
    assert "read" in (ROOT / "device" / path).read_text().splitlines()[int(line) - 1]
    assert not re.search(r"22:17|\b345\b|abcdef|127\.0\.0\.1", saved + out)


@given(st.text(), st.text(alphabet="`\n\r~<>[]#\x1b\u202e "))
def test_text_from_the_watch_stays_inside_the_fence(found, trace):
    lines = Report([Check("faults", "warn", found + trace)], {"traceback": trace}).as_markdown().splitlines()
    fence = lines[-1]
    assert lines[2] == fence + "text" and set(fence) == {"`"} and len(fence) >= 3
    assert all(fence not in line and line.isprintable() for line in lines[3:-1])


@pytest.mark.parametrize(
    ("fault", "stage", "verdict"),
    [("no_clock", "clock", "fail"), ("no_touch", "touch", "warn"), ("panel_crash", "panel", "fail")],
)
def test_a_part_that_was_left_out_is_named_while_the_sensor_works(virtual_watch, companion, fault, stage, verdict):
    virtual = virtual_watch("t-watch-2020-v3", strict=False, speed=20)
    virtual.inject(fault, 2)
    virtual.reset()
    virtual.advance(8)
    checks = checks_of(companion("doctor", "--port", virtual.port, "--json")[1])
    assert checks[f"start-up: {stage}"]["verdict"] == verdict and "--retry" in checks[f"start-up: {stage}"]["fix"]
    assert checks["sample rate"]["verdict"] == checks["gravity"]["verdict"] == "ok"


def test_a_watch_stopped_at_the_repl_says_where_and_can_be_tried_again(virtual_watch, companion):
    virtual = virtual_watch("m5stickc-plus", strict=False, speed=20)
    virtual.inject("power_crash", 2)
    virtual.reset()
    code, out, _ = companion("doctor", "--port", virtual.port)
    assert code == 1 and re.search(r"FAIL +start-up: power +stopped at the REPL: .*crashed", out), out
    assert "board=m5stickc-plus" in out
    code, out, _ = companion("doctor", "--port", virtual.port, "--retry")
    assert code == 0 and "every stage ran" in out


def test_a_reboot_loop_is_named(virtual_watch, companion, monkeypatch):
    monkeypatch.setattr("companion.link.setup.doctor.bench.PATIENCE_S", 0.3)
    monkeypatch.setattr("companion.link.setup.doctor.stages._LISTEN_S", 1)
    monkeypatch.setattr("companion.link.setup.repl.PATIENCE_S", 1)
    main = b"import sys, time\ntime.sleep(1)\nsys.exit()"
    virtual = virtual_watch("generic", strict=False, speed=20, files={"/main.py": main})
    code, out, _ = companion("doctor", "--port", virtual.port)
    assert code == 1 and re.search(r"FAIL +reboot loop", out), out


def test_a_wrongly_named_board_still_gives_a_whole_report(virtual_watch, companion):
    virtual = virtual_watch("m5stickc-plus2", strict=False, speed=20, settings={"board": "t-watch-2020-v3"})
    code, out, _ = companion("doctor", "--port", virtual.port, "--only", "looks", "--only", "charging", "--json")
    checks = checks_of(out)
    assert code == 1 and checks["chips"]["verdict"] == "fail" and checks["looks"]["verdict"] == "not run"
    assert json.loads(out)["facts"]["I2C"]["addresses"] == "51 68"


def test_doctor_names_what_leaves_a_watch_dark_or_wrong(virtual_watch, companion):
    stale = {"zone": "Asia/Kathmandu", "utc_offset_min": 285, "quiet_hours": "00:00-23:59"}
    virtual = virtual_watch("m5stickc-plus", speed=20, settings=stale, files={"/wristwake-data/journal/new/a": b""})
    virtual.inject("battery_mv", 3350)
    virtual.advance(61)
    found = checks_of(companion("doctor", "--port", virtual.port, "--json")[1])
    told = {"clock": "unset", "hour": "60 minutes out", "battery": "flat", "journal": "jammed"}
    told |= {} if (time.time() // 60 + 346) % 1440 < 2 else {"quiet hours": "in force"}
    for name, words in told.items():
        assert found[name]["verdict"] == "warn" and words in found[name]["found"], found[name]
    virtual.inject("full_filesystem")
    out = companion("doctor", "--port", virtual.port)[1]
    assert re.search(r"WARN +free flash +\d kB, full", out) and re.search(r"ok +hour", out)
    assert "The watch passed" not in out and "Kathmandu" not in out


def test_a_virtual_watch_is_known_by_its_socket_too_and_its_shared_heap_is_not_judged(virtual_watch, companion):
    virtual = virtual_watch("m5stickc-plus", speed=20)
    checks = checks_of(companion("doctor", "--port", virtual.port, "--json")[1])
    assert checks["free heap"]["verdict"] == "ok" and "virtual" in checks["link"]["found"]
