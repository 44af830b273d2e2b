"""Checks a board's built-in axes against the wearer's first presses, then leaves the heap.

Whoever presses the button faces the watch, with its 12 o'clock raised. A press with the watch flat says nothing.
"""

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from wristwake.watch import Watch

_TILT_MG = const(300)
_FACE_DOWN_MG = const(-500)
_PRESSES = const(3)


class AxesCheck:
    def __init__(self, watch: "Watch") -> None:
        self._watch = watch
        self._agreed = 0  # presses in a row; negative for those that disagree

    def on_settings(self) -> None:
        if self._watch.settings["axes"]:
            self._watch.remove_service(self)

    def on_button(self, presses: int) -> None:
        watch = self._watch
        samples = watch.imu.samples
        x, y, z = samples[0], samples[1], samples[2]
        leans_one_way = z > _TILT_MG and max(abs(x), abs(y)) > max(2 * min(abs(x), abs(y)), _TILT_MG)
        if presses > 1 or not (leans_one_way or z < _FACE_DOWN_MG):
            return
        self._agreed = max(self._agreed, 0) + 1 if z > 0 and y > abs(x) else min(self._agreed, 0) - 1
        if abs(self._agreed) < _PRESSES:
            return
        watch.remove_service(self)
        if self._agreed < 0:
            watch.show_message("Dark when you look?\ncompanion calibrate")
        else:
            confirmed = {"axes": watch.board.axes}
            type(watch.settings)().update(confirmed)  # afresh, so that open_board()'s keywords are not stored too
            watch.settings.override(confirmed)
