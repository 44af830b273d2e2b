"""The virtual ESP32 does what MicroPython's port and ESP-IDF do, their faults included."""

import pytest

from companion.virtual.hardware.assembly import Stopped

PLUS, WAVESHARE = "m5stickc-plus", "waveshare-s3-1.28"


@pytest.fixture
def bare(simulation):
    def make(board=PLUS, main="", **options):
        sim = simulation(board, strict=False, installed=False, files={"/main.py": main.encode()}, **options)
        return sim, sim.load("machine")

    return make


def test_fast_spi_through_the_matrix_drops_short_writes_and_panics_at_a_long_one(bare):
    sim, machine = bare()
    spi = machine.SPI(1, baudrate=40_000_000, sck=machine.Pin(13), mosi=machine.Pin(15), miso=None)
    spi.write(b"1234")
    with pytest.raises(Stopped, match="panic"):
        spi.write(b"12345")
    sim.cpu.restart("panic")
    assert machine.reset_cause() == machine.HARD_RESET


def test_a_refused_bus_cannot_be_set_up_again_without_a_reset(bare):
    _, machine = bare()
    machine.SPI(1, 40_000_000, sck=13, mosi=15, miso=None)
    for message in ("invalid configuration", "already in use"):
        with pytest.raises(OSError, match=message):
            machine.SPI(1, 20_000_000, sck=13, mosi=15, miso=None)


@pytest.mark.parametrize(("board", "pins"), [(PLUS, {}), (WAVESHARE, {"sck": 1, "mosi": 2})])
def test_fast_spi_works_on_a_bus_s_own_pins_and_on_an_s3(bare, board, pins):
    sim, machine = bare(board)
    machine.SPI(1, 80_000_000, **pins).write(bytes(10_000))
    assert sim.hardware.rules.report() == [] and sim.hardware.clock.ms == 1


@pytest.mark.parametrize(
    ("reason", "cause", "kept"),
    [
        ("soft", "SOFT_RESET", True),
        ("hard", "HARD_RESET", True),
        ("panic", "HARD_RESET", True),
        ("watchdog", "WDT_RESET", True),
        ("pin", "PWRON_RESET", False),
        ("power", "PWRON_RESET", False),
    ],
)
def test_what_survives_each_reset(bare, reason, cause, kept):
    sim, machine = bare("generic")
    machine.RTC().memory(b"note")
    machine.RTC().datetime((2027, 1, 4, 0, 12, 0, 0, 0))
    for pin in (4, 5):
        machine.Pin(pin, machine.Pin.OUT, value=1, hold=True)
    sim.cpu.restart(reason)
    assert machine.reset_cause() == getattr(machine, cause)
    survivors = [machine.RTC().memory(), machine.RTC().datetime()[0] == 2027, machine.Pin(4)(), machine.Pin(5)()]
    assert [bool(survivor) for survivor in survivors] == [kept] * 4


def test_the_system_heap_shrinks_with_the_radio_on_and_psram_can_be_left_out(bare):
    sim, _ = bare(WAVESHARE)
    esp32 = sim.load("esp32")

    def free_bytes(capabilities):
        return sum(region[1] for region in esp32.idf_heap_info(capabilities))

    assert free_bytes(esp32.HEAP_DATA) > 1_000_000 > free_bytes(esp32.HEAP_DATA | 0x800) == sim.cpu.system_free_bytes
    sim.cpu.radio_on = True
    assert free_bytes(esp32.HEAP_DATA | 0x800) < sim.cpu.system_free_bytes


@pytest.mark.parametrize("board", ["t-watch-2020-v1", "t-watch-2020-v3", PLUS, "m5stickc-plus2"])
def test_a_classic_esp32_boots_once_and_draws(simulation, board):
    sim = simulation(board)
    sim.run_main(3)
    assert sim.cpu.resets == [] and sim.hardware.screen.lightings


def test_a_software_bus_takes_its_pins_from_the_controller_until_that_is_made_again(bare):
    _, machine = bare()
    i2c = machine.I2C(0, sda=21, scl=22)
    assert machine.SoftI2C(sda=21, scl=22).scan() == [0x34, 0x51, 0x68] and i2c.scan() == []
    assert machine.I2C(0) is i2c and i2c.scan() == [0x34, 0x51, 0x68]


def test_a_scan_stalls_on_a_clock_line_held_low_and_finds_everything_on_such_a_data_line(bare):
    sim, machine = bare("t-watch-2020-v1")
    assert machine.SoftI2C(sda=25, scl=39).scan() == [] and sim.time_s > 5
    assert len(machine.SoftI2C(sda=39, scl=25).scan()) == 112


def test_an_s3_s_own_pull_up_does_not_reach_ext1(bare):
    wait = "import esp32, machine\nesp32.wake_on_ext1([machine.Pin(21, 1, 2)], 0)\nmachine.deepsleep()"
    sim, _ = bare(WAVESHARE, wait)
    sim.run_main(2)
    assert len(sim.cpu.resets) > 2


def test_deep_sleep_refuses_to_wake_on_an_ordinary_pin(bare):
    sim, machine = bare()
    sim.load("esp32").wake_on_gpio([37], 0)
    with pytest.raises(ValueError, match="not supported"):
        machine.deepsleep()


def test_the_watchdog_stands_still_in_light_sleep(bare):
    sim, _ = bare("generic", "import machine, time\nmachine.WDT(timeout=1000)\nmachine.lightsleep(5000)\ntime.sleep(9)")
    sim.at(5.9, lambda: sim.cpu.resets.append("not yet"))
    sim.run_main(6.2)
    assert sim.cpu.resets == ["not yet", "watchdog"]


def test_leaving_main_by_exit_restarts_it_and_a_failed_boot_file_skips_it(bare):
    sim, _ = bare("generic", "import time\ntime.sleep(1)\nraise SystemExit")
    sim.run_main(2.5)
    assert sim.cpu.resets == ["soft", "soft"]
    sim.storage.write("/boot.py", b"1 / 0")
    sim.run_main(2.5)
    assert sim.cpu.resets == ["soft", "soft"]


def test_a_soft_reset_ends_pwm_and_timers(bare):
    sim, machine = bare("m5stickc-plus2", usb_power=True)
    ticks = []
    machine.PWM(machine.Pin(27), freq=1000, duty=512)
    machine.Timer(0, period=100, callback=ticks.append)
    sim.advance(0.35)
    assert sim.hardware.screen.brightness() // 1000 == 32
    sim.cpu.restart("soft")
    sim.advance(1)
    assert len(ticks) == 3 and sim.hardware.screen.brightness() == 0


def test_native_usb_dies_if_the_cpu_sleeps_on_after_it_is_plugged_in(bare):
    sim, machine = bare("t-watch-s3")
    sim.at(0.5, lambda: sim.hardware.set_usb_power(True))
    machine.lightsleep(1000)
    assert not sim.hardware.serial.connected


@pytest.mark.parametrize("plugged_at_s", [40, 40.33, 40.71])
def test_a_sleeping_t_watch_s3_wakes_in_time_for_the_computer(simulation, plugged_at_s):
    sim = simulation("t-watch-s3")
    sim.at(plugged_at_s, lambda: sim.hardware.set_usb_power(True))
    sim.run_main(44)
    assert sim.hardware.serial.connected and sim.cpu.asleep_ms > 5000
