"""The power chips' drivers on their fakes, from reset and from what other programs leave behind."""

import pytest

# The board, its driver and address, and the charge current that its maker sets.
CHARGERS = [("t-watch-2020-v3", "Axp202", 0x35, 300), ("t-watch-s3", "Axp2101", 0x34, 125)]
CHARGERS += [("m5stickc-plus", "Axp192", 0x34, 100)]
# Charger off, at its highest current and voltage; the least input current; every interrupt enabled and pending.
LEFT_BEHIND = {
    "Axp202": {0x33: 0x6F, 0x30: 0x62, 0x82: 0, 0x44: 0xFF, 0x4C: 0xFF},
    "Axp192": {0x33: 0x6F, 0x30: 0x63, 0x82: 0, 0x4A: 0xFF, 0x4D: 0xFF},
    "Axp2101": {0x18: 0x01, 0x62: 0x10, 0x63: 0x08, 0x64: 0x05, 0x16: 0, 0x30: 0x02, 0x4A: 0xFF},
}


def open_bus(sim):
    machine = sim.load("machine")
    sda, scl = sim.hardware.board.i2c
    return machine.I2C(0, sda=machine.Pin(sda), scl=machine.Pin(scl))


def open_power(sim, driver, *arguments):
    return getattr(sim.load("wristwake.drivers." + driver.lower()), driver)(open_bus(sim), *arguments)


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize(("board", "driver", "address", "current_ma"), CHARGERS)
def test_the_cell_charges_at_the_makers_current(simulation, board, driver, address, current_ma, used):
    sim = simulation(board, usb_power=True)
    chip = sim.hardware.pmu
    for register, value in LEFT_BEHIND[driver].items() if used else ():
        chip.registers[register] = value
    power = open_power(sim, driver)
    assert (chip.charging(), chip.charge_ma(), chip.target_mv()) == (True, current_ma, 4200)
    assert chip.interrupt_level() is None and power.battery_mv() == pytest.approx(3900, abs=2)
    read_charger = sim.load("wristwake.drivers.charger").read_charger
    assert read_charger(power) == (True, current_ma, 4200)
    sim.hardware.set_usb_power(False)
    assert read_charger(power) == (False, current_ma, 4200)


@pytest.mark.parametrize(("board", "driver", "address", "current_ma"), CHARGERS)
def test_the_first_write_makes_the_current_safe(simulation, board, driver, address, current_ma):
    sim = simulation(board)
    chip, currents_ma = sim.hardware.pmu, []
    chip.on_change = lambda: currents_ma.append(chip.charge_ma())
    open_power(sim, driver)
    assert set(currents_ma) == {current_ma}


@pytest.mark.parametrize(
    ("board", "address", "write", "rule"),
    [
        ("t-watch-s3", 0x34, "6209", "charge current"),
        ("t-watch-s3", 0x34, "6405", "charge voltage"),
        ("t-watch-2020-v1", 0x35, "33e0", "charge voltage"),
        ("m5stickc-plus", 0x34, "33c1", "charge current"),
    ],
)
def test_overcharging_breaks_a_rule(simulation, board, address, write, rule):
    sim = simulation(board, strict=False, installed=False)
    open_bus(sim).writeto(address, bytes.fromhex(write))
    assert [rule in broken for broken in sim.hardware.rules.report()] == [True]


def test_the_s3_charges_only_once_its_thermistor_is_ignored_and_ends_at_25_ma(simulation):
    sim = simulation("t-watch-s3", usb_power=True)
    chip = sim.hardware.pmu
    assert not chip.charging()
    open_power(sim, "Axp2101")
    assert chip.charging() and chip.registers[0x63] == 0x11


@pytest.mark.parametrize("early_watch", [False, True])
def test_the_s3s_clock_answers_only_once_it_is_supplied(simulation, early_watch):
    sim = simulation("t-watch-s3")
    hardware = sim.hardware
    hardware.pmu.clock_on_aldo1 = early_watch
    assert 0x51 not in open_bus(sim).scan()
    open_power(sim, "Axp2101")
    assert 0x51 in open_bus(sim).scan()


@pytest.mark.parametrize("board", [board for board, *_ in CHARGERS])
def test_the_percentage_follows_the_voltage(simulation, board):
    sim = simulation(board)
    watch_board = sim.load("wristwake.boards").open_board()
    for battery_mv, percent in ((4190, 100), (3822, 50), (3400, 0)):
        sim.inject("battery_mv", battery_mv)
        assert watch_board.battery_percent() == percent


def test_the_axp202_supplies_only_the_rails_asked_for(simulation):
    sim = simulation("t-watch-2020-v1")
    chip = sim.hardware.pmu
    open_power(sim, "Axp202", 0x45)
    assert chip.rails_on(0x45) and chip.registers[0x12] == 0x47
    open_power(sim, "Axp202")
    assert chip.registers[0x12] == 0x06 and chip.backlight_mv() == 3300
