"""`generic` on the ESP32-C3 and C6, which have no ext0 and only their own USB."""

import numpy as np
import pytest

from companion.link import connect
from companion.link.setup.library import build_library
from companion.virtual.wearer import Wearer


@pytest.fixture(params=["esp32-c3", "esp32-c6"])
def chip(request):
    return request.param


def test_the_fake_lacks_what_the_firmware_lacks(simulation, chip):
    sim = simulation("generic", chip=chip)
    esp32, machine = sim.load("esp32"), sim.load("machine")
    assert not hasattr(esp32, "wake_on_ext0") and hasattr(esp32, "wake_on_ext1") == (chip == "esp32-c6")
    esp32.wake_on_gpio((9,), esp32.WAKEUP_ALL_LOW)
    for mistake in (
        lambda: machine.freq(240_000_000),
        lambda: machine.SPI(2),
        lambda: machine.Pin(25),
        machine.deepsleep,
    ):
        with pytest.raises(ValueError):
            mistake()


@pytest.mark.parametrize("imu", ["mpu6050", "qmi8658", "lsm6ds3"])
def test_it_sleeps_and_catches_a_look_and_a_press(simulation, chip, imu):
    sim = simulation("generic", chip=chip, imu=imu, settings={"interrupt_pin": 4})
    wearer = Wearer(1)
    sim.play(np.concatenate([wearer.activity("standing", 45), wearer.look("standing", 2)[0]]))
    sim.play(wearer.activity("standing", 20))
    lit = []
    sim.at(10, lambda: sim.repl.globals["watch"].on_screen(lambda on: on and lit.append(sim.time_s)))
    sim.at(60, sim.hardware.press)
    watch = sim.run_main(62)["watch"]
    assert not watch.faults and not watch.board.left_out and sim.cpu.asleep_ms > 15_000
    assert lit == [pytest.approx(46.5, abs=2), pytest.approx(60, abs=0.2)]


def test_it_stays_awake_for_a_usb_host_and_sleeps_once_that_has_gone(simulation, chip):
    sim = simulation("generic", chip=chip, usb_power=True)
    asleep_ms = []
    sim.at(60, lambda: (asleep_ms.append(sim.cpu.asleep_ms), sim.hardware.set_usb_power(False)))
    sim.run_main(80)
    assert asleep_ms == [0] and sim.cpu.asleep_ms > 10_000


@pytest.mark.parametrize(("button_pin", "woken_s"), [(0, 20), (10, 65)])
def test_deep_sleep_ends_with_a_press_on_a_wake_pin_or_else_a_new_pose(simulation, chip, button_pin, woken_s):
    main = b"""
import machine
from wristwake.watch import Watch
watch = Watch()
if machine.reset_cause() != machine.DEEPSLEEP_RESET:
    watch.deep_sleep()
watch.run()
"""
    sim = simulation("generic", chip=chip, settings={"button_pin": button_pin}, files={"/main.py": main})
    sim.at(15, lambda: sim.hardware.press(None, 300))
    sim.at(30, lambda: sim.play([[0, 700, 700]]))
    watch = sim.run_main(woken_s)["watch"]
    assert sim.cpu.resets.count("deepsleep") == 1 and 0 < watch.sample_count < 150 and not watch.faults
    assert watch.screen.lit == (button_pin == 0)


def test_install_needs_no_option_and_the_doctor_passes(virtual_watch, companion):
    most = {path: content for path, content in build_library("x64").items() if "/kernels/" not in path}
    virtual = virtual_watch("generic", chip="esp32-c3", imu="lsm6ds3tr-c", installed=False, speed=2, files=most)
    code, out, err = companion("install", "--port", virtual.port)
    assert code == 0 and "on generic" in out and "Which board" not in err, err
    with connect(virtual.port) as watch:
        watch.change_settings({"axes": "+x+y+z"})
    code, out, _ = companion("doctor", "--port", virtual.port)
    assert code == 0 and "LSM6DS3TR-C" in out, out


def test_the_whole_library_compiles_for_them():
    assert build_library("rv32imc")["/lib/wristwake/kernels/trees.mpy"][2] >> 2 & 15 == 11
