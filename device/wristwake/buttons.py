"""Turns what the buttons' lines do into presses, counts those in a row, and acts on them."""

from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.chip import LONG

if TYPE_CHECKING:
    from machine import Pin

    from wristwake.watch import Watch

_PRESS_SERIES_MS = const(800)  # between presses that count as in a row
_LONG_PRESS_MS = const(1000)


class Buttons:
    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self._presses = self._pressed_at_ms = 0
        self.darkened = False  # by the program, since this press began

    # `line` is a button's that is low, or None. `before` and the result say what it is doing: 0, DOWN or LONG.
    def sense(self, line: "Pin | None", before: int) -> int:
        watch = self.watch
        now = watch.board.is_press(line) if line else 0
        if now:
            watch.stay_awake()
            now_ms = ticks_ms()
            since_ms = ticks_diff(now_ms, self._pressed_at_ms)
            if not before:
                self._presses = self._presses + 1 if 0 <= since_ms < _PRESS_SERIES_MS else 1
                self._pressed_at_ms = now_ms
            elif since_ms >= _LONG_PRESS_MS or before == LONG:
                now = LONG
        elif line and watch.board.power.usb_powered() != watch.usb_powered:  # type: ignore[union-attr]
            watch.tend_soon()  # the power chip's other news
        if now == before:
            pass
        elif watch.hooks["on_press"] and not watch.recorder:  # a recording is worked by the buttons
            watch.press_offers.change(line, before, now, self._presses)
        else:
            if not before:
                self.press(self._presses)
            if now == LONG:
                watch.notify("on_hold")
        return now

    # What a press does unless a program takes it.
    def press(self, presses: int) -> None:
        self.darkened = False
        self.watch.notify("on_button", presses)  # first, so that it can tell whether the screen was dark
        if not self.darkened:
            self.watch.light()
