"""The panel as wired on a board, with its supply and backlight, and a log of when it could be seen.

In light sleep a PWM counter stops (ESP-IDF's ledc.c), and an S3's pads float unless they are held (sleep_gpio.c).
"""

from shared_spec.portable import TYPE_CHECKING, const

from .boards.generic import Generic
from .chip import Rules
from .clock import Clock
from .gpio import FULL_DUTY, Gpio

if TYPE_CHECKING:
    from typing import Any

# White LEDs fed straight from a rail. Between these, their light is taken to grow evenly.
_DARK_MV = const(2400)
_FULL_MV = const(3300)


class Screen:
    def __init__(self, clock: Clock, rules: Rules, board: "type[Generic]", gpio: Gpio, pmu: "Any", pixels: bool):
        self._clock, self._rules, self._board, self._gpio, self._pmu = clock, rules, board, gpio, pmu
        self.panel = board.panel(clock, rules, board.glass, pixels) if board.panel else None
        self.lit = False
        self.lightings = 0
        self.changes_ms: "list[int] | None" = [] if pixels else None  # on, off, on, ...
        self.light = 0  # what an eye sees, from 0 to FULL_DUTY
        self.light_log: "list[tuple[int, int]]" = []  # the time in ms and the light, at each change
        self._running = True
        self._duty_in_sleep: "int | None" = None

    def _supplied(self, rails: int) -> bool:
        return not rails or self._pmu.rails_on(rails)

    def brightness(self) -> int:
        """The backlight, from 0 to FULL_DUTY."""
        board = self._board
        if not self.panel or not self._supplied(board.backlight_rails):
            return 0
        duty = self._duty_in_sleep
        if duty is None:
            duty = (self._gpio.pads[board.backlight].duty() or 0) if board.backlight >= 0 else FULL_DUTY
        if not board.backlight_rails:
            return duty
        return int(duty * max(0, min(self._pmu.backlight_mv(), _FULL_MV) - _DARK_MV) // (_FULL_MV - _DARK_MV))

    def update(self) -> None:
        """Called after anything that could change what is seen."""
        board, panel = self._board, self.panel
        if not panel:
            return
        in_reset = board.panel_reset >= 0 and self._gpio.pads[board.panel_reset].level() == 0
        running = self._supplied(board.panel_rails) and not in_reset
        if running != self._running:
            self._running = running
            panel.reset()
        light = self.brightness() if panel.awake and panel.on else 0
        if light != self.light and self.changes_ms is not None:
            self.light_log.append((self._clock.ms, light))
        self.light, lit = light, light > 0
        if lit != self.lit:
            self.lit = lit
            self.lightings += lit
            if self.changes_ms is not None:
                self.changes_ms.append(self._clock.ms)

    def transfer(self, data: "Any") -> None:
        pads, panel = self._gpio.pads, self.panel
        if not panel or pads[self._board.chip_select].level() != 0:
            self._rules.broken("SPI: bytes sent while the panel was not selected")
        elif not self._running:
            panel.broken("bytes sent while it had no power or was held in reset")
        elif pads[self._board.data_command].level():
            panel.data(data)
        else:
            for command in data:
                panel.command(command)
            self.update()

    def enter_light_sleep(self) -> None:
        board, gpio = self._board, self._gpio
        if not self.panel:
            return
        if board.backlight >= 0 and self._supplied(board.backlight_rails):
            duty = gpio.pads[board.backlight].duty() or 0
            if gpio.floats_in_light_sleep(board.backlight):
                self._rules.broken("light sleep: the backlight pin floats")
                self._duty_in_sleep = 0
            elif 0 < duty < FULL_DUTY:
                self._rules.broken("light sleep: PWM stops, so the backlight blinks")
                phase = ((self._clock.ms & 0xFFF) * 40503 + self._clock.us * 65) & FULL_DUTY
                self._duty_in_sleep = FULL_DUTY if phase < duty else 0
            if self._duty_in_sleep is not None:
                self.update()
        if self._running and gpio.floats_in_light_sleep(board.chip_select):
            self._rules.broken("light sleep: the panel's chip select floats")
        if self._running and board.panel_reset >= 0 and gpio.floats_in_light_sleep(board.panel_reset):
            self._rules.broken("light sleep: the panel's reset pin floats")
            self.panel.reset()
            self.update()

    def leave_light_sleep(self) -> None:
        if self._duty_in_sleep is not None:
            self._duty_in_sleep = None
            self.update()

    def log(self) -> "list[tuple[float, float | None]]":
        """Each lighting's start and end in seconds; None while it lasts."""
        times: "list[Any]" = [ms / 1000 for ms in self.changes_ms or ()] + [None]
        return [(times[at], times[at + 1]) for at in range(0, len(times) - 1, 2)]
