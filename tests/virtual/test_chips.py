"""The fakes behave as the chips' documents say, when driven by the vendors' own recipes."""

import calendar
import struct
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.virtual.firmware.modules import Firmware
from companion.virtual.hardware.assembly import Hardware
from companion.virtual.hardware.dates import fill_date, to_seconds

BMA_RECIPE = "7eb6 7c00 4026 4101 4800 4940 4618 4700 530a 5802 7d04 7eb0"
QMI_RECIPE = "60b0 0270 0980 0800 031d 1304 140e 0a04 0a00 0801"
MPU_RECIPE = "6b80 6b01 6c07 1a01 1c08 1d07 6902 2308 1927 6a44 6b21"
PERIOD = 1 << 30


class Bench:
    def __init__(self, simulation, board, address=None, **options):
        self.sim = simulation(board, installed=False, **options)
        self.hardware, self.machine = self.sim.hardware, self.sim.load("machine")
        sda, scl = self.hardware.board.i2c
        self.i2c, self.address = self.machine.I2C(0, sda=sda, scl=scl), address

    def write(self, pairs):
        for pair in pairs.split():
            self.i2c.writeto(self.address, bytes.fromhex(pair))
            self.sim.advance(0.016)

    def read(self, register, count=1):
        return self.i2c.readfrom_mem(self.address, register, count)

    def hold(self, pose_mg, seconds=20):
        self.sim.play(np.tile(pose_mg, (25 * seconds, 1)))

    def level(self, pin):
        return self.hardware.gpio.pads[pin].level()


@pytest.fixture
def bench(simulation):
    return lambda *arguments, **options: Bench(simulation, *arguments, **options)


@pytest.mark.parametrize(
    ("board", "addresses"),
    [
        ("t-watch-2020-v1", [0x19, 0x35, 0x51]),
        ("t-watch-s3", [0x19, 0x34, 0x5A]),  # its clock is not yet supplied
        ("waveshare-s3-1.28", [0x15, 0x6B]),
        ("m5stickc-plus", [0x34, 0x51, 0x68]),
        ("m5stickc-plus2", [0x51, 0x68]),
    ],
)
def test_who_answers_on_the_bus(bench, board, addresses):
    assert bench(board).i2c.scan() == addresses


def test_bma423_frames_watermark_and_reading_past_the_end(bench):
    chip = bench("t-watch-s3", 0x19)
    assert [chip.read(register)[0] for register in (0x00, 0x40, 0x47, 0x49, 0x7C)] == [0x13, 0xA8, 0x02, 0x10, 0x03]
    chip.hold([250, 500, 1001])
    chip.write(BMA_RECIPE)
    assert chip.level(14) == 0
    chip.sim.advance(0.14)
    assert (chip.level(14), chip.read(0x24, 2)) == (1, b"\x18\x00")
    frame = struct.pack("<3h", 4096, 2048, -8208)  # +y +x -z, in twelve bits
    assert chip.read(0x26, 8) == frame + frame[:2]
    assert chip.read(0x26, 22) == 3 * frame + b"\x00\x80\x00\x80"
    assert chip.level(14) == 0


def test_bma423_overwrites_its_oldest_frames_without_a_mark(bench):
    chip = bench("t-watch-2020-v1", 0x19)
    chip.write(BMA_RECIPE)
    chip.sim.play([[0, 8 * step, 0] for step in range(300)])
    chip.sim.advance(200 / 25)
    assert struct.unpack("<H", chip.read(0x24, 2)) == (1020,)
    assert struct.unpack("<3h", chip.read(0x26, 6))[1] / 8.192 / 8 == pytest.approx(30, abs=1.1)


@pytest.mark.parametrize(("first", "hasty_writes"), [("7c03", 1), ("7c00", 0)])
def test_bma423_takes_quick_writes_and_counts_those_in_power_save(bench, first, hasty_writes):
    chip = bench("t-watch-s3", 0x19)
    chip.write(first)
    for pair in ("4026", "4100"):
        chip.i2c.writeto(0x19, bytes.fromhex(pair))
    assert (chip.read(0x40, 2), chip.hardware.imu.hasty_writes) == (b"\x26\x00", hasty_writes)


@pytest.mark.parametrize(("size", "status"), [(6144, 1), (4096, 2)])
def test_bma423_reads_its_blob_back_and_starts_only_a_whole_one(bench, size, status):
    chip = bench("t-watch-s3", 0x19)
    chip.write("7c00 5900")
    for at in range(0, size, 64):
        chip.write(f"5b00 5c{at // 32:02x}")
        chip.i2c.writeto_mem(0x19, 0x5E, bytes([at // 64]) * 64)
    chip.write("5901 5b0f 5c01")
    assert (chip.read(0x2A)[0], chip.read(0x5E, 4)) == (status, b"\x00\x00\x01\x01")


def test_the_clock_can_be_set_a_register_at_a_time_and_tears_when_so_read(bench):
    chip = bench("m5stickc-plus", 0x51)
    chip.write("0702 0259 0359 0423 0531 0603 0792 0825")
    assert chip.read(0x02) == b"\x59"
    chip.sim.advance(1)
    assert chip.read(0x03, 6) == bytes.fromhex("80c0c1fce126")


def test_a_time_that_is_not_bcd_breaks_a_rule(bench):
    chip = bench("m5stickc-plus", 0x51, strict=False)
    chip.write("033b")
    assert "not a date in BCD" in chip.hardware.rules.report()[0]


def test_qmi8658_counts_words_at_21_hz_and_freezes_in_read_mode(bench):
    chip = bench("waveshare-s3-1.28", 0x6B)
    assert chip.level(3) is None
    chip.write(QMI_RECIPE)
    chip.sim.advance(2.1)
    words, flags = chip.read(0x15, 2)
    assert (words, flags, chip.level(3)) == (42 * 3, 0x50, 1)
    chip.write("0a05")
    assert chip.read(0x2D) == b"\x80"
    chip.write("0a00")
    chip.read(0x17, 2 * words)
    chip.sim.advance(1)
    assert (chip.read(0x2D), chip.read(0x15), chip.level(3)) == (b"\x00", b"\x00", 1)
    chip.write("140e")
    assert chip.level(3) == 0
    chip.sim.advance(7)
    assert chip.read(0x15, 2) == bytes([128 * 3 & 0xFF, 0xF1])


def test_qmi8658_wake_on_motion_stops_the_data_and_toggles_its_pin(bench):
    chip = bench("waveshare-s3-1.28", 0x6B)
    chip.write("0270 0980 031d 140e 0b40 0c44 0a08 0a00 0801")
    chip.sim.advance(2)
    assert (chip.level(3), chip.read(0x15)) == (0, b"\x00")
    chip.hold([500, 0, 800])
    chip.sim.advance(1)
    assert (chip.level(3), chip.read(0x2F), chip.level(3)) == (1, b"\x04", 0)


def test_mpu6886_frames_hold_temperature_and_an_overflow_misaligns_them(bench):
    chip = bench("m5stickc-plus", 0x68)
    assert [chip.read(register)[0] for register in (0x75, 0x6B, 0x1A)] == [0x19, 0x41, 0x80]
    chip.hold([250, -500, 1000])
    chip.write(MPU_RECIPE)
    chip.sim.advance(0.03)
    assert chip.read(0x74, 10) == struct.pack(">4h", 2048, -4096, 8192, 0x662) + b"\xff\xff"
    chip.write("6b01 6c00 2318 6a44")
    chip.sim.advance(4)
    assert chip.read(0x72, 2) == b"\x04\x00" and chip.read(0x3A)[0] & 0x10
    assert chip.read(0x74, 2) != struct.pack(">h", 2048)


def test_mpu6886_pulls_the_shared_line_low_until_it_is_made_open_drain(bench):
    chip = bench("m5stickc-plus", 0x34)
    chip.write("44ff 45ff")
    assert chip.level(35) == 0
    chip.address = 0x68
    chip.write("37e0")
    assert chip.level(35) == 1


@pytest.mark.parametrize(
    ("board", "address", "low_bits", "current_ma"), [("t-watch-2020-v1", 0x35, 4, 300), ("m5stickc-plus", 0x34, 5, 100)]
)
def test_a_power_chip_measures_only_what_it_is_told_to(bench, board, address, low_bits, current_ma):
    chip = bench(board, address, usb_power=True)
    chip.write("33c0")
    assert chip.read(0x5A, 2) == chip.read(0x7A, 2) == b"\0\0"
    chip.write("82ff")
    (volts_high, volts_low), (current_high, current_low) = chip.read(0x5A, 2), chip.read(0x7A, 2)
    assert (volts_high << 4 | volts_low) * 1.7 == pytest.approx(5000, abs=2)
    assert (current_high << low_bits | current_low) / 2 == current_ma


def test_the_axp202s_gauge_reads_127_until_the_current_is_measured(bench):
    chip = bench("t-watch-2020-v1", 0x35)
    assert chip.read(0xB9)[0] == 127
    chip.write("82c3")
    assert 0 < chip.read(0xB9)[0] < 100


def test_an_mpu6050_gives_zeros_after_a_reset_until_it_is_woken(bench):
    chip = bench("generic", 0x68)
    chip.write("6b80")
    chip.sim.advance(0.2)
    assert chip.read(0x3B, 6) == bytes(6)
    chip.write("6b00")
    assert struct.unpack(">3h", chip.read(0x3B, 6))[2] == pytest.approx(16384, abs=50)


def test_a_pending_power_chip_interrupt_ends_a_light_sleep_at_once(bench):
    chip = bench("t-watch-s3", 0x34)
    chip.sim.load("esp32").wake_on_gpio([chip.machine.Pin(21, chip.machine.Pin.IN, chip.machine.Pin.PULL_UP)], 0)
    chip.machine.lightsleep(1000)
    assert chip.sim.time_s == 0
    chip.write("48ff 49ff 4aff")
    chip.machine.lightsleep(1000)
    assert chip.machine.wake_reason() == chip.machine.TIMER_WAKE


@pytest.mark.parametrize(("board", "wakes"), [("generic", False), ("t-watch-s3", True)])
def test_all_low_means_any_low_on_the_s3(bench, board, wakes):
    chip = bench(board)
    pin = chip.machine.Pin
    chip.sim.load("esp32").wake_on_ext1([pin(0), pin(4, pin.IN, pin.PULL_DOWN)], 0)
    chip.machine.lightsleep(1000)
    assert (chip.sim.time_s < 1) == wakes
    with pytest.raises(ValueError, match="invalid pin"):
        chip.sim.load("esp32").wake_on_ext0(pin(38 if wakes else 21), 0)


def test_a_held_pin_ignores_changes(bench):
    pin = bench("waveshare-s3-1.28").machine.Pin
    held = pin(2, pin.OUT, value=1, hold=True)
    held(0)
    assert held() == 1
    held.init(hold=False)
    assert held() == 0


def test_a_long_transfer_times_out_on_a_slow_bus(bench):
    with pytest.raises(OSError, match="116"):
        bench("generic").machine.I2C(0, sda=21, scl=22, freq=100_000).readfrom_mem(0x68, 0x74, 1024)


def test_ticks_drift_in_light_sleep_and_the_crystal_does_not(bench):
    chip = bench("generic")
    chip.machine.lightsleep(1_000_000)
    assert chip.sim.time_s == pytest.approx(1005, abs=0.01)
    assert chip.sim.load("time").ticks_ms() == pytest.approx(1_000_000, abs=30)


@pytest.mark.parametrize(("board", "lost"), [("generic", 41), ("t-watch-s3", 0)])
def test_a_uart_drops_what_the_ring_cannot_hold_and_usb_waits(bench, board, lost):
    chip = bench(board, usb_power=True)
    serial, sent = chip.hardware.serial, bytes(range(100, 200)) * 3
    serial.send(sent)
    chip.sim.advance(1)
    assert (serial.waiting, serial.bytes_lost) == (259, lost)
    assert chip.sim.load("sys").stdin.buffer.read(300 - lost) == sent[: 300 - lost]


def test_bytes_sent_in_light_sleep_are_lost_and_ctrl_c_only_interrupts_when_awake(bench):
    chip = bench("generic")
    serial = chip.hardware.serial
    serial.send(b"abc\x03")
    chip.machine.lightsleep(100)
    assert (serial.waiting, serial.bytes_lost) == (0, 4)
    serial.send(b"\x03")
    with pytest.raises(KeyboardInterrupt):
        chip.sim.advance(1)
    chip.sim.load("micropython").kbd_intr(-1)
    serial.send(b"\x03\r")
    assert chip.sim.load("sys").stdin.read(2) == "\x03\n"


def test_the_watchdog_outlives_main_and_a_reset_switches_a_plus2_off(simulation):
    main = b"import machine\nmachine.Pin(4, machine.Pin.OUT, value=1)\nmachine.WDT(timeout=5000)"
    sim = simulation("m5stickc-plus2", installed=False, files={"/main.py": main})
    sim.at(8, lambda: sim.hardware.press("power"))
    sim.run_main(10)
    assert sim.cpu.resets == ["watchdog", "off"] and not sim.hardware.off
    assert sim.hardware.serial.output.count(b">>> ") == 2


@given(st.integers(0, PERIOD - 1), st.integers(1 - PERIOD // 2, PERIOD // 2 - 1))
def test_ticks_are_modular_arithmetic(ticks, delta):
    firmware = Firmware(Hardware("generic"))
    clock = firmware.modules["time"]
    assert clock.ticks_add(ticks, delta) == (ticks + delta) % PERIOD
    assert clock.ticks_diff(clock.ticks_add(ticks, delta), ticks) == delta
    firmware.cpu.set_ticks_ms(ticks)
    assert clock.ticks_us() == (ticks * 1000 + firmware.hardware.clock.us) % PERIOD


@given(st.integers(0, 100 * 365 * 86400))
def test_dates_agree_with_the_standard_library(seconds):
    date = fill_date(seconds, [0] * 8)
    assert tuple(date) == time.gmtime(seconds + calendar.timegm((2000, 1, 1, 0, 0, 0)))[:8]
    assert to_seconds(date) == seconds
