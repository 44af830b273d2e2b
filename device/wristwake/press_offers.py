"""Offers each press to a program's on_press functions, once its length is known. Loaded with the first of them."""

from shared_spec.portable import TYPE_CHECKING
from wristwake.drivers.chip import LONG

if TYPE_CHECKING:
    from machine import Pin

    from wristwake.watch import Watch


class PressOffers:
    def __init__(self, watch: "Watch") -> None:
        self._watch = watch
        self._button = 0
        self._left_in_a_row = 0  # presses that no function took

    # `before` and `now` differ, and are 0, DOWN or LONG.
    def change(self, line: "Pin | None", before: int, now: int, presses: int) -> None:
        watch = self._watch
        if not before:
            self._button = watch.board.buttons.index(line)
        if now != LONG and (now or before == LONG):
            return
        taken = False
        for _, function in watch.hooks["on_press"]:
            try:
                taken = function(self._button, presses, now == LONG) is True or taken
            except Exception as error:
                watch.fault("callback", error)
        self._left_in_a_row = 0 if taken else self._left_in_a_row + 1 if presses > 1 else 1
        if not taken:
            watch.buttons.press(self._left_in_a_row)
            if now == LONG:
                watch.notify("on_hold")
