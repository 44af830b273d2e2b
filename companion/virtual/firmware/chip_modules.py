"""The `machine` and `esp32` modules.

Follows MicroPython's ports/esp32/modmachine.c, modesp32.c, machine_rtc.c, machine_timer.c and machine_wdt.c, and
ESP-IDF's task_wdt_impl_timergroup.c and the ESP32-S3's rtc_io_reg.h.
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..hardware import socs
from ..hardware.clock import NEVER_MS
from ..hardware.cpu import EXT0, EXT1, GPIO, Cpu
from ..hardware.dates import fill_date, to_seconds
from .buses import I2C, SoftI2C
from .pins import ADC, PWM, Peripheral, Pin, find_pin
from .spi import SPI, SoftSPI

if TYPE_CHECKING:
    from typing import Any

_S3_RTC_PADS = 0x60008484
_RTC_PULL_UP = const(1 << 27)
_RTC_PULL_DOWN = const(1 << 28)
_RADIO_BYTES = const(41_000)
_CODE_ONLY_BYTES = const(16_000)
_PSRAM_BYTES = const(2 << 20)
# What each kind of region can be asked for, as MALLOC_CAP bits.
_INTERNAL_CAPABILITIES = const(0x180E)
_CODE_CAPABILITIES = const(0x0803)
_PSRAM_CAPABILITIES = const(0x1406)


class WDT(Peripheral):
    """It cannot be stopped, it outlives a soft reset, and making another changes the time-out."""

    def __init__(self, id: int = 0, timeout: int = 5000) -> None:
        if id:
            raise ValueError
        if timeout <= 0:
            raise ValueError("WDT timeout too short")
        self.hardware.watchdog_ms = timeout
        self.feed()

    def feed(self) -> None:
        hardware = self.hardware
        hardware.spend(2)
        hardware.watchdog_due_ms = hardware.clock.ms + min(hardware.watchdog_ms, NEVER_MS - hardware.clock.ms)


class Timer(Peripheral):
    """Its callback is scheduled, so it runs only while the CPU is awake. Any reset ends it."""

    ONE_SHOT, PERIODIC = 0, 1

    def __new__(cls, id: int = -1, **options: "Any") -> "Any":
        if id >= (timers := cls.hardware.board.soc.timers):
            raise ValueError("Timer(%d) doesn't exist, there are only %d hardware timers" % (id, timers))
        return object.__new__(cls) if id < 0 else cls.cpu.controllers.setdefault(("Timer", id), object.__new__(cls))

    def __init__(self, id: int = -1, **options: "Any") -> None:
        if options:
            self.init(**options)

    def init(
        self, *, mode: int = 1, callback: "Any" = None, period: int = -1, tick_hz: int = 1000, freq: float = 0
    ) -> None:
        hardware, resets = self.hardware, len(self.cpu.resets)
        period_ms = max(1, int(1000 / freq) if freq else period * 1000 // tick_hz)

        def fire() -> None:
            if self._fire is fire and len(self.cpu.resets) == resets:
                if mode or hardware.asleep:
                    hardware.clock.at(hardware.clock.ms + period_ms, fire)
                if callback and not hardware.asleep:
                    callback(self)

        self._fire: "Any" = fire
        hardware.clock.at(hardware.clock.ms + period_ms, fire)

    def deinit(self) -> None:
        self._fire = None


class Registers:
    """`machine.mem32`, as far as the resistors of an S3's RTC pads, and a C3's or C6's count of USB frames."""

    def __init__(self, cpu: Cpu) -> None:
        self._hardware = cpu.hardware
        self._usb_frame = 0

    def _pad(self, address: int) -> "Any":
        pin = (address - _S3_RTC_PADS) // 4
        if not (self._hardware.board.soc is socs.Esp32S3 and 0 <= pin <= 21):
            raise NotImplementedError("the virtual ESP32 has no register at 0x%x" % address)
        return self._hardware.gpio.pads[pin]

    def __getitem__(self, address: int) -> int:
        hardware = self._hardware
        if address and address == hardware.board.soc.usb_frame_register:
            if hardware.usb_power and hardware.serial.connected:
                self._usb_frame = hardware.clock.ms & 0x7FF
            return self._usb_frame
        return {None: 0, 0: _RTC_PULL_DOWN, 1: _RTC_PULL_UP}[self._pad(address).rtc_pull]

    def __setitem__(self, address: int, value: int) -> None:
        self._pad(address).rtc_pull = {_RTC_PULL_DOWN: 0, _RTC_PULL_UP: 1}.get(value & (_RTC_PULL_UP | _RTC_PULL_DOWN))


class RTC(Peripheral):
    def init(self, date: "Any") -> None:
        self.cpu.set_seconds(to_seconds(date))

    def datetime(self, date: "Any" = None) -> "Any":
        if date is not None:
            return self.cpu.set_seconds(to_seconds(date, 4))
        year, month, day, hour, minute, second, weekday, _ = fill_date(self.cpu.seconds(), [0] * 8)
        return year, month, day, weekday, hour, minute, second, 0

    def memory(self, data: "Any" = None) -> "bytes | None":
        if data is None:
            return self.cpu.rtc_memory
        if len(data) > 2048:
            raise ValueError("buffer too long")
        self.cpu.rtc_memory = bytes(data)
        return None


class Machine:
    PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET, SOFT_RESET = 1, 2, 3, 4, 5
    PIN_WAKE, EXT0_WAKE, EXT1_WAKE, TIMER_WAKE = 2, 2, 3, 4
    SLEEP, DEEPSLEEP = 2, 4

    def __init__(self, cpu: Cpu, serial_number: int) -> None:
        self._cpu, self._hardware = cpu, cpu.hardware
        self._serial_number = serial_number
        self.mem32 = Registers(cpu)
        for kind in (Pin, PWM, ADC, I2C, SoftI2C, SPI, SoftSPI, WDT, RTC, Timer):
            setattr(self, kind.__name__, type(kind.__name__, (kind,), {"hardware": cpu.hardware, "cpu": cpu}))

    def unique_id(self) -> bytes:
        # A locally administered address, which no real board has.
        return bytes([2, sum(self._hardware.name.encode()) & 0xFF]) + self._serial_number.to_bytes(4, "big")

    def freq(self, frequency_hz: int = 0) -> "int | None":
        if not frequency_hz:
            return self._cpu.frequency_hz
        allowed_mhz = [mhz for mhz in (20, 40, 80, 160, 240) if mhz <= self._hardware.board.soc.most_mhz]
        if frequency_hz // 1_000_000 not in allowed_mhz:
            raise ValueError("frequency must be one of %s MHz" % allowed_mhz)
        self._cpu.frequency_hz = frequency_hz
        return None

    def lightsleep(self, duration_ms: int = -1) -> None:
        self._cpu.light_sleep(duration_ms)

    def deepsleep(self, duration_ms: int = -1) -> None:
        self._cpu.deep_sleep(duration_ms)

    def idle(self) -> None:
        self._hardware.wait(1)

    def reset(self) -> None:
        self._hardware.stop("hard")

    def soft_reset(self) -> None:
        self._hardware.stop("soft")

    def reset_cause(self) -> int:
        return self._cpu.reset_cause

    def wake_reason(self) -> int:
        return self._cpu.wake_reason


class Esp32:
    WAKEUP_ALL_LOW, WAKEUP_ANY_HIGH = False, True
    HEAP_EXEC, HEAP_DATA = 1, 4

    def __init__(self, cpu: Cpu) -> None:
        self._cpu = cpu
        for name in ("wake_on_ext0", "wake_on_ext1", "gpio_deep_sleep_hold"):
            if name not in cpu.hardware.board.soc.lacks:
                setattr(self, name, getattr(self, "_" + name))

    def _wake_on_ext0(self, pin: "Any", level: int = 0) -> None:
        self._cpu.set_wake_source(EXT0, [] if pin is None else [find_pin(self._cpu.hardware, pin)], level)

    def _wake_on_ext1(self, pins: "Any", level: int = 0) -> None:
        if pins is not None:
            self._cpu.set_wake_source(EXT1, [find_pin(self._cpu.hardware, pin) for pin in pins], level)

    def wake_on_gpio(self, pins: "Any", level: int = 0) -> None:
        if pins is not None:
            self._cpu.set_wake_source(GPIO, [find_pin(self._cpu.hardware, pin) for pin in pins], level)

    def idf_heap_info(self, capabilities: int) -> "list[tuple[int, int, int, int]]":
        """Each region's size, free bytes, largest free block and least free.

        The regions are modelled on the example in MicroPython's docs, and do not follow what Python allocates.
        """
        cpu, board = self._cpu, self._cpu.hardware.board
        free = max(0, cpu.system_free_bytes - _RADIO_BYTES * cpu.radio_on)
        regions = [
            (_INTERNAL_CAPABILITIES, 79_912, 0),
            (_INTERNAL_CAPABILITIES | self.HEAP_EXEC, 15_072, free // 6),
            (_INTERNAL_CAPABILITIES | self.HEAP_EXEC, 113_840, free - free // 6),
        ]
        if board.soc is socs.Esp32:
            regions.append((_CODE_CAPABILITIES, 2 * _CODE_ONLY_BYTES, _CODE_ONLY_BYTES))
        if board.build != "ESP32_GENERIC" and board.soc.psram_pins:
            regions.append((_PSRAM_CAPABILITIES, _PSRAM_BYTES, _PSRAM_BYTES - 0x20000))
        return [(max(size, left), left, left, left) for has, size, left in regions if not capabilities & ~has]

    def _gpio_deep_sleep_hold(self, enable: bool) -> None:
        self._cpu.holds_in_deep_sleep = enable
