"""What every motion sensor's driver must do. A new fake in hardware/sensors/ is tested here by being there."""

import numpy as np
import pytest

from companion.virtual.hardware.boards.generic import Generic
from companion.virtual.hardware.wiring import IMUS
from companion.virtual.wearer import Wearer
from rigs.probes.steady import allocation
from rigs.targets import run
from shared_spec.frame import GYRO_COUNTS_PER_DPS, RATE_HZ

POSE = [250, -500, 800]


@pytest.fixture(params=IMUS)
def found(request, simulation):
    """A simulation, and the driver that `generic` chose for its sensor, started."""
    sim = simulation("generic", imu=request.param)
    sim.play(np.tile(POSE, (12_000, 1)), np.tile([10, -200, 700], (12_000, 1)) * GYRO_COUNTS_PER_DPS)
    imu = sim.load("wristwake.boards").open_board().imu
    imu.set_axes("+x+y+z")
    imu.start()
    return sim, imu


def drain(sim, imu, seconds):
    samples, turning = [], []
    for _ in range(5 * seconds):
        sim.advance(0.2)
        count = imu.read()
        assert count >= 0
        samples += np.reshape(imu.samples[: 3 * count], (-1, 3)).tolist()
        turning += np.reshape(imu.gyro[: 3 * count], (-1, 3)).tolist() if imu.gyro_ready else []
    return np.array(samples), np.array(turning)


def test_it_is_told_by_its_id_and_reads_true(found):
    sim, imu = found
    fake = sim.hardware.imu.name
    assert imu.name == ("MPU6050" if fake in ("MPU6500", "ICM-20689") else fake)
    samples, _ = drain(sim, imu, 20)
    assert len(samples) == pytest.approx(20 * RATE_HZ, abs=10) and np.abs(samples - POSE).max() <= 3
    assert imu.temperature_centi_c() == pytest.approx(3000, abs=10)
    pose = np.frombuffer(imu.i2c.readfrom_mem(imu.address, imu.data_register, 6), "<i2" if imu.high_byte else ">i2")
    assert pose / 8.192 == pytest.approx(POSE, abs=3)
    for register in sim.load("wristwake.drivers.identities").SAFE_REGISTERS[imu.name]:
        imu.read_byte(register)
    assert np.abs(drain(sim, imu, 1)[0] - POSE).max() <= 3


def test_its_gyroscope_is_true_once_ready_and_costs_nothing_when_off(found):
    sim, imu = found
    idle_ua = sim.hardware.imu.current_ua()
    imu.set_axes("+y-x+z")
    assert imu.set_gyro(True) == imu.has_gyro
    if imu.has_gyro:
        samples, turning = drain(sim, imu, 3)
        assert np.abs(samples[2:] - [-500, -250, 800]).max() <= 3
        assert len(turning) > 50 and np.abs(turning / GYRO_COUNTS_PER_DPS - [-200, -10, 700]).max() < 1
    imu.set_gyro(False)
    assert sim.hardware.imu.current_ua() == idle_ua


def test_it_owns_up_to_an_overflow_and_to_a_torn_read_and_then_reads_true(found):
    sim, imu = found
    codes = sim.load("wristwake.drivers.imu")
    sim.advance(70)
    assert imu.read() == codes.OVERFLOWED
    assert np.abs(drain(sim, imu, 1)[0] - POSE).max() <= 3
    imu.distrust()
    assert imu.read() == codes.TORN
    assert np.abs(drain(sim, imu, 1)[0] - POSE).max() <= 3


@pytest.mark.parametrize("name", ["lsm6ds3", "lsm6ds3tr-c"])
def test_an_lsm6ds3_wakes_the_cpu_by_its_line_and_notices_a_slipped_pattern(simulation, monkeypatch, name):
    monkeypatch.setattr(Generic, "imu_lines", {4: 1})
    sim = simulation("generic", imu=name, settings={"interrupt_pin": 4})
    watch = sim.load("wristwake.watch").Watch()
    sim.run_steps(watch, 35)
    assert watch.imu.wired and sim.cpu.wake_reason == 2 and not watch.faults
    sim.advance(0.2)
    watch.imu.i2c.readfrom_mem(watch.imu.address, 0x3E, 2)
    sim.run_steps(watch, 2)
    assert watch.faults == {"torn_read": 1} and list(watch.imu.samples[:3]) == pytest.approx([0, 0, 1000], abs=4)


@pytest.mark.parametrize(
    ("transfers", "rule"),
    [
        ([b"\x0f\x00"], "read-only"),
        ([b"\x07\x08"], "reserved"),
        ([b"\x08\x09"], "outside bypass mode"),
        ([b"\x0a\x1e"], "not the accelerometer's"),
        ([b"\x0a\x00", b"\x08\x09", b"\x0a\x16"], "above the gyroscope's"),
        ([b"\x12\x04"], "without BDU"),
        ([b"\x12\x40"], "without IF_INC"),
        ([b"\x0a\x00"], "past its end"),
    ],
)
def test_the_fake_lsm6ds3_is_strict(simulation, transfers, rule):
    sim = simulation("generic", imu="lsm6ds3tr-c", strict=False)
    imu = sim.load("wristwake.boards").open_board().imu
    imu.start()
    for transfer in transfers:
        imu.i2c.writeto(imu.address, transfer)
    sim.advance(0.2)
    imu.i2c.readfrom_mem(imu.address, 0x3E, 6)
    assert any(rule in broken for broken in sim.hardware.rules.report())


def test_a_sensor_without_a_driver_is_named_by_its_id_and_never_written_to(simulation):
    sim = simulation("generic", imu="lsm6ds3", strict=False)
    sim.hardware.imu.registers[0x0F] = 0x6C  # an LSM6DSO
    before = bytes(sim.hardware.imu.registers)
    problem = sim.load("wristwake.boards").open_board().problem
    assert "0x6a has no driver" in problem and "0x6c in 0x0f" in problem and sim.hardware.imu.registers == before


@pytest.mark.parametrize(("imu", "chip"), [("lsm6ds3", "esp32-c3")])
def test_the_steady_loop_allocates_nothing(imu, chip):
    motion = Wearer(2).perform("walking", 20, 10).accel_mg
    result = run("wasm", allocation, f"generic {imu} {chip}".encode(), motion, b"45")
    assert (result["bytes"], result["faults"]) == (0, {}) and result["samples"] > 1000, result["last_error"]
