"""The loop: drain the FIFO, decide, act, sleep. All that can wait is done every one to three seconds, in _tend."""

from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

import machine

from shared_spec.frame import COUNT_MASK
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.boards import open_board
from wristwake.drivers.imu import OVERFLOWED
from wristwake.hooks import Hooks
from wristwake.kernels.detector import judge
from wristwake.kernels.glance import BATCH_SAMPLES, LIT_SAMPLES, RAISED, TIMED_OUT
from wristwake.unload import unload

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from wristwake.alarms import Alarms
    from wristwake.boards.board import Board
    from wristwake.buttons import Buttons
    from wristwake.clock import Clock
    from wristwake.diary import Diary
    from wristwake.drivers.imu import Imu
    from wristwake.glance import Glance
    from wristwake.journal import Journal
    from wristwake.link import Link
    from wristwake.pedometer import Pedometer
    from wristwake.press_offers import PressOffers
    from wristwake.recorder import Recorder
    from wristwake.sampler import Sampler
    from wristwake.scheduler import Scheduler
    from wristwake.screen import Face, Screen
    from wristwake.settings import Settings

_AWAKE_MS = const(30_000)
_POLL_MS = const(20)  # while awake
_TEND_SAMPLES = const(25)  # three times as many while idle
_LATE_TEND_MS = const(1200)
_BACKLOG_SAMPLES = const(12)  # no full read gives fewer
_MOST_BACKLOG_READS = const(11)  # a whole FIFO; a slow callback must not starve the rest
_WATCHDOG_MS = const(15_000)
_PARKED_WATCHDOG_MS = const(1_000_000_000)  # it cannot be stopped, and must not reboot the board under mpremote


class Watch(Hooks):
    """`face(watch, canvas, blank)` replaces the built-in face; docs/watch-api.md has the rest."""

    # Set by startup.py and parts.py: the half of this class that leaves the heap between uses
    battery_percent: int
    buttons: "Buttons"
    calibrated: bool
    clock: "Clock"
    diary: "Diary | None"
    glance: "Glance"
    imu: "Imu"
    journal: "Journal | None"
    kept: "tuple[int, ...]"  # the kinds that a program has asked for
    link: "Link"
    loses_nothing: bool  # by a deep sleep
    model_state: "tuple[int, str]"  # the number of the model in force, and why another was passed over
    parts: "dict[int, Any]"  # the learned parts that are loaded, by their kind in a model file
    pedometer: "Pedometer | None"
    problem: "str | None"
    quiet_minutes: "tuple[int, int]"
    recorder: "Recorder | None"
    sample_count: int
    sampler: "Sampler"
    scheduler: "Scheduler | None"
    screen: "Screen"
    settings: "Settings"
    steps: "int | None"  # today's; None while switched off
    usb_powered: bool
    _watchdog: "machine.WDT | None"  # None if it is another's to run

    # Made by extras.py when a program first asks
    alarms: "Alarms"
    memory: "dict[str, object]"
    press_offers: "PressOffers"

    # No properties here or in the sensors' drivers: one makes every attribute store several times as slow.
    # Where it is often done, an object is tested with `is None`, which costs a tenth as much as its truth.
    # No defaults on the class either: the first store of a new attribute can allocate.
    def __init__(self, board: "Board | None" = None, face: "Face | None" = None) -> None:
        super().__init__()
        self._tend_at = 0
        self.board = board or open_board()
        self._has_slept = False
        self._awake_ms = _AWAKE_MS
        self._tended_at_ms = ticks_ms()
        self._passes: Iterable[None] = ()
        _startup().start(self, face)
        self.settings.on_change = lambda: _parts().apply_settings(self)  # made here, or it would keep parts.py loaded

    # Raises ModelError, and keeps the table in use, if the new one is not valid. A part that is off only checks it.
    def install_table(self, kind: int, table: bytes) -> None:
        part = self.parts.get(kind)
        try:
            if part:
                part.load(table)
                if self.scheduler and self.scheduler.policy is part:
                    self.scheduler.use(part, part.interval)  # type: ignore[union-attr]
            else:
                _parts().offer_table(self, kind, table)
        finally:
            unload("glance_table", "context_table", "sensing_table", "gesture_table")
            unload("sensing_setup", "shared_spec.model_file")

    # Loads the parts that have gained work, and drops those that have none.
    def fit_learned_parts(self) -> None:
        _parts().fit_learned_parts(self)

    # A wake is mostly spent waiting for a bus, so the slowest clock that the radio allows is the cheapest.
    def run(self, cpu_hz: int = 80_000_000) -> None:
        if not _startup().may_run(self):
            return
        machine.freq(cpu_hz)
        try:
            self._set_watchdog(_WATCHDOG_MS)
            self.stay_awake()
            for _ in self._loop():
                self.rest()
                if self._has_slept:  # the first sleep is a stage of start-up
                    break
            for _ in self._loop(machine.lightsleep):
                self.rest()
        finally:
            self._set_watchdog(_PARKED_WATCHDOG_MS)
            self.darken()

    # One pass. Call it at least every 100 ms, or alternate it with rest().
    def step(self) -> None:
        if self.link.busy:
            self.link.poll()
        self._tend_if_due()
        while True:
            for _ in self._passes:
                return
            self._passes = self._loop()  # the first, or Ctrl-C ended the last

    # Returns when step() has work: after a light sleep if nothing keeps the watch awake.
    def rest(self) -> None:
        try:
            if self._awake_ms or self.screen.needs_cpu or "sleep" in self.board.left_out:
                if self.link.wait(_POLL_MS):
                    self.stay_awake()
            elif self._has_slept:
                machine.lightsleep(max(min(self.imu.sleep_ms, self.screen.due_in_ms()), 1))
            else:
                self._has_slept = _startup().first_sleep(self)
            self._tend_if_due()
        except Exception as error:
            self._note_error(error)

    def stay_awake(self, duration_ms: int = _AWAKE_MS) -> None:
        self._awake_ms = max(self._awake_ms, duration_ms + ticks_diff(ticks_ms(), self._tended_at_ms))

    # Ends what stay_awake began.
    def allow_sleep(self) -> None:
        self._awake_ms = 0

    # Lights the screen as a button does.
    def light(self) -> None:
        self.glance.light()
        self.screen.update(True)

    def darken(self) -> None:
        self.buttons.darkened = True
        self.glance.darken()
        self.show_message(None)

    # Lights the screen with this text in place of the face. None takes it down.
    def show_message(self, text: "str | None", seconds: int = 5) -> None:
        self.screen.set_message(text, 1000 * seconds)
        self.screen.update(self.glance.lit)

    def read_battery(self) -> int:
        self.battery_percent = self.board.battery_percent()
        return self.battery_percent

    # Does not return: the watch boots again when it is picked up, its button is pressed or an alarm is due.
    def deep_sleep(self) -> None:
        from wristwake.deep_sleep import enter

        enter(self)

    # Whether nothing is lit, plugged in or talking.
    def is_idle(self) -> bool:
        return not (self._awake_ms or self.screen.lit)

    # Brings the work of each second forward to the next pass.
    def tend_soon(self) -> None:
        self._tend_at = 0

    # Counts samples that the parts never saw.
    def skip(self, samples: int) -> None:
        self.sample_count += samples
        self.glance.restart()
        self.notify("on_gap", samples)

    # A generator, because a local costs a fifth of an attribute, and resuming half of a call.
    # Given `lightsleep`, it sleeps by itself, and yields only while the watch is lit or kept awake.
    def _loop(self, lightsleep: "Callable[[int], None] | None" = None) -> "Iterator[None]":
        imu, glance, hooks, buttons = self.imu, self.glance, self.hooks, self.board.buttons
        read, samples, state, features = imu.read, imu.samples, glance.state, glance.features
        decide, screen = judge, self.screen
        batch = held = backlog = total = window_left = 0
        timely = False  # a batch ended a sleep. A button that is down as well ends the next one at once
        while True:
            try:
                count = read()
                if count > 0:
                    self.sample_count = total = self.sample_count + count
                    event = decide(state, glance.specs, glance.forest, features, samples, count)
                    if event:
                        self._act(event)
                    if hooks["on_batch"]:
                        timely = False  # a slow callback could leave a batch waiting at every pass
                        self.notify("on_batch", samples, count)
                    window_left -= count
                    if window_left <= 0:
                        window_left = _TEND_SAMPLES if self.scheduler is None else self.scheduler.follow()
                    if count >= _BACKLOG_SAMPLES and count >= imu.full_read_samples and backlog < _MOST_BACKLOG_READS:
                        backlog += 1
                        if total >= self._tend_at and not imu.dozing:  # on_second comes before the ring has gone round
                            self._tend()
                        continue
                else:
                    timely = False
                    if count:
                        self._note_gap("overflow" if count == OVERFLOWED else "torn_read")
                    self._tend_if_late()
                if state[BATCH_SAMPLES] != batch:
                    if imu.can_doze:
                        self._tend_at = self.sampler.plan_batch(total, self._tend_at, self._awake_ms)
                    else:  # all that the sampler would do, for half the instructions
                        imu.set_batch(state[BATCH_SAMPLES])
                    batch = state[BATCH_SAMPLES]
            except Exception as error:
                timely = False
                imu.distrust()
                self._note_error(error)
            try:
                if not timely:
                    for line in buttons:
                        if not line.value():
                            held = self.buttons.sense(line, held)
                            break
                    else:
                        if held:
                            held = self.buttons.sense(None, held)
                if total >= self._tend_at:
                    self._tend()
            except Exception as error:
                self._note_error(error)
            backlog = 0
            if lightsleep and not (self._awake_ms or screen.lit):
                lightsleep(imu.sleep_ms)
                timely = not held
            else:
                timely = False
                yield

    def _set_watchdog(self, timeout_ms: int) -> None:
        self.board.watchdog_ms = timeout_ms
        self._watchdog = machine.WDT(timeout=timeout_ms)

    def _act(self, event: int) -> None:
        was_lit = self.screen.lit
        self.screen.update(event == RAISED)
        if event == RAISED:
            self.link.emit("glance")
            self.notify("on_glance")
        elif was_lit:
            self.link.emit("lower")
            self.notify("on_lower", event == TIMED_OUT)

    def _tend(self) -> None:
        now_ms = ticks_ms()
        elapsed_ms = ticks_diff(now_ms, self._tended_at_ms)
        if now_ms < self._tended_at_ms:
            self.fault("tick_wrap")
        self._tended_at_ms = now_ms
        if self._watchdog is not None:
            self._watchdog.feed()
        self.sample_count = count = self.sample_count & COUNT_MASK
        if self.sampler.is_stuck(count, now_ms):
            self.glance.darken()  # its time-out counts samples
            self.start_sensor()
            self._note_gap("imu_restart")
        self._tend_at = count + _TEND_SAMPLES
        if self.link.poll():
            self.stay_awake()
        elif self._awake_ms:
            self._awake_ms = max(self._awake_ms - elapsed_ms, 0)
        screen, board = self.screen, self.board
        if board.power is not None:
            self.usb_powered = board.power.usb_powered()
        if not self._awake_ms and (self.usb_powered or self.link.busy or board.problem):
            self._awake_ms = 1
        if self.clock.advance(now_ms):
            self.configure_glance()
            if self.battery_percent < 0 or not (self.scheduler and self.scheduler.sensors):  # which would say when
                self.read_battery()
        try:
            if screen.powered or self.glance.state[LIT_SAMPLES]:
                screen.update(self.glance.lit)
                if screen.lit:
                    self._tend_at += _TEND_SAMPLES  # the clock's next second comes first
            elif not self._awake_ms:
                self._tend_at += 2 * _TEND_SAMPLES
        except Exception as error:  # a failing panel must not stop the rest
            self._note_error(error)
        if self.hooks["on_second"]:
            self.notify("on_second")
        self._tend_at = self.sampler.plan_batch(self.sample_count, self._tend_at, self._awake_ms)

    # _tend falls due by the count of samples, so it needs a push when none come.
    def _tend_if_late(self) -> None:
        if ticks_diff(ticks_ms(), self._tended_at_ms) > _LATE_TEND_MS:
            self._tend_at = 0

    # While the screen is lit, _tend keeps time with the clock's seconds.
    def _tend_if_due(self) -> None:
        if self.screen.due_in_ms() <= 0:
            self._tend_at = 0

    def start_sensor(self) -> None:
        problem = self.sampler.start()
        self.problem = self.board.problem or problem

    def _note_gap(self, fault: str) -> None:
        self.fault(fault)
        self.skip(self.sampler.lost_samples(self.sample_count))

    def _note_error(self, error: Exception) -> None:
        self.fault("i2c" if isinstance(error, OSError) else "loop", error)
        self._tend_if_late()

    # Returns whether a look may light the screen.
    def configure_glance(self) -> bool:
        minute = self.clock.local_minute()
        first, end = self.quiet_minutes
        quiet = minute >= 0 and (minute - first) % 1440 < (end - first) % 1440
        enabled = self.calibrated and not quiet and not (self.recorder and self.recorder.cueing)
        self.glance.configure(self.settings["sensitivity"], 1000 * self.settings["timeout_s"], enabled)
        return enabled


def _startup() -> "Any":
    from wristwake import startup

    unload("startup")
    return startup


def _parts() -> "Any":
    from wristwake import parts

    unload("parts")
    return parts
