"""The ESP32's pads: what the CPU drives, what the board drives, and what floats."""

from shared_spec.portable import TYPE_CHECKING

from .wiring import Generic

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FULL_DUTY = 65535
_ESP32_RTC_PINS = (0, 2, 4, 12, 13, 14, 15, 25, 26, 27, 32, 33, 34, 35, 36, 37, 38, 39)


class Pad:
    def __init__(self) -> None:
        self.sources: "list[Callable[[], int | None]]" = []  # chips and buttons; any that pulls low wins
        self.resistor: "int | None" = None
        self.held = False
        self._held_duty: "int | None" = None
        self.reset()

    def reset(self) -> None:
        self.pwm_in_sleep = False
        self.value = 0
        self.pull: "int | None" = None
        self.route(None)

    def route(self, signal: "Any") -> None:
        """Give the pad to a bus or a PWM channel, or with None make it a plain input."""
        self.signal = signal
        self.output = self.open_drain = self.in_rtc_mode = False
        self.pwm_duty: "int | None" = None

    def hold(self, held: bool) -> None:
        self.held = False
        self._held_duty = self.duty()
        if self.pwm_duty is not None:
            self._held_duty = FULL_DUTY if self.pwm_duty > FULL_DUTY // 2 else 0
        self.held = held

    def duty(self) -> "int | None":
        """What the CPU drives, from 0 to FULL_DUTY, or None."""
        if self.held:
            return self._held_duty
        if self.pwm_duty is not None:
            return self.pwm_duty
        if not self.output or (self.open_drain and self.value):
            return None
        return FULL_DUTY if self.value else 0

    def level(self) -> "int | None":
        duty = self.duty()
        if duty is not None:
            return int(duty > 0)
        level = self.pull if self.resistor is None else self.resistor
        for source in self.sources:
            driven = source()
            if driven == 0:
                return 0
            if driven:
                level = 1
        return level


class Gpio:
    def __init__(self, board: "type[Generic]") -> None:
        self._s3 = board.s3
        missing = (22, 23, 24, 25) if board.s3 else (24, 28, 29, 30, 31)
        self.pads = {pin: Pad() for pin in range(49 if board.s3 else 40) if pin not in missing}
        for pin in board.pulled_up:
            self.pads[pin].resistor = 1
        for pin in board.pulled_down:
            self.pads[pin].resistor = 0

    def find(self, pin: "Any") -> int:
        if not isinstance(pin, int) or pin not in self.pads:
            raise ValueError("invalid pin")
        return pin

    def input_only(self, pin: int) -> bool:
        return not self._s3 and pin >= 34

    def is_rtc_pin(self, pin: int) -> bool:
        return pin <= 21 if self._s3 else pin in _ESP32_RTC_PINS

    def floats_in_light_sleep(self, pin: int) -> bool:
        pad = self.pads[pin]
        if pad.duty() is None:
            return True
        return self._s3 and not pad.held and not (pad.pwm_in_sleep and pad.pwm_duty is not None)

    def reset(self, holds_rtc_pins: bool = False, holds_digital_pins: bool = False) -> None:
        for pin, pad in self.pads.items():
            pad.reset()
            pad.held = pad.held and (holds_rtc_pins if self.is_rtc_pin(pin) else holds_digital_pins)
