"""`machine.Pin`, `PWM` and `ADC`."""

from shared_spec.portable import TYPE_CHECKING

from ..hardware.assembly import Hardware
from ..hardware.cpu import Cpu
from ..hardware.gpio import FULL_DUTY

if TYPE_CHECKING:
    from typing import Any

UNSET: "Any" = object()


class Peripheral:
    """`Machine` derives a class from each of these that is tied to one board."""

    hardware: Hardware
    cpu: Cpu

    def find_pin(self, pin: "Any") -> int:
        return self.hardware.gpio.find(pin.number if isinstance(pin, Pin) else pin)


def pin_number(pin: "Any") -> int:
    return pin if isinstance(pin, int) else int(pin.number)


class Pin(Peripheral):
    IN, OUT, OPEN_DRAIN = 1, 3, 7
    PULL_DOWN, PULL_UP = 1, 2
    IRQ_RISING, IRQ_FALLING, WAKE_LOW, WAKE_HIGH = 1, 2, 4, 5

    def __init__(self, pin: "Any", mode: "int | None" = None, pull: "int | None" = -1, **options: "Any") -> None:
        self.number = self.find_pin(pin)
        self._pad = self.hardware.gpio.pads[self.number]
        self._poller: "Any" = None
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
            if mode != Pin.IN and input_only:
                raise ValueError("pin can only be input")
            pad.route(None)
            pad.output, pad.open_drain = mode != Pin.IN, mode == Pin.OPEN_DRAIN
        if pull != -1 and not input_only:
            pad.pull = None if pull is None else int(pull == Pin.PULL_UP)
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

    def irq(self, handler: "Any" = None, trigger: int = 3) -> None:
        pollers, pad = self.hardware.pollers, self._pad
        if self._poller in pollers:
            pollers.remove(self._poller)
        last = [pad.level()]

        def poll() -> None:
            level = pad.level()
            if level != last[0] and not pad.in_rtc_mode:
                last[0] = level
                if trigger & (Pin.IRQ_RISING if level else Pin.IRQ_FALLING):
                    handler(self)

        if handler:
            self._poller = poll
            pollers.append(poll)


class PWM(Peripheral):
    def __init__(self, pin: "Any", *, freq: int = 5000, duty_u16: int = 32768, lightsleep: bool = False) -> None:
        self._pad = self.hardware.gpio.pads[pin_number(pin)]
        self._duty, self._frequency_hz = duty_u16, freq
        self.init(lightsleep=lightsleep)

    def init(self, *, freq: int = 0, duty_u16: int = -1, lightsleep: bool = False) -> None:
        self._frequency_hz = freq or self._frequency_hz
        self._pad.pwm_in_sleep, self._pad.pwm_duty = lightsleep, 0
        self.duty_u16(self._duty if duty_u16 < 0 else duty_u16)

    def duty_u16(self, duty: "int | None" = None) -> "int | None":
        self.hardware.spend(10)
        if self._pad.pwm_duty is None:
            raise RuntimeError("PWM is inactive")
        if duty is None:
            return self._duty
        if not 0 <= duty <= FULL_DUTY + 1:
            raise ValueError("duty_u16 must be from 0 to 65536")
        self._pad.pwm_duty = self._duty = min(duty, FULL_DUTY)
        self.hardware.outputs_changed()
        return None

    def freq(self, frequency_hz: int = 0) -> int:
        self._frequency_hz = frequency_hz or self._frequency_hz
        return self._frequency_hz

    def deinit(self) -> None:
        self.hardware.spend(10)
        self._pad.pwm_duty, self._pad.pwm_in_sleep, self._pad.value = None, False, 0
        self.hardware.outputs_changed()


class ADC(Peripheral):
    ATTN_0DB, ATTN_2_5DB, ATTN_6DB, ATTN_11DB = 0, 1, 2, 3

    def __init__(self, pin: "Any", *, atten: int = 3) -> None:
        self._pin = pin_number(pin)
        self._most_mv = (950, 1250, 1750, 2450)[atten]

    def read_uv(self) -> int:
        hardware = self.hardware
        hardware.spend(50)
        pin, divider = hardware.board.battery_adc
        return 1000 * min(self._most_mv, hardware.battery_mv // divider) if pin == self._pin else 0
