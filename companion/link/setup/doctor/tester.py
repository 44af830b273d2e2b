"""Whoever holds the watch during the guided test, and all that they may be asked."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from enum import StrEnum
from typing import Protocol


class Question(StrEnum):
    EDGES = "Does a thin white line run along all four edges (on a round screen, four short ones)?"
    COLOURS = "Are the patches marked R, G and B red, green and blue, on black?"
    UPRIGHT = "As you would wear it, is the word Top at the top, and not mirrored?"
    PRESSED = "Did you press the {} button when asked?"
    DIMMED = "After Bright, was the screen dimmer, but readable?"
    STEADY = "Was the dim light steady, with no blinking or flicker?"
    LAID_DOWN = "Did the watch lie still while it said Lay me down?"
    SHOOK = "Did you shake it while it said Shake me?"
    LOOKED = "Did you look at it five times?"
    CAUGHT = "Did the screen light for at least four of your first five looks?"
    LIT_AGAIN = "After the last prompt went dark, did the screen light again before you plugged it in?"
    BATTERY = "Is a battery connected to the board?"
    CORRECT_AXES = "Store the axes that were measured, {}?"


class Tester(Protocol):
    def tell(self, text: str) -> None: ...

    def ask(self, question: Question, detail: str = "") -> bool | None:
        """None is no answer."""

    def prepare(self, instruction: str) -> bool:
        """Waits until it is done. False skips the step."""

    def wait(self, seconds: float) -> None: ...

    def now_s(self) -> float: ...


class TerminalTester:
    """A person at the keyboard. A question that gets no answer in time counts as skipped."""

    wait = staticmethod(time.sleep)
    now_s = staticmethod(time.time)  # which, unlike the monotonic clock, counts a laptop's sleep

    def __init__(self, tell: Callable[[str], None], patience_s: float = 90) -> None:
        self._tell, self._patience_s = tell, patience_s
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._reader: threading.Thread | None = None

    def tell(self, text: str) -> None:
        self._tell(text)

    def ask(self, question: Question, detail: str = "") -> bool | None:
        answers = {"y": True, "yes": True, "n": False, "no": False, "s": None, "skip": None, None: None}
        while (typed := self._read(f"{question.format(detail)} [y/n, or s to skip]")) not in answers:
            pass
        return answers[typed]

    def prepare(self, instruction: str) -> bool:
        return self._read(f"{instruction}, then press Enter [s to skip]") not in (None, "s", "skip", "n", "no")

    def _read(self, prompt: str) -> str | None:
        while not self._lines.empty():  # it came too late for the last question
            self._lines.get()
        self.tell(prompt)
        if not (self._reader and self._reader.is_alive()):
            self._reader = threading.Thread(target=self._read_line, daemon=True)
            self._reader.start()
        try:
            line = self._lines.get(timeout=self._patience_s)
        except queue.Empty:
            self.tell("No answer; skipped.")
            return None
        self._reader.join()
        return line

    def _read_line(self) -> None:
        # Unbuffered, since Python cannot exit while a thread waits inside sys.stdin.
        line = b""
        while not line.endswith(b"\n") and (byte := os.read(sys.stdin.fileno(), 1)):
            line += byte
        self._lines.put(line.decode(errors="replace").strip().lower() if line else None)
