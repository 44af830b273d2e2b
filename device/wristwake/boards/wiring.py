"""What a board file is given to fill in. It leaves the heap once the board is set up."""

import sys

import esp32
from machine import ADC, I2C, Pin

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.boards.board import Board
from wristwake.drivers.imu import Imu
from wristwake.settings import Settings
from wristwake.stages import attempt, persist, review
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

_TRIES = const(3)
_SCREEN_STAGES = ("backlight", "first draw", "first light")


class Wiring(Board):
    # Returns make(...), run as a stage of start-up; None if that part is left out.
    def start(self, stage: str, make: "Any", *arguments: "Any", **options: "Any") -> "Any":
        if stage == "panel" and any(name in self.left_out for name in _SCREEN_STAGES):
            return None
        made: list[Any] = []
        attempt(self, stage, persist, stage, lambda: made.append(make(*arguments, **options)))
        return made[0] if made else None

    # `sleep` returns whether the chip answered. One that has no reset line may be asleep since an earlier boot.
    def rest_touch(self, sleep: "Any", *arguments: "Any", was_reset: bool = True) -> None:
        if self.settings["touch"] == "off" and self.start("touch", sleep, *arguments) is False and was_reset:
            self.left_out["touch"] = "the touch chip does not answer"

    def open_i2c(self, sda: int, scl: int) -> I2C:
        self.i2c_pins = sda, scl
        self.i2c = I2C(0, sda=Pin(sda), scl=Pin(scl), freq=400_000)
        return self.i2c

    # `key` is the power chip's interrupt line, which reports its key. The first pin also ends a deep sleep.
    def add_buttons(self, *pins: int, key: "int | None" = None, pull_up: bool = False) -> None:
        self.button_numbers = pins if key is None else pins + (key,)
        pull = Pin.PULL_UP if pull_up else None
        self.buttons = tuple(Pin(pin, Pin.IN, pull, hold=pull_up) for pin in self.button_numbers)
        self._key = None if key is None else self.buttons[-1]
        esp32.wake_on_gpio(self.buttons, esp32.WAKEUP_ALL_LOW)  # each pin wakes by itself

    # `interrupt` is an RTC pin that the sensor drives high. A C3 or C6 has no ext0, and wakes on a timer instead.
    def add_imu(self, imu: Imu, interrupt: "int | None" = None) -> None:
        self.imu = imu
        if interrupt is not None and imu.has_watermark and hasattr(esp32, "wake_on_ext0"):
            esp32.wake_on_ext0(Pin(interrupt, Pin.IN), esp32.WAKEUP_ANY_HIGH)
            imu.use_interrupt()

    def add_battery_divider(self, pin: int, ratio: int) -> None:
        self._battery = ADC(Pin(pin), atten=ADC.ATTN_11DB)
        self._battery_ratio = ratio


def assemble(name: str, overrides: "dict[str, Any]") -> Board:
    settings = Settings()
    settings.override(overrides)
    given_up = review()
    for _ in range(_TRIES):
        wiring = Wiring(name or settings["board"], settings, dict(given_up))
        try:
            attempt(wiring, "board", _wire, wiring)
            break
        except (OSError, ValueError, ImportError) as error:
            wiring.problem = "cannot set up %s: %s" % (wiring.name or "the board", error)
    board = Board(wiring.name, settings, wiring.left_out)
    for attribute, value in wiring.__dict__.items():
        setattr(board, attribute, value)
    if not board.imu:
        board.imu = Imu(None, 0)
    if not board.rtc:
        from wristwake.drivers.system_clock import SystemClock

        board.rtc = SystemClock()
    unload("boards.wiring", "drivers.identities", "drivers.touch", "deep_sleep", "stages")
    return board


def _wire(wiring: Wiring) -> None:
    if not wiring.name:
        from wristwake.boards.detect import only_candidate

        wiring.name = only_candidate()
    prefix = "wristwake.boards."
    try:
        __import__(prefix + wiring.name.replace("-", "_").replace(".", "_"), None, None, ["wire"]).wire(wiring)
    finally:  # one board's file may build on another's
        unload(*[name[10:] for name in sys.modules if name.startswith(prefix) and name != prefix + "board"])
