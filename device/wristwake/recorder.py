"""Takes the wearer through a plan of sequences with no computer, and writes a log of each.

The plan is one file with a line of JSON for each sequence. Its name is the number of the next line, so one rename
records progress, and no sequence is ever started twice.
"""

import json
import os

from shared_spec import log_file
from shared_spec.frame import COUNT_MASK, RATE_HZ
from shared_spec.journal_file import STAMP_BYTES
from shared_spec.model_file import CONTEXT
from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER
from wristwake.drivers.imu import FOR_LOG
from wristwake.log import Log
from wristwake.once import call_once

if TYPE_CHECKING:
    from array import array
    from typing import Any

    from wristwake.sensor_tap import Tap
    from wristwake.watch import Watch

_PLAN = DATA_FOLDER + "/plan/"
_LOGS = DATA_FOLDER + "/logs"
_READY_SAMPLES = const(100)
_PRESS_SERIES_SAMPLES = const(25)
_STAMP_EVERY_SAMPLES = const(750)  # the sensor's rate drifts from the clock's, and the clock may be set
_WAIT_TENTHS = (10, 8, 12, 9, 11)  # uneven, so that the wearer does not move ahead of the cue


def _checked(sequence: "Any") -> "Any":
    if type(sequence) is dict and sequence.get("version") in range(1, log_file.PLAN_VERSION + 1) and "gyro" in sequence:
        counts = [sequence.get(name) for name in ("wait", "look", "lower", "looks", "samples")]
        texts = [sequence.get("file"), sequence.get("offer"), sequence.get("title"), sequence.get("gesture", "")]
        if {type(each) for each in counts} == {int} and {type(each) for each in texts} == {str}:
            return sequence
    raise ValueError("the recording plan is damaged, or from another release")


class Recorder:
    """A service of the watch for as long as there is a plan."""

    def __init__(self, watch: "Watch", number: int) -> None:
        self.watch = watch
        self.number = number
        self.log: Log | None = None
        self._tap: Tap | None = None
        self.cueing = False  # only a cue may light the screen
        self._presses = self._since_press = 0
        self._read_sequence()
        watch.recorder = self
        watch.add_service(self)

    def _read_sequence(self) -> None:
        with open(_PLAN + str(self.number), "rb") as file:
            for _ in range(self.number + 1):
                self._line = file.readline()
        self.sequence: Any = None  # or a line that is refused would leave the last one to be recorded over
        if self._line:
            self.sequence = _checked(json.loads(self._line))

    # Says what comes next, or that the plan is done.
    def offer(self, before: str = "") -> None:
        if self.sequence:
            self.watch.show_message(before + self.sequence["offer"] + "\nPress twice to start", 15)
        else:
            self.cancel("Recording done")

    def cancel(self, message: str) -> None:
        self._close(message)
        self.watch.remove_service(self)
        self.watch.recorder = None
        self.watch.show_message(message + "\ncompanion sync", 15)
        os.remove(_PLAN + str(self.number))

    def on_button(self, presses: int) -> None:
        self._presses, self._since_press = presses, 0
        if presses == 1:
            if self.log:
                self.on_glance()
            else:
                self.offer()

    def on_glance(self) -> None:
        if self.log:
            self._show("Recording\nPress twice to end", 3)

    def on_batch(self, samples: "array[int]", count: int) -> None:
        try:
            if self.log:
                self._record(self.log, samples, count)
            if self._presses:
                self._since_press += count
                # A third press would be meant for the radio.
                if self._since_press > _PRESS_SERIES_SAMPLES:
                    presses, self._presses = self._presses, 0
                    if presses == 2 and self.log:
                        self._finish("Ended early")
                    elif presses == 2 and self.sequence:
                        self._start()
        except OSError as error:
            self.watch.fault("storage", error)
            self.cancel("Flash full")

    def _start(self) -> None:
        watch, sequence = self.watch, self.sequence
        flash = os.statvfs("/")
        free_blocks = flash[4] if 0 <= flash[4] <= flash[2] else 0  # the count wraps when the flash is nearly full
        self._room_bytes = flash[1] * free_blocks - log_file.KEPT_FREE_BYTES
        if self._room_bytes <= 0:
            self.cancel("Flash full")
            return
        makers = call_once("log_makers", "describe", watch)
        if "logs" not in os.listdir(DATA_FOLDER):
            os.mkdir(_LOGS)
        os.rename(_PLAN + str(self.number), _PLAN + str(self.number + 1))
        self.number += 1
        self._with_gyro = sequence["gyro"] and watch.imu.has_gyro
        self.log = Log(open(_LOGS + "/" + sequence["file"], "wb"), self._line, self._with_gyro)  # noqa: SIM115
        self._counted = watch.sample_count
        self._now = -_READY_SAMPLES
        self._cues = self._stamp_at = 0
        self.log.mark(log_file.MAKERS, 0, makers)
        if CONTEXT in watch.kept:  # only a program that holds it can add a sensor
            self._tap = call_once("sensor_tap", "open_tap", watch)
        self._cue_at = sequence["wait"]
        self._cue(sequence["looks"] > 0)
        verb = "Move" if "gesture" in sequence else "Look"
        self._show("Get ready" + ("\n%s when the screen lights" % verb if self.cueing else ""), 3)
        self._ask_for_gyro(self._with_gyro, True)

    def _cue(self, cueing: bool) -> None:
        self.cueing = cueing
        self.watch.configure_glance()

    def _ask_for_gyro(self, on: bool, unbroken: bool) -> None:
        try:
            self.watch.imu.ask_gyro(FOR_LOG, on, unbroken)
        except OSError as error:  # the driver tries again, and this is no fault of the flash
            self.watch.fault("i2c", error)

    def _record(self, log: Log, samples: "array[int]", count: int) -> None:
        watch, sequence = self.watch, self.sequence
        self._now = now = self._now + ((watch.sample_count - self._counted) & COUNT_MASK)
        self._counted = watch.sample_count
        if now >= self._stamp_at:
            self._stamp_at = now + _STAMP_EVERY_SAMPLES
            stamp = bytearray(STAMP_BYTES)
            watch.clock.stamp(stamp)
            log.mark(log_file.CLOCK, now, stamp)
        for text in self._tap.take() if self._tap else ():
            if now >= 0:
                log.mark(log_file.READING, now, text)
        if now >= count and (watch.imu.gyro_ready or not self._with_gyro):
            log.add(now - count, samples, watch.imu.gyro if self._with_gyro else samples, count)
        if log.size_bytes >= self._room_bytes:
            self.cancel("Flash full")
        elif now < self._cue_at:
            pass
        elif self._cues == 2 * sequence["looks"]:
            self._finish("Done")
        else:
            self._cues += 1
            gesture = sequence.get("gesture")
            if self._cues & 1:
                log.mark(log_file.LOOK_CUE, now)
                self._cue_at = now + sequence["look"]
                self._show("Now: " + gesture if gesture else "Look, and keep looking", 2 + sequence["look"] // RATE_HZ)
            else:
                log.mark(log_file.LOWER_CUE, now)
                self._cue_at = now + sequence["lower"]
                if self._cues < 2 * sequence["looks"]:
                    self._cue_at += sequence["wait"] * _WAIT_TENTHS[self._cues // 2 % 5] // 10
                self._show("Rest" if gesture else "Lower your arm", 1)

    def _show(self, text: str, seconds: int) -> None:
        left_s = max(self.sequence["samples"] - self._now, 0) // RATE_HZ
        self.watch.show_message("%s\n%d:%02d left" % (text, left_s // 60, left_s % 60), seconds)

    def _finish(self, why: str) -> None:
        self._close(why)
        self._read_sequence()
        self.offer(why + ". Next:\n")

    def _close(self, why: str) -> None:
        log, self.log = self.log, None
        if self._tap:
            self._tap.close()
            self._tap = None
        if log:
            try:
                with log.file:
                    log.flush()
                    log.mark(log_file.END, max(self._now, 0), why.encode())
            except OSError as error:
                self.watch.fault("storage", error)
            self._ask_for_gyro(False, False)
            self._cue(False)
