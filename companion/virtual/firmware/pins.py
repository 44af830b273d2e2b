"""`machine.Pin`, `PWM` and `ADC`.

Follows MicroPython's ports/esp32/machine_pin.c, machine_pwm.c and machine_adc.c, and ESP-IDF's gpio.c and ledc.c.
"""

from shared_spec.portable import TYPE_CHECKING

from ..hardware.assembly import Hardware
from ..hardware.cpu import EXT0, Cpu
from ..hardware.gpio import FULL_DUTY
from ..hardware.socs import Esp32

if TYPE_CHECKING:
    from typing import Any

UNSET: "Any" = object()


class Peripheral:
    """`Machine` derives a class from each of these that is tied to one board."""

    hardware: Hardware
    cpu: Cpu


def find_pin(hardware: Hardware, pin: "Any") -> int:
    number = pin.number if isinstance(pin, Pin) else pin
    if not isinstance(number, int) or number not in hardware.gpio.pads:
        raise ValueError("invalid pin")
    return number


class Pin(Peripheral):
    IN, OUT, OPEN_DRAIN = 1, 3, 7
    PULL_DOWN, PULL_UP = 1, 2
    IRQ_RISING, IRQ_FALLING, WAKE_LOW, WAKE_HIGH = 1, 2, 4, 5
    DRIVE_0, DRIVE_1, DRIVE_2, DRIVE_3 = 0, 1, 2, 3

    def __init__(self, pin: "Any", mode: "int | None" = None, pull: "int | None" = -1, **options: "Any") -> None:
        self.number = find_pin(self.hardware, pin)
        self._pad = self.hardware.gpio.pads[self.number]
        self.init(mode, pull, **options)

    def init(
        self, mode: "Any" = None, pull: "Any" = -1, *, value: "Any" = None, drive: "Any" = None, hold: "Any" = None
    ) -> None:
        hardware, pad = self.hardware, self._pad
        hardware.spend(5)
        input_only = hardware.gpio.input_only(self.number)
        if value is not None:
            pad.value = 1 if value else 0
        if mode is not None:
            if mode & 2 and input_only:
                raise ValueError("pin can only be input")
            pad.route(None)
            pad.output, pad.open_drain = bool(mode & 2), bool(mode & 4)
        if pull != -1 and not input_only:
            pad.pull = int(pull == Pin.PULL_UP) if pull else None
            if hardware.board.soc is Esp32:  # a classic ESP32 has one set of resistors for both sides of a pad
                pad.rtc_pull = pad.pull
        if hold is not None and not input_only:
            pad.hold(bool(hold))
        hardware.outputs_changed()

    def value(self, value: "Any" = None) -> "Any":
        hardware, pad = self.hardware, self._pad
        hardware.spend(2)
        if value is None:
            if pad.in_rtc_mode:
                hardware.rules.broken("Pin: read after an ext0 or ext1 sleep, before init(Pin.IN) returned the pad")
                return 0
            return pad.level() or 0
        pad.value = 1 if value else 0
        hardware.outputs_changed()
        return None

    def __call__(self, value: "Any" = None) -> "Any":
        return self.value(value)

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(1 - self._pad.value)

    def irq(self, handler: "Any" = None, trigger: int = 3, wake: "int | None" = None) -> None:
        if wake and trigger in (Pin.WAKE_LOW, Pin.WAKE_HIGH):
            if "wake_on_ext0" in self.hardware.board.soc.lacks:
                return None  # the firmware accepts it, and does nothing
            return self.cpu.set_wake_source(EXT0, [self.number], trigger == Pin.WAKE_HIGH)
        pollers, pad = self.hardware.pollers, self._pad
        if pad.poller in pollers:
            pollers.remove(pad.poller)
        last = [pad.level()]

        def poll() -> None:
            level = pad.level()
            if level != last[0] and not pad.in_rtc_mode:
                last[0] = level
                if trigger & (Pin.IRQ_RISING if level else Pin.IRQ_FALLING):
                    handler(self)

        if handler:
            pad.poller = poll
            pollers.append(poll)


class PWM(Peripheral):
    """`lightsleep=True` keeps an S3's pad driven in light sleep. The counter stops there all the same."""

    _duty, _frequency_hz = 32768, 5000
    _active = _inverted = _in_sleep = False

    def __init__(self, pin: "Any", freq: int = -1, **options: "Any") -> None:
        self._pad = self.hardware.gpio.pads[find_pin(self.hardware, pin)]
        self.init(freq, **options)

    def init(
        self,
        freq: int = -1,
        *,
        duty: int = -1,
        duty_u16: int = -1,
        duty_ns: int = -1,
        invert: "bool | None" = None,
        lightsleep: "bool | None" = None,
    ) -> None:
        if not self._active:
            self._pad.route(self)
            self._active = True
        self._inverted = self._inverted if invert is None else invert
        self._in_sleep = self._in_sleep if lightsleep is None else lightsleep
        if freq != -1:
            self.freq(freq)
        if duty_u16 < 0 and duty_ns >= 0:
            self.duty_ns(duty_ns)
        elif duty_u16 < 0 and duty >= 0:
            self.duty(duty)
        else:
            self.duty_u16(self._duty if duty_u16 < 0 else duty_u16)

    def duty_u16(self, duty: "int | None" = None) -> "Any":
        self.hardware.spend(10)
        if not self._active:
            raise RuntimeError("PWM is inactive")
        if duty is None:
            return self._duty
        if not 0 <= duty <= FULL_DUTY:
            raise ValueError("duty_u16 must be from 0 to 65536")
        self._duty = duty
        if self._pad.signal is self:
            self._pad.pwm_duty, self._pad.driven_in_sleep = FULL_DUTY - duty if self._inverted else duty, self._in_sleep
            self.hardware.outputs_changed()
        return None

    def duty(self, duty: "int | None" = None) -> "Any":
        if duty is not None and not 0 <= duty <= 1023:
            raise ValueError("duty must be from 0 to 1023")
        return self.duty_u16() >> 6 if duty is None else self.duty_u16(duty * FULL_DUTY // 1023)

    def duty_ns(self, duty_ns: "int | None" = None) -> "Any":
        period_ns = 1_000_000_000 // self._frequency_hz
        if duty_ns is None:
            return self.duty_u16() * period_ns // FULL_DUTY
        return self.duty_u16(duty_ns * FULL_DUTY // period_ns)

    def freq(self, frequency_hz: "int | None" = None) -> "int | None":
        if frequency_hz is None:
            return self._frequency_hz
        if not 0 < frequency_hz <= 40_000_000:
            raise ValueError("frequency must be from 1Hz to 40MHz")
        self._frequency_hz = frequency_hz
        return None

    def deinit(self) -> None:
        """The channel keeps the pad, at its idle level, until the pin is given a mode."""
        self._in_sleep = False
        if self._active:
            self.duty_u16(0)
        self._duty, self._frequency_hz = PWM._duty, PWM._frequency_hz
        self._active = self._inverted = False


class ADC(Peripheral):
    ATTN_0DB, ATTN_2_5DB, ATTN_6DB, ATTN_11DB = 0, 1, 2, 3

    def __init__(self, pin: "Any", *, atten: int = 3) -> None:
        self._pin = find_pin(self.hardware, pin)
        if self._pin not in self.hardware.board.soc.adc_pins:
            raise ValueError("invalid pin")
        self.atten(atten)

    def atten(self, atten: int) -> None:
        if not 0 <= atten <= 3:
            raise ValueError("invalid attenuation")
        self._most_mv = (950, 1250, 1750, 3100)[atten]

    def read_uv(self) -> int:
        hardware = self.hardware
        hardware.spend(50)
        pin, divider = hardware.board.battery_adc
        return 1000 * min(self._most_mv, hardware.battery_mv // divider) if pin == self._pin else 0

    def read_u16(self) -> int:
        return self.read_uv() // 1000 * 65535 // self._most_mv

    def read(self) -> int:
        return self.read_u16() >> 4
