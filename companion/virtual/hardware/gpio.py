"""The ESP32's pads: what the CPU drives, what the board drives, and what floats.

Follows MicroPython's ports/esp32/machine_pin.h, and ESP-IDF's gpio.c, rtc_io.c, sleep_gpio.c and rtc_io_reg.h.
"""

from shared_spec.portable import TYPE_CHECKING

from .boards.generic import Generic

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FULL_DUTY = 65535
_ESP32_RTC_PINS = (0, 2, 4, 12, 13, 14, 15, 25, 26, 27, 32, 33, 34, 35, 36, 37, 38, 39)
# An S3's pad has other resistors while it serves ext0 or ext1, and these are on after a reset.
_S3_RTC_PULLS = {0: 0, 1: 1, 2: 0, 3: 1, 4: 0, 5: 0, 6: 1, 19: 0, 20: 0, 21: 0}


class Pad:
    def __init__(self) -> None:
        self.sources: "list[Callable[[], int | None]]" = []  # chips and buttons; any that pulls low wins
        self.resistor: "int | None" = None
        self.rtc_pull: "int | None" = None
        self.poller: "Any" = None
        self.held = False
        self._held_duty: "int | None" = None
        self.reset()

    def reset(self) -> None:
        self.value = 0
        self.pull: "int | None" = None
        self.route(None)

    def route(self, signal: "Any") -> None:
        """Give the pad to a bus or a PWM channel, or with None make it a plain input."""
        self.signal = signal
        self.output = self.open_drain = self.in_rtc_mode = self.driven_in_sleep = False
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
        level = self.resistor
        if level is None:
            level = self.rtc_pull if self.in_rtc_mode else self.pull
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
        missing: "tuple[int, ...]" = (22, 23, 24, 25, 26) if board.s3 else (24, 28, 29, 30, 31)
        if "SPIRAM" in board.build:
            missing += (33, 34, 35, 36, 37) if board.s3 else (16, 17)
        self.pads = {pin: Pad() for pin in range(49 if board.s3 else 40) if pin not in missing}
        for pin in board.pulled_up:
            self.pads[pin].resistor = 1
        for pin in board.pulled_down:
            self.pads[pin].resistor = 0
        self.reset_rtc_pulls()

    def reset_rtc_pulls(self) -> None:
        for pin, pad in self.pads.items():
            pad.rtc_pull = _S3_RTC_PULLS.get(pin) if self._s3 else None

    def input_only(self, pin: int) -> bool:
        return not self._s3 and pin >= 34

    def is_rtc_pin(self, pin: int) -> bool:
        return pin <= 21 if self._s3 else pin in _ESP32_RTC_PINS

    def floats_in_light_sleep(self, pin: int) -> bool:
        pad = self.pads[pin]
        if pad.duty() is None:
            return True
        return self._s3 and not pad.held and not pad.driven_in_sleep

    def stop_pwm(self) -> None:
        for pad in self.pads.values():
            if pad.pwm_duty is not None:
                pad.pwm_duty, pad.driven_in_sleep = 0, False

    def reset(self, holds_rtc_pins: bool = False, holds_digital_pins: bool = False) -> None:
        for pin, pad in self.pads.items():
            pad.reset()
            pad.held = pad.held and (holds_rtc_pins if self.is_rtc_pin(pin) else holds_digital_pins)
