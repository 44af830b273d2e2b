"""The fakes catch a careless driver: each case gets one step wrong, and names the rule that must break."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from companion.link.package import device_files
from companion.virtual.wearer import Wearer

S3, V1, WAVESHARE = "t-watch-s3", "t-watch-2020-v1", "waveshare-s3-1.28"
PLUS, PLUS2 = "m5stickc-plus", "m5stickc-plus2"

PRELUDE = """
import esp32
from machine import I2C, PWM, SPI, Pin, lightsleep
from time import sleep_ms, sleep_us

def bus(sda, scl, address):
    global write, read
    i2c = I2C(0, sda=Pin(sda), scl=Pin(scl))
    def write(pairs, gap_ms=2):
        for pair in pairs.split():
            i2c.writeto(address, bytes.fromhex(pair))
            sleep_ms(gap_ms)
    def read(register, count=1):
        return i2c.readfrom_mem(address, register, count)

def panel(sck, mosi, cs, dc, reset, baudrate=26_000_000):
    global send
    spi = SPI(1, baudrate, sck=Pin(sck), mosi=Pin(mosi), miso=None)
    Pin(cs, Pin.OUT, value=0), Pin(reset, Pin.OUT, value=1)
    def send(command, data="", wait_ms=0):
        Pin(dc, Pin.OUT, value=0), spi.write(bytes([command]))
        Pin(dc, Pin.OUT, value=1), data and spi.write(bytes.fromhex(data))
        sleep_ms(wait_ms)
    sleep_ms(150)
"""
BMA = "bus(10, 11, 0x19); "
BMA_RUNNING = BMA + "write('7c00 4026 4800 4940 4618 4700 5802 7d04 7c03'); "
QMI = "bus(6, 7, 0x6B); "
QMI_READY = QMI + "write('0270 0980'); "
MPU = "bus(21, 22, 0x68); "
ST7789 = "Pin(27, Pin.OUT); panel(13, 15, 5, 14, 12); "
HELD = "[Pin(pin, Pin.OUT, value=1, hold=True) for pin in (%s)]; "

# The board, the rule, a program in which {} is the careless step, that step, and its careful form.
CASES = [
    (S3, "reset had finished", BMA + "write('7eb6', {}); read(0)", "2", "10"),
    (S3, "one burst", BMA_RUNNING + "sleep_ms({}); read(0x26, 6)", "50", "200"),
    (S3, "one burst", BMA_RUNNING + "sleep_ms(400); read(0x26, 6); {}; read(0x26, 6)", "pass", "write('7c00')"),
    (S3, "250 us", BMA_RUNNING + "write('7c00', 0); sleep_us({}); read(0x26, 6)", "0", "250"),
    (S3, "blob", BMA + "write('{}')", "5640", "5802"),
    (S3, "no such rate", BMA + "write('40{} 7d04')", "a3", "a6"),
    (WAVESHARE, "auto-increment", QMI + "write('{}'); read(0x35, 6)", "0220", "0260"),
    (WAVESHARE, "reset had finished", QMI + "write('60b0', {}); read(0)", "10", "15"),
    (WAVESHARE, "request command", QMI_READY + "write('140e {}'); read(0x17, 6)", "", "0a05 0a00"),
    (WAVESHARE, "acknowledged", QMI_READY + "write('0a04 {} 0a05')", "", "0a00"),
    (WAVESHARE, "same rate", QMI_READY + "write('03{} 0468 0803')", "1d", "18"),
    (WAVESHARE, "sensor was on", QMI_READY + "write('031d 080{} 0b40 0a08')", "1", "0"),
    (WAVESHARE, "start-up list", "panel(10, 11, 9, 8, 14); send({})", "0x11", "0xEF"),
    (PLUS, "reset had finished", MPU + "write('6b80', {}); read(0x75)", "1", "10"),
    ("generic", "reset had finished", MPU + "write('6b80', {}); read(0x75)", "10", "100"),
    ("generic", "only the MPU6886", MPU + "write('{}')", "1d07", "1c08"),
    (V1, "feeds the CPU", "bus(21, 22, 0x35); write('12{}')", "04", "06"),
    (PLUS, "feeds the CPU", "bus(21, 22, 0x34); write('12{}')", "0c", "4d"),
    (S3, "feeds the CPU", "bus(10, 11, 0x34); write('{}')", "8000", "9000"),
    (PLUS, "above 1C", "bus(21, 22, 0x34); write('33{}')", "c1", "c0"),
    (PLUS2, "hold pin", "Pin(4, Pin.OUT, value={}); sleep_ms(2500)", "0", "1"),
    (PLUS2, "120 ms of waking", ST7789 + "send(0x11, '', {}); send(0x10)", "5", "120"),
    (PLUS2, "during the delay", ST7789 + "send(0x10, '', {}); send(0x29)", "0", "5"),
    (PLUS2, "too soon after a reset", ST7789 + "send(0x01, '', {}); send(0x11)", "5", "125"),
    (PLUS2, "16-bit", ST7789 + "send(0x3A, '{}'); send(0x2C)", "66", "55"),
    (PLUS2, "before it starts", ST7789 + "send(0x3A, '55'); send(0x2A, '001000{}'); send(0x2C)", "0f", "ef"),
    (PLUS2, "not selected", ST7789 + "Pin(5, Pin.OUT, value={}); send(0x13)", "1", "0"),
    (PLUS2, "26.67 MHz", "panel(13, 15, 5, 14, 12, {}); send(0x13)", "34_000_000", "33_000_000"),
    (PLUS2, "given to something else", ST7789 + "Pin(13{}); send(0x13)", ", Pin.OUT", ""),
    (PLUS2, "given to something else", ST7789 + "SPI(2, sck=25, mosi=26, miso={}); send(0x13)", "15", "36"),
    (PLUS, "no power", "bus(21, 22, 0x34); write('12{}'); panel(13, 15, 5, 23, 18); send(0x13)", "41", "4d"),
    (WAVESHARE, "backlight pin floats", HELD % "9, 14" + "Pin(2, Pin.OUT, hold={}); lightsleep(9)", "False", "True"),
    (WAVESHARE, "select floats", HELD % "2, 14" + "Pin(9, Pin.OUT, hold={}); lightsleep(9)", "False", "True"),
    (WAVESHARE, "reset pin floats", HELD % "2, 9" + "Pin(14, Pin.OUT, value=1, hold={}); lightsleep(9)", "0", "1"),
    (PLUS2, "PWM stops", ST7789 + "PWM(Pin(27), duty_u16={}, lightsleep=True); lightsleep(9)", "30000", "65535"),
    ("generic", "held pad", "esp32.wake_on_ext1([Pin(0, Pin.IN, hold={})], 0); lightsleep(9)", "True", "False"),
    (PLUS, "I2C: its clock", MPU + "i2c = I2C(0); Pin(21{}); i2c.scan()", ", Pin.OPEN_DRAIN, value=1", ""),
    ("generic", "wake pin floats", "esp32.wake_on_ext0(Pin(4, Pin.IN, {}), 0); lightsleep(9)", "None", "Pin.PULL_UP"),
    (V1, "before init", "p = Pin(39); esp32.wake_on_ext0(p, 1); lightsleep(9); {}; p()", "pass", "p.init(Pin.IN)"),
]


def broken_by(simulation, board, program):
    main = PRELUDE + "Pin(4, Pin.OUT, value=1)\n" * (board == PLUS2) + program
    sim = simulation(board, strict=False, installed=False, files={"/main.py": main.encode()})
    sim.run_main(3)
    return sim.hardware.rules.report(), sim.repl.crashes


@pytest.mark.parametrize(("board", "rule", "program", "careless", "careful"), CASES, ids=[case[1] for case in CASES])
def test_a_careless_step_breaks_its_rule_and_a_careful_one_none(simulation, board, rule, program, careless, careful):
    assert rule in " ".join(broken_by(simulation, board, program.replace("{}", careless))[0])
    assert broken_by(simulation, board, program.replace("{}", careful)) == ([], [])


def test_light_sleep_on_native_usb_kills_the_port(simulation):
    sim = simulation(S3, strict=False, installed=False, usb_power=True)
    sim.load("machine").lightsleep(10)
    sim.hardware.serial.send(b"hello")
    sim.advance(1)
    assert "native USB" in sim.hardware.rules.report()[0]
    assert (sim.hardware.serial.waiting, sim.hardware.serial.bytes_lost) == (0, 5)


@pytest.mark.parametrize(
    ("board", "removed", "rule"),
    [
        (S3, "sleep_ms", "ST7789"),
        (WAVESHARE, "sleep_ms", "GC9A01"),
        (PLUS, "sleep_ms", "MPU6886: addressed before"),
    ],
)
def test_the_real_drivers_fail_without_their_delays(simulation, board, removed, rule):
    hasty = {
        path: source.read_bytes() + f"\n{removed} = lambda _: None\n".encode()
        for path, source in device_files().items()
        if "/drivers/" in path
    }
    sim = simulation(board, strict=False, files=hasty)
    sim.play(Wearer(0).look("desk")[0])
    sim.run_main(5)
    assert rule in " ".join(sim.hardware.rules.report())


def test_a_broken_rule_fails_the_test_that_broke_it(tmp_path):
    shutil.copy(Path(__file__).parent.parent / "conftest.py", tmp_path)
    careless = "def test(simulation): simulation(installed=False).load('machine').I2C(0, scl=1, sda=2, freq=900000)"
    (tmp_path / "test_careless.py").write_text(careless)
    result = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and "400 kHz" in result.stdout
