"""Wristwake in a program that owns the screen, the bus and the loop."""

from pathlib import Path

import numpy as np
import pytest

from companion.link import connect
from companion.link.setup.library import build_library
from companion.recordings.read import read_recording
from companion.virtual.wearer import Wearer
from rigs.field_logs import pack_log
from rigs.line import glance_model
from rigs.probes.guest import allocation
from rigs.targets import run

EXAMPLES = Path(__file__).parents[2] / "examples"


def a_walk_and_a_look():
    wearer = Wearer(1)
    parts = wearer.activity("walking", 20), wearer.activity("standing", 4), wearer.look("standing", 2)[0]
    return np.concatenate([*parts, wearer.activity("standing", 4)])


@pytest.mark.parametrize("example", ["guest_in_a_loop.py", "guest_own_samples.py"])
def test_an_example_has_glance_and_context_and_serves_the_companion(virtual_watch, companion, example, tmp_path):
    files = build_library("x64") | {"/main.py": (EXAMPLES / example).read_bytes()}
    files["/wristwake-data/logs/20260101-000000-a-001.wwl"] = pack_log(Wearer(0).activity("walking", 5))
    virtual = virtual_watch("generic", installed=False, speed=3, files=files)
    virtual.play(a_walk_and_a_look())
    printed = " ".join(virtual.console.decode(errors="replace").split())
    assert "now walking" in printed and printed.count("screen on") == printed.count("screen off") == 1, printed

    glance_model(1).save(tmp_path / "mine.wwm")
    for words, said in [
        (("doctor", "--only", "picture", "--only", "clock-reset"), "leaves this to your program"),
        (("upload", "mine.wwm", "--yes"), "glance"),
        (("sync", "--no-train", "--person", "ann"), "ann"),
    ]:
        code, out, err = companion(*words, "--port", virtual.port)
        assert code == 0 and said in out, out + err
    virtual.reset()
    with connect(virtual.port) as watch:
        assert glance_model(1).tables.items() <= watch.read_model().tables.items() and not watch.status()["faults"]
        assert not watch.list_files("logs") and list(tmp_path.glob("synced/**/*.csv*"))


@pytest.mark.parametrize("example", ["guest_in_a_loop.py", "guest_own_samples.py"])
def test_an_example_records(virtual_watch, companion, example):
    virtual = virtual_watch("generic", speed=20, files={"/main.py": (EXAMPLES / example).read_bytes()})
    virtual.play(np.tile([300, -200, 900], (100_000, 1)), wait=False, hurry=False)
    words = "record", "out.csv", "--context", "still", "--minutes", "0.2", "--person", "ann", "--port", virtual.port
    code, _, err = companion(*words)
    assert code == 0, err
    recording = read_recording(Path("out.csv"))
    assert recording.recorded_s >= 12 and len(recording.run_starts) == 1
    assert np.abs(recording.accel_mg - [300, -200, 900]).max() <= 1


def test_it_leaves_the_screen_the_watchdog_sleep_and_the_clock_to_its_host(simulation):
    sim = simulation("t-watch-s3", settings={"deep_sleep_min": 1})
    machine = sim.load("machine")
    i2c = machine.I2C(0, sda=10, scl=11)
    watchdog = machine.WDT(timeout=3000)
    machine.RTC().datetime((2027, 3, 1, 0, 12, 0, 0, 0))
    started_s = sim.cpu.seconds()

    def pads():
        return [(pad.signal, pad.output, pad.pull, pad.held) for pad in sim.hardware.gpio.pads.values()]

    before = pads(), bytes(sim.hardware.pmu.registers), sim.cpu.frequency_hz
    guest = sim.load("wristwake.guest").Guest(sim.load("wristwake.drivers.bma423").Bma423(i2c), "+y+x-z")
    glances = []
    guest.on_glance(lambda: glances.append(sim.time_s))
    sim.play(a_walk_and_a_look())
    while sim.time_s < 240:
        watchdog.feed()
        due_ms = sim.hardware.watchdog_due_ms
        sim.advance(0.1)
        guest.step()
        assert sim.hardware.watchdog_due_ms == due_ms
    assert len(glances) == 1 and guest.context.name and not guest.faults
    assert (pads(), bytes(sim.hardware.pmu.registers), sim.cpu.frequency_hz) == before
    assert not sim.cpu.asleep_ms and not sim.cpu.wake_sources and sim.cpu.seconds() - started_s == 240
    for owned in (guest.run, guest.deep_sleep, lambda: guest.feed(0, 0, 1000)):
        with pytest.raises(ValueError, match="guest"):
            owned()


@pytest.mark.parametrize("rate_hz", [25, 26, 62.5, 200])
def test_own_samples_arrive_at_25_hz_in_the_watch_frame(simulation, rate_hz):
    sim = simulation("t-watch-s3", settings={"context": "off"})
    guest = sim.load("wristwake.guest").Guest(axes="+y-x+z", rate_hz=rate_hz)
    samples = []
    guest.on_batch(lambda batch, count: samples.extend(np.reshape(batch[: 3 * count], (-1, 3)).tolist()))
    for _ in range(int(8 * rate_hz)):
        guest.feed(-123, 9000.0, 987)
        sim.hardware.wait(0, round(1e6 / rate_hz))
        guest.step()
    assert 188 <= len(samples) <= 200 and set(map(tuple, samples)) == {(4000, 123, 987)} and not guest.faults
    for _ in range(int(4 * rate_hz)):
        guest.feed(0, 0, 1000)
    guest.step()
    assert guest.faults == {"overflow": 1}


@pytest.mark.parametrize(("options", "reason"), [({"axes": "xyz"}, "axes must be"), ({"rate_hz": 10}, "rate_hz must")])
def test_mistakes_are_named(simulation, options, reason):
    with pytest.raises(ValueError, match=reason):
        simulation().load("wristwake.guest").Guest(**options)


def test_a_part_used_alone_reads_a_model_file(simulation, tmp_path):
    glance_model(1).save(tmp_path / "mine.wwm")
    sim = simulation(files={"/mine.wwm": (tmp_path / "mine.wwm").read_bytes()})
    read_table = sim.load("wristwake.shipped").read_table
    assert [read_table("/mine.wwm", "glance")] == list(glance_model(1).tables.values())
    sim.load("wristwake.glance").Glance(read_table("/mine.wwm", "glance"))
    with pytest.raises(ValueError, match="holds no context model"):
        read_table("/mine.wwm", "context")


def test_a_guest_allocates_nothing():
    allocated, faults, samples = run("wasm", allocation)
    assert (allocated, faults) == (0, {}) and samples > 2200
