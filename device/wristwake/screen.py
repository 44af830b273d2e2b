"""Keeps the panel and its backlight in step with what the watch wants shown."""

from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.unload import unload

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from wristwake.canvas import Canvas
    from wristwake.watch import Watch

    Face: TypeAlias = Callable[[Watch, Canvas, bool], object]

_PROMPT_MS = const(20)
_NEVER_MS = const(60_000)


class Screen:
    message: "str | None"
    # Set by startup.py; without a panel, there is no canvas and no built-in face
    canvas: "Canvas"
    face: "Face"
    _shown: object = ...  # the message on the panel; None for the face

    def __init__(self, watch: "Watch") -> None:
        self.lit = self._prepared = False
        self._due_ms = 0
        self.set_message(None, 0)
        self.needs_cpu = False  # the backlight is dimmed in a way that light sleep would stop
        self.powered = True  # the panel may be awake
        self._watch = watch
        self._board = watch.board

    def apply_settings(self) -> None:
        if self._board.panel:
            self._board.panel.turn(self._board.settings["orientation"])
            self._shown = ...
            if self.lit:
                self.set_brightness(self._board.settings["brightness"])

    # Lasts until the screen next lights or darkens.
    def set_brightness(self, percent: int) -> None:
        self.needs_cpu = bool(self._board.backlight.set_backlight(percent))

    # Takes the face's place from the next update() until the first one after its time is up.
    def set_message(self, text: "str | None", duration_ms: int) -> None:
        self.message, self._message_ms, self._message_at_ms = text, duration_ms, ticks_ms()

    # How long until the clock's next second, when the face is due to be drawn again. In the dark, never.
    def due_in_ms(self) -> int:
        return ticks_diff(self._due_ms, ticks_ms()) if self.lit else _NEVER_MS

    # A look may be coming. A panel that is slow to wake starts now, dark; the second update() after puts it to sleep.
    def prepare(self) -> None:
        panel = self._board.panel
        if panel and panel.wake_ms > _PROMPT_MS and not self.lit:
            self.powered = self._prepared = True
            panel.set_awake(True)

    # Draws before lighting, so that an old time is never seen. Safe to repeat after a failure.
    def update(self, wanted: bool) -> None:
        board = self._board
        if self.message is not None:
            if ticks_diff(ticks_ms(), self._message_at_ms) > self._message_ms:
                self.message = None
            else:
                wanted = True
        if wanted:
            now_ms = ticks_ms()
            self._due_ms = ticks_add(now_ms, 1000 - ticks_diff(now_ms, self._watch.clock.minute_at_ms) % 1000)
        if self._prepared:
            self._prepared = False
            if not wanted:
                return
        if board.panel:
            if wanted:
                self.powered = True
                self._draw()
                if not self.lit:
                    board.panel.wake()
                    self.set_brightness(board.settings["brightness"])
            elif self.lit or board.panel.awake:
                self.set_brightness(0)
                board.panel.sleep()
        self.powered = wanted
        if wanted != self.lit:
            self.lit = wanted
            self._watch.notify("on_screen", wanted)

    def _draw(self) -> None:
        blank = self._shown != self.message
        self._shown = self.message
        if blank:
            self.canvas.clear()
        try:
            if self.message is None:
                self.face(self._watch, self.canvas, blank)
            elif blank:
                from wristwake.message import draw_message

                unload("message")
                draw_message(self.canvas, self.message)
        except Exception as error:
            self._watch.fault("callback", error)
