"""A virtual wearer for the guided test. It does as it is told, and answers from what the fake hardware shows."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from companion.link.setup.calibration import POSES
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.tester import Question
from companion.virtual.hardware.wiring import BOARDS
from companion.virtual.watch import VirtualWatch
from companion.virtual.wearer import Wearer
from shared_spec.frame import ONE_G_MG, RATE_HZ

_GLANCE_S = 0.5  # between its looks at the screen
_REACTION_S = 0.4
_DARKENS_S = 12
_GIVES_UP_S = 60  # on a watch that shows nothing new
_PRIMARIES = ([255, 0, 0], [0, 255, 0], [0, 0, 255])


class VirtualTester:
    """With `agrees=False` it declines the offers to change the watch."""

    def __init__(self, bench: Bench, tell: Callable[[str], None] = lambda _: None, agrees: bool = True) -> None:
        assert isinstance(bench.virtual, VirtualWatch)
        self._watch, self._tell, self._agrees = bench.virtual, tell, agrees
        self._wiring = BOARDS[self._watch.board]
        self._orientation = bench.watch.settings()["orientation"]  # read now, since the looks come unplugged
        self._prompt = ""
        self._plug_in_at_s = 0.0  # while the cable is out
        self._done: set[Question] = set()
        self._pressed: set[str] = set()
        self._levels: dict[str, list[int]] = {}  # of the backlight, while each of its two prompts showed

    def tell(self, text: str) -> None:
        self._tell(text)
        if "three times" in text and text.startswith("Once"):
            self._obey(text)

    def now_s(self) -> float:
        return self._watch.time_s

    def wait(self, seconds: float) -> None:
        """While the cable is out, it stays away from the computer."""
        end_s = self.now_s() + seconds
        while self.now_s() < max(end_s, self._plug_in_at_s):
            self._watch.advance(_GLANCE_S)
            while (prompt := self._read()) != self._prompt:
                self._prompt = prompt
                self._plug_in_at_s = self._plug_in_at_s and self.now_s() + _GIVES_UP_S
                self._obey(prompt)
        if self._plug_in_at_s:
            self._plug_in()

    def prepare(self, instruction: str) -> bool:
        self._tell(f"{instruction}. (The virtual wearer does.)")
        for pose in POSES:
            if pose.instruction == instruction:
                self._watch.play(self._as_worn(pose.held_mg()))
        if instruction.startswith("Plug"):
            self._plug_in()
        return True

    def ask(self, question: Question, detail: str = "") -> bool:
        answer = bool(self._answer(question, detail))
        self._tell(f"{question.format(detail)} (The virtual wearer says {'yes' if answer else 'no'}.)")
        return answer

    def _read(self) -> str:
        return self._watch.bridge.call("message") or ""

    def _obey(self, prompt: str) -> None:
        watch = self._watch
        if prompt.startswith("Unplug"):
            watch.pull_cable()
            self._plug_in_at_s = self.now_s() + _GIVES_UP_S
        if prompt.startswith("When dark"):
            self._await_change(prompt)
            watch.advance(1)
        if button := re.search(r"[Pp]ress (?:the (\w+)|a) button", prompt):
            self._press(button[1])
        if prompt.startswith("When dark"):
            lightings = watch.status()["lightings"]
            watch.advance(4)
            if watch.status()["lightings"] > lightings:
                self._done.add(Question.LIT_AGAIN)
            elif not watch.status()["running"]:
                watch.reset()
        if prompt.endswith("Plug me in"):
            self._plug_in()
        elif prompt.endswith("three times"):
            watch.advance(1)
            for _ in range(3):
                watch.press()
                watch.advance(0.2)
            self._plug_in_at_s = 0
        elif prompt.startswith(("Bright", "Dim")):
            self._watch_light(prompt)
        elif prompt.startswith("Lay me down"):
            watch.play([[0, 0, ONE_G_MG]])
            self._done.add(Question.LAID_DOWN)
        elif prompt.startswith("Shake"):
            watch.play([[0, 400 * (-1) ** (sample // 3), ONE_G_MG] for sample in range(RATE_HZ)])
            self._done.add(Question.SHOOK)
        elif "look at me" in prompt:
            self._look(prompt)

    def _plug_in(self) -> None:
        self._watch.set_usb_power(True)
        self._plug_in_at_s = 0

    def _await_change(self, prompt: str) -> None:
        end_s = self.now_s() + _DARKENS_S
        while self._read() == prompt and self.now_s() < end_s:
            self._watch.advance(_GLANCE_S)

    def _press(self, name: str | None) -> None:
        # As the makers of the StickC label them.
        labels = {"front": "a", "side": "b", "power": "power"} if "a" in self._wiring.buttons else {}
        self._watch.advance(_REACTION_S)
        self._watch.press(labels.get(name or ""))
        self._pressed.add(name or "")

    def _watch_light(self, prompt: str) -> None:
        from_ms = 1000 * self.now_s() + 200  # the prompt may still be on its way to the panel
        self._watch.advance(0.2 + (3 if prompt.startswith("Dim") else 0.5))
        log = self._watch.bridge.call("backlight_log")
        before = [level for at_ms, level in log if at_ms <= from_ms]
        self._levels[prompt[:3]] = before[-1:] + [level for at_ms, level in log if at_ms > from_ms]

    def _look(self, prompt: str) -> None:
        wearer = Wearer()
        self._watch.play(self._as_worn(wearer.activity("standing", 2)))
        self._await_change(prompt)
        caught = 0
        for _ in range(5):
            self._watch.play(self._as_worn(wearer.activity("standing", 2)))
            start_s = self._watch.play(self._as_worn(wearer.look("standing", 1.5)[0]))
            caught += any(on_s >= start_s for on_s, _ in self._watch.screen_log())
        self._done.add(Question.LOOKED)
        if caught >= 4:
            self._done.add(Question.CAUGHT)

    def _as_worn(self, accel_mg: NDArray[np.int16]) -> NDArray[np.int16]:
        """Poses follow the text on the screen, which the `orientation` setting turns."""
        for _ in range(self._orientation // 90):
            accel_mg = np.column_stack([accel_mg[:, 1], -accel_mg[:, 0], accel_mg[:, 2]])
        return accel_mg

    def _answer(self, question: Question, detail: str) -> object:
        match question:
            case Question.EDGES | Question.COLOURS | Question.UPRIGHT:
                return self._see_picture()[question]
            case Question.DIMMED:
                return 0 < max(self._levels.get("Dim", [0])) < max(self._levels.get("Bri", [0]))
            case Question.STEADY:
                return len(set(self._levels.get("Dim", ()))) == 1
            case Question.PRESSED:
                return detail in self._pressed
            case Question.BATTERY:
                return self._wiring.battery_mah
            case Question.CORRECT_AXES:
                return self._agrees
        return question in self._done

    def _see_picture(self) -> dict[Question, bool]:
        turns = self._orientation // 90
        pixels = np.rot90(np.asarray(self._watch.picture().convert("RGB")), turns)
        height, width, _ = pixels.shape
        # Clear of the patches, yet on the glass of a round screen.
        row, column = pixels[height // 2 - 18], pixels[:, width // 2 - 14]
        sides = [line[:6] for line in (row, row[::-1], column, column[::-1])]
        patches = [pixels[height // 2, width * quarter // 4].tolist() for quarter in (1, 2, 3)]
        yellow = np.argwhere((pixels[..., 0] != pixels[..., 2]) & (pixels[..., 1] == 255) & (pixels.sum(2) == 510))
        mark_on_top = len(yellow) > 0 and yellow[:, 0].max() < height // 4
        return {
            Question.EDGES: all((side[0] == 255).all() and not side[-1].any() for side in sides),
            Question.COLOURS: patches == list(_PRIMARIES),
            Question.UPRIGHT: mark_on_top and _reads_forward(pixels[22:46, width // 2 - 30 : width // 2 + 30]),
        }


def _reads_forward(word: NDArray[np.uint8]) -> bool:
    """In "Top" the tall letter comes first, and the one that hangs down last."""
    rows, columns = np.nonzero(word.min(axis=2) > 127)
    return len(rows) > 0 and columns[rows == rows.min()].mean() < columns[rows == rows.max()].mean()
