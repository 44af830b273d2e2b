"""The steps of the guided test in which the watch sleeps: on its battery if it can, since a cable hides faults."""

from collections.abc import Callable, Iterator
from typing import Any

from companion.boards import board_or_plain
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.facts import PIN_WAKES, RESET_CAUSES
from companion.link.setup.doctor.report import REPORT_IT, Check, judge, not_run
from companion.link.setup.doctor.steps_linked import NO_BATTERY_MV, button_names, by_answer, unnoticed
from companion.link.setup.doctor.tester import Question, Tester
from companion.link.setup.doctor.trial import Outcome, run_trial
from shared_spec.settings import quiet_minutes

STEPS = ("backlight", "timer-wake", "sensor-wake", "motion-wake", "button-wake", "looks", "deep-sleep")

_NAP_MS = 400
_LOOKS = 5
_PLAN = (
    "Next the watch tests itself for about a minute, with prompts on its screen. Watch whether the dim light is "
    "steady, and whether it lights again after the last prompt. Pick it up"
)


class Alone:
    """`dead` names the buttons that have failed already."""

    def __init__(self, bench: Bench, tester: Tester, system: dict[str, Any], dead: set[str]) -> None:
        self._bench, self._tester, self._system = bench, tester, system
        names = button_names(bench.watch.info.board, system["buttons"])
        self._buttons = [None if name in dead else name for name in names]
        self.outcome: Outcome | None = None

    def run(self, wanted: list[str]) -> Iterator[Check]:
        power = self._bench.details("power")
        reasons = self._reasons_not_to(wanted, power)
        steps = [step for step in wanted if not reasons[step]]
        has_screen = bool(self._system["panel"])
        unplug = bool(steps) and has_screen and self._has_battery(power)
        if steps and not unplug and (getattr(self._bench.watch.session.carrier, "native_usb", False) or "usb" in power):
            reasons |= dict.fromkeys(steps, "it cannot sleep on the cable, and needs a screen and a battery without")
        elif steps and not self._tester.prepare(_PLAN if has_screen else "Next the watch sleeps. Pick it up"):
            reasons |= dict.fromkeys(steps, "skipped")
        elif steps:
            self.outcome = run_trial(self._bench, self._tester, steps, self._buttons, unplug)
        for step in wanted:
            if reasons[step]:
                yield not_run(step, reasons[step])
            elif self.outcome:
                supply = "on battery" if self.outcome.on_battery else "on the cable"
                for check in self._judge(step, self.outcome.seen.get(step)):
                    found = check.found if check.verdict == "not run" else f"{check.found}, {supply}"
                    yield Check(check.name, check.verdict, found, check.fix)

    def _has_battery(self, power: dict[str, Any]) -> bool:
        if power["battery_mv"] < NO_BATTERY_MV:
            return False
        return not board_or_plain(self._bench.watch.info.board).reads_charger or bool(
            self._tester.ask(Question.BATTERY)
        )

    def _reasons_not_to(self, wanted: list[str], power: dict[str, Any]) -> dict[str, str]:
        system, watch = self._system, self._bench.watch
        status = watch.status()
        if status["problem"]:
            return dict.fromkeys(wanted, "the board or its sensor does not start")
        if "sleep" in self._bench.details("left out"):
            return dict.fromkeys(wanted, "start-up left light sleep out")
        if self._bench.ble and not (system["panel"] and any(self._buttons)):
            return dict.fromkeys(wanted, "without a screen and a button, it needs the cable")
        start, end = quiet_minutes(watch.settings()["quiet_hours"])
        quiet = system["local_minute"] >= 0 and (system["local_minute"] - start) % 1440 < (end - start) % 1440
        wakes_by_button = "button-wake" in wanted and self._buttons and self._buttons[0]
        return {
            "backlight": "" if system["panel"] else "no screen is in use",
            "timer-wake": "",
            "sensor-wake": "" if system["imu_wired"] else "the sensor has no interrupt line",
            "motion-wake": "" if system["imu_wakes_on_motion"] else "the sensor cannot wake the watch on motion",
            "button-wake": "" if any(self._buttons) else "no button works",
            "looks": "the axes are unknown" if not status["calibrated"] else "it is quiet hours" if quiet else "",
            "deep-sleep": "" if wakes_by_button else "it is safe only once a button has ended a light sleep",
        }

    def _judge(self, step: str, seen: Any) -> Iterator[Check]:
        judges: dict[str, Callable[[Any], Iterator[Check]]] = {
            "backlight": self._backlight,
            "timer-wake": self._timer,
            "sensor-wake": self._watermark,
            "motion-wake": self._motion,
            "button-wake": self._button_wake,
            "looks": self._looks,
            "deep-sleep": self._deep_sleep,
        }
        if seen is None:
            yield not_run(step, "the cable stayed in or came back, or the watch restarted before it")
        elif isinstance(seen, dict):
            yield Check(step, "fail", seen["error"], REPORT_IT)
        elif seen != "started" or step == "deep-sleep":
            yield from judges[step](seen)
        else:
            cause = RESET_CAUSES.get(self._bench.details("system")["reset_cause"])
            yield Check(step, "fail", f"the watch restarted in this step ({cause})", REPORT_IT)

    def _backlight(self, _: bool) -> Iterator[Check]:
        fix = f"Until it is mended, run `companion settings brightness=100`. {REPORT_IT}"
        yield by_answer("backlight: dimmed", self._tester.ask(Question.DIMMED), fix)
        yield by_answer("backlight: steady", self._tester.ask(Question.STEADY), fix)

    def _timer(self, seen: tuple[int, bool]) -> Iterator[Check]:
        slept_ms, by_timer = seen
        found = f"a sleep of {_NAP_MS} ms took {slept_ms}" + ("" if by_timer else " and was not ended by the timer")
        fix = f"A wake pin may be stuck, which drains the battery. {REPORT_IT}"
        yield judge("timer-wake", by_timer and abs(slept_ms / _NAP_MS - 1) < 0.2, found, fix)

    def _watermark(self, woken: int) -> Iterator[Check]:
        fix = f"The sensor's interrupt does not arrive, so the screen lights late. Check its pin. {REPORT_IT}"
        yield judge("sensor-wake", woken >= 2, f"a full batch ended {woken} of 3 sleeps", fix)

    def _motion(self, seen: tuple[bool, bool]) -> Iterator[Check]:
        slept, woke = seen
        if woke:
            yield Check("motion-wake", "ok", "slept while still, and woke when shaken")
        else:
            found = "did not wake when shaken" if slept else "kept waking while still"
            failure = Check("motion-wake", "fail", found, REPORT_IT)
            yield unnoticed(self._tester, Question.SHOOK if slept else Question.LAID_DOWN, "", failure)

    def _button_wake(self, seen: list[bool | None]) -> Iterator[Check]:
        names = button_names(self._bench.watch.info.board, self._system["buttons"])
        for name, woke in zip(names, seen, strict=True):
            label = f"button-wake: {name}"
            if woke is None:
                yield not_run(label, "the button does not work")
            elif woke:
                yield Check(label, "ok", "ended a light sleep")
            else:
                failure = Check(label, "fail", "did not end a light sleep", REPORT_IT)
                yield unnoticed(self._tester, Question.PRESSED, name, failure)

    def _looks(self, caught: int) -> Iterator[Check]:
        found = f"lit {caught} times for {_LOOKS} looks"
        fix = "Check the axes. If they are right, raise `sensitivity`, or record your own looks and train on them."
        if caught >= _LOOKS - 1:  # though the watch cannot know how many tries that took
            agreed = self._tester.ask(Question.CAUGHT) if self._system["panel"] else True
            if agreed is None:
                yield not_run("looks", f"lit {caught} times, but not confirmed")
            else:
                yield judge("looks", agreed, found if agreed else f"lit {caught} times, but missed looks", fix)
        else:
            failure = Check("looks", "warn" if caught > _LOOKS // 2 else "fail", found, fix)
            yield unnoticed(self._tester, Question.LOOKED, "", failure)

    def _deep_sleep(self, seen: Any) -> Iterator[Check]:
        if seen != "started":
            yield not_run("deep-sleep", "the button did not end a light sleep, or the cable came back")
            return
        system = self._bench.details("system")
        cause, source = RESET_CAUSES.get(system["reset_cause"]), PIN_WAKES.get(system["wake_reason"])
        fix = f"Until it is mended, run `companion settings deep_sleep_min=0`. {REPORT_IT}"
        # Plugging in may wake or reset the watch too, so where there is a screen, an eye has to confirm it.
        lit = self._tester.ask(Question.LIT_AGAIN) if self._system["panel"] and source != "motion" else True
        if cause == "deep sleep" and source and lit:
            yield Check("deep-sleep", "ok", f"woken by {source}")
        elif lit is None or (lit and cause != "deep sleep" and self._system["panel"]):
            yield not_run("deep-sleep", "no answer" if lit is None else f"a later reset ({cause}) hid what woke it")
        else:
            failure = Check("deep-sleep", "fail", f"no press woke it; it last started from: {cause}", fix)
            yield unnoticed(self._tester, Question.PRESSED, str(self._buttons[0]), failure)
