"""The ESP32 itself: its tick counter, sleep, and what survives each kind of reset.

Follows MicroPython's ports/esp32/modmachine.c, machine_rtc.c and main.c, and ESP-IDF's sleep_modes.c, sleep_gpio.c and
driver/gpio.h. RTC memory, the time and held pins survive every reset but a loss of power and the reset pin.
"""

from shared_spec.portable import TYPE_CHECKING, const

from .assembly import Hardware
from .clock import NEVER_MS
from .socs import Esp32

if TYPE_CHECKING:
    from typing import Any, NoReturn

TICKS_MASK = 0x3FFFFFFF
EXT0, EXT1, TIMER, GPIO = 2, 3, 4, 7  # as machine.wake_reason() gives them
# "pin" is the chip's enable pin: a reset button, or a USB bridge's RTS. "hard" is machine.reset().
RESET_CAUSES = {"power": 1, "off": 1, "pin": 1, "hard": 2, "panic": 2, "watchdog": 3, "deepsleep": 4, "soft": 5}
# What the ROM prints on UART0. A watchdog's reset, too, is made by the panic handler.
_ROM_REASONS = {1: "0x1 (POWERON_RESET)", 4: "0x5 (DEEPSLEEP_RESET)"}
_SLEEP_EXIT_US = const(600)
_BOOT_MS = const(300)
_USB_ATTACH_MS = const(100)  # a host waits this long after a device is plugged in, and then addresses it


class Cpu:
    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self.sleep_drift_us_per_ms = 5  # the sleep clock is an RC oscillator; this one runs 0.5% slow
        self.ticks_at_boot = _BOOT_MS
        self.wakes = 0
        self.asleep_ms = 0
        self.resets: "list[str]" = []
        self.reset_cause = RESET_CAUSES["power"]
        self.wake_reason = 0
        self.frequency_hz = self._boot_hz = 240_000_000 if hardware.board.build.endswith("OCT") else 160_000_000
        self.controllers: "dict[tuple[str, int], Any]" = {}  # the firmware's objects for its buses
        # Internal RAM left to ESP-IDF with the radio off, once Python's heap has doubled. Modelled, not measured.
        self.system_free_bytes = 68_000 if hardware.board.build == "ESP32_GENERIC" else 110_000
        self.rtc_memory = b""
        self.radio_on = False  # a fake `bluetooth` sets this
        self.holds_in_deep_sleep = False
        self.wake_sources: "list[tuple[int, list[int], int]]" = []  # kind, pins, level
        self._ticks_offset_ms = 0
        self._lag_ms = self._lag_us = 0
        self._epoch_s = 0
        self._deep_sleep_ms = self._plugged_in_ms = -1
        self._pin_wake = self._find_pin_wake
        self._wakes_on_imu = False

    def ticks_ms(self) -> int:
        return (self.hardware.clock.ms - self._lag_ms + self._ticks_offset_ms) & TICKS_MASK

    def set_ticks_ms(self, ticks: int) -> None:
        # Kept negative, so that adding it to the clock stays within 31 bits.
        self._ticks_offset_ms = (ticks - self.hardware.clock.ms + self._lag_ms) | ~TICKS_MASK

    def seconds(self) -> int:
        return self._epoch_s + (self.hardware.clock.ms - self._lag_ms) // 1000

    def set_seconds(self, seconds: int) -> None:
        self._epoch_s += seconds - self.seconds()

    def set_wake_source(self, kind: int, pins: "list[int]", level: int) -> None:
        if kind != GPIO and not all(self.hardware.gpio.is_rtc_pin(pin) for pin in pins):
            raise ValueError("invalid pin")
        others = [source for source in self.wake_sources if source[0] != kind]
        self.wake_sources = others + ([(kind, pins, int(level))] if pins else [])
        imu_lines = self.hardware.board.imu_lines
        self._wakes_on_imu = any(pin in imu_lines for source in self.wake_sources for pin in source[1])

    def _route_wake_pins(self) -> None:
        for kind, pins, _ in self.wake_sources:
            for pin in pins if kind != GPIO else ():
                pad = self.hardware.gpio.pads[pin]
                if pad.held and not pad.in_rtc_mode:
                    self.hardware.rules.broken("sleep: a held pad cannot be switched over to ext0 or ext1")
                else:
                    pad.in_rtc_mode = True

    def _find_pin_wake(self) -> bool:
        hardware = self.hardware
        if hardware.usb_power and hardware.board.native_usb and self._plugged_in_ms < 0:
            self._plugged_in_ms = hardware.clock.ms
        for kind, pins, level in self.wake_sources:
            active = 0
            for pin in pins:
                pad = hardware.gpio.pads[pin]
                if kind != GPIO and not pad.in_rtc_mode:
                    continue
                found = pad.level()
                if found is None and not hardware.imu.browned_out:
                    hardware.rules.broken("sleep: a wake pin floats")
                active += found == level
            needs_all = kind == EXT1 and not level and hardware.board.soc is Esp32
            if active >= (len(pins) if needs_all else 1):
                self.wake_reason = kind
                return True
        return False

    def light_sleep(self, duration_ms: int) -> None:
        hardware = self.hardware
        hardware.spend(0)
        if self.radio_on:
            hardware.rules.broken("light sleep: Bluetooth does not survive it")
        self._plugged_in_ms = -1
        attached = hardware.board.native_usb and hardware.usb_power
        hardware.screen.enter_light_sleep()
        try:
            self._sleep(duration_ms)
        finally:
            hardware.screen.leave_light_sleep()
        # A wake pin that is already active makes ESP-IDF refuse the sleep, so that does no harm.
        if 0 <= self._plugged_in_ms < hardware.clock.ms - (0 if attached else _USB_ATTACH_MS):
            hardware.rules.broken("light sleep: native USB stops, and stays stopped until it is plugged in again")
            hardware.serial.connected = False
        hardware.spend(_SLEEP_EXIT_US)

    def _sleep(self, duration_ms: int) -> None:
        hardware, drift = self.hardware, self.sleep_drift_us_per_ms
        start_ms = hardware.clock.ms
        self._route_wake_pins()
        # The watchdog counts the bus clock, which stops.
        watchdog_due_ms, hardware.watchdog_due_ms = hardware.watchdog_due_ms, NEVER_MS
        hardware.serial.catch_up()
        hardware.asleep = hardware.serial.deaf = True
        self.wake_reason = TIMER
        try:
            true_ms = duration_ms + duration_ms // 1000 * drift if duration_ms >= 0 else -1
            hardware.wait(true_ms, duration_ms % 1000 * drift, self._pin_wake, self._wakes_on_imu)
        finally:
            hardware.asleep = hardware.serial.deaf = False
            slept_ms = hardware.clock.ms - start_ms
            hardware.watchdog_due_ms = watchdog_due_ms + min(slept_ms, NEVER_MS - watchdog_due_ms)
            self.asleep_ms += slept_ms
            self._lag_us += slept_ms % 1000 * drift
            self._lag_ms += slept_ms // 1000 * drift + self._lag_us // 1000
            self._lag_us %= 1000
        self.wakes += 1

    def deep_sleep(self, duration_ms: int) -> "NoReturn":
        gpio = self.hardware.gpio
        for kind, pins, level in self.wake_sources:
            if kind == GPIO and not self.hardware.board.soc.gpio_ends_deep_sleep:
                raise ValueError("DEEPSLEEP with gpio pins not supported on this chip")
            for pin in pins if kind == GPIO else ():
                if not gpio.is_rtc_pin(pin):
                    raise ValueError("wake-up pin not supported")
                gpio.pads[pin].sleep_pull = 1 - level  # ESP-IDF sets it, and holds the pad
        self._deep_sleep_ms = duration_ms
        self.hardware.stop("deepsleep")

    def restart(self, reason: str) -> None:
        """Take the board from a stop to the start of the next boot. It may stop again on the way."""
        hardware = self.hardware
        hardware.stopped = None
        hardware.pollers.clear()
        self.radio_on = False
        self.resets.append(reason)
        self.reset_cause = RESET_CAUSES[reason]
        if reason == "soft":
            hardware.gpio.stop_pwm()
            hardware.screen.update()
            return
        hardware.watchdog_due_ms = NEVER_MS
        hardware.serial.waiting = 0
        self.frequency_hz = self._boot_hz
        self.controllers.clear()
        keeps = self.reset_cause != RESET_CAUSES["power"]
        hardware.gpio.reset(keeps, keeps and (self.holds_in_deep_sleep or reason != "deepsleep"))
        if reason in ("power", "off"):
            self._power_up(reason == "off")
        else:
            hardware.outputs_changed()
        if not keeps:
            self.rtc_memory, self.holds_in_deep_sleep = b"", False
            self.set_seconds(0)
        self.wake_reason = 0
        if reason == "deepsleep":
            self._sleep(self._deep_sleep_ms)
            hardware.gpio.reset(True, self.holds_in_deep_sleep)
        hardware.gpio.reset_rtc_pulls()
        self.wake_sources, self._wakes_on_imu = [], False
        hardware.serial.connected = hardware.usb_power or not hardware.board.native_usb
        if not hardware.board.native_usb:
            named = _ROM_REASONS.get(self.reset_cause, "0xc (SW_CPU_RESET)")
            hardware.serial.write(("rst:%s,boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n" % named).encode())
        hardware.serial.deaf = True
        hardware.wait(_BOOT_MS)
        hardware.serial.deaf = False
        self.set_ticks_ms(self.ticks_at_boot)

    def _power_up(self, wait_for_wearer: bool) -> None:
        hardware = self.hardware
        if wait_for_wearer:
            hardware.screen.update()
            hardware.serial.deaf = hardware.off = True
            try:
                hardware.wait(-1, 0, hardware.switched_on)
            finally:
                hardware.off = False
        hardware.power_on()
