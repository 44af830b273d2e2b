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
