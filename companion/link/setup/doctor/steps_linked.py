"""The steps of the guided test that need the link throughout."""

from collections.abc import Iterator
from typing import Any

from companion.boards import board_or_plain
from companion.errors import CompanionError
from companion.link.session import LinkLost, Refused
from companion.link.setup.calibration import Pose, Skipped, measure_axes
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.memory import check_radio_memory, read_heap
from companion.link.setup.doctor.report import REPORT_IT, Check, judge, not_run
from companion.link.setup.doctor.tester import Question, Tester
from companion.link.setup.doctor.trial import OPEN_RADIO, await_return, run_trial
from shared_spec import protocol
from shared_spec.frame import turn_axes

NO_BATTERY_MV = 2800

_PICTURE_MINUTES = 5
_FULL_MV = 4050
_CLOCK_SLACK_S = 3
_CLOCK_DRIFT = 0.03  # the ESP32's own clock is an RC oscillator while it sleeps
_WRONG_BOARD = f"Check that the board is named correctly (`companion settings board=NAME`). If it is: {REPORT_IT}"
_PICTURE_QUESTIONS = {
    "edges": (Question.EDGES, _WRONG_BOARD),
    "colours": (Question.COLOURS, _WRONG_BOARD),
    "orientation": (Question.UPRIGHT, "Turn it with `companion settings orientation=90` (or 180, 270)."),
}


def button_names(board: str, pins: list[int]) -> list[str]:
    """In the order of the board's wiring."""
    names = board_or_plain(board).buttons
    return names[: len(pins)] + ["BOOT" if pin == 0 else f"GPIO{pin}" for pin in pins[len(names) :]]


def try_picture(bench: Bench, tester: Tester, system: dict[str, Any]) -> Iterator[Check]:
    if not system["panel"]:
        yield not_run("picture", "no screen is in use")
        return
    bench.watch.session.request(protocol.PICTURE, bytes([_PICTURE_MINUTES]))
    tester.tell("Look at the test picture on the watch.")
    try:
        for name, (question, fix) in _PICTURE_QUESTIONS.items():
            yield by_answer(f"picture: {name}", tester.ask(question), fix)
    finally:
        bench.watch.cue("", 0)


def by_answer(name: str, good: bool | None, fix: str) -> Check:
    return (
        not_run(name, "no answer") if good is None else judge(name, good, f"{'right' if good else 'wrong'} by eye", fix)
    )


def unnoticed(tester: Tester, question: Question, detail: str, failure: Check) -> Check:
    """The watch noticed nothing, which is its fault only if there was something to notice."""
    return failure if tester.ask(question, detail) else not_run(failure.name, "timed out")


def try_buttons(bench: Bench, tester: Tester, system: dict[str, Any]) -> Iterator[Check]:
    names = button_names(bench.watch.info.board, system["buttons"])
    if not names:
        yield not_run("buttons", "the board has none")
        return
    seen = run_trial(bench, tester, ["buttons"], list(names)).seen.get("buttons")
    if not isinstance(seen, list):
        yield Check("buttons", "fail", f"the step did not finish: {seen}", REPORT_IT)
        return
    for at, (name, pressed) in enumerate(zip(names, seen, strict=True)):
        label, pin = f"buttons: {name}", f"pin {system['buttons'][at]}"
        if pressed == at:
            yield Check(label, "ok", pin)
        else:
            found = f"nothing on {pin}" if pressed is None else f"taken for the {names[pressed]} button"
            yield unnoticed(tester, Question.PRESSED, name, Check(label, "fail", found, _WRONG_BOARD))


def try_axes(bench: Bench, tester: Tester, system: dict[str, Any]) -> Iterator[Check]:
    watch = bench.watch
    status, settings = watch.status(), watch.settings()

    def strike(pose: Pose) -> None:
        if not tester.prepare(pose.instruction):
            raise Skipped

    try:
        axes = measure_axes(watch, strike, tester.tell)
    except Skipped:
        yield not_run("axes", "skipped")
        return
    except (LinkLost, Refused):
        raise
    except CompanionError as error:
        yield Check("axes", "fail", "could not be measured", str(error))
        return
    right = status["calibrated"] and turn_axes(axes, settings["orientation"]) == status["axes"]
    stored = axes != settings["axes"] and tester.ask(Question.CORRECT_AXES, axes)
    if stored:
        watch.change_settings({"axes": axes})
    if right or (stored and not status["calibrated"]):
        yield Check("axes", "ok", f"{axes}, as measured" + ("; now stored" if stored else ""))
        return
    had = f"stored {settings['axes']}" if settings["axes"] else f"built in {system['built_in_axes'] or 'none'}"
    built_in_wrong = system["built_in_axes"] not in ("", axes)
    fix = " ".join(["Run `companion calibrate`."] * (not stored) + [REPORT_IT] * built_in_wrong)
    yield Check("axes", "warn" if stored else "fail", f"{had}, measured {axes}" + "; corrected" * bool(stored), fix)


def try_charging(bench: Bench, tester: Tester, _: dict[str, Any]) -> Iterator[Check]:
    power = bench.details("power")
    if bench.ble and power.get("usb") is False and tester.prepare("Plug the cable in"):
        tester.wait(2)
        power = bench.details("power")
    if "charging" not in power:
        yield not_run("charging", "no power chip reports it")
    elif power["battery_mv"] < NO_BATTERY_MV:
        yield not_run("charging", "no battery is connected")
    elif not power["usb"] and bench.ble:
        yield not_run("charging", "no cable is plugged in")
    elif power["usb"] and not power["charging"] and power["battery_mv"] >= _FULL_MV:
        yield not_run("charging", f"the battery is full, at {power['battery_mv']} mV")
    else:
        state = "charging" if power["charging"] else "not charging" if power["usb"] else "the cable is not noticed"
        found = f"{state} at {power['battery_mv']} mV; set to {power['charge_ma']} mA and {power['target_mv']} mV"
        yield judge("charging", power["charging"], found, f"Try another cable and USB port. If it stays: {REPORT_IT}")


def try_radio(bench: Bench, _: Tester, __: dict[str, Any]) -> Iterator[Check]:
    if "radio" in bench.details("left out"):
        yield not_run("radio-memory", "start-up left the radio out")
    else:
        yield check_radio_memory(read_heap(bench, "heap with radio"))


def try_clock(bench: Bench, tester: Tester, system: dict[str, Any]) -> Iterator[Check]:
    if not system["has_clock"]:
        yield not_run("clock-reset", "no clock is in use")
        return
    if bench.watch.status()["unix_s"] is None:
        bench.watch.set_time()
    # A board that holds its own power switch lets go of it in a reset.
    if bench.ble and "usb" not in bench.details("power") and not tester.prepare("Plug the cable in"):
        yield not_run("clock-reset", "skipped")
        return
    before_s, started_s = bench.watch.status()["unix_s"], tester.now_s()
    tester.tell("Resetting the watch.")
    bench.watch.session.request(protocol.RESTART)
    tester.wait(6)
    if bench.ble:
        tester.tell(f"Once it has started, the watch asks: {OPEN_RADIO}")
    await_return(bench, tester)
    after_s, elapsed_s = bench.watch.status()["unix_s"], tester.now_s() - started_s
    error_s = None if None in (before_s, after_s) else after_s - before_s - elapsed_s
    kept = error_s is not None and abs(error_s) <= _CLOCK_SLACK_S + _CLOCK_DRIFT * elapsed_s
    if not kept and before_s is not None:
        bench.watch.set_clock(before_s + elapsed_s)
    found = (
        "the time was lost" if error_s is None else f"off by {abs(error_s):.0f} s after {elapsed_s:.0f} s and a reset"
    )
    yield judge("clock-reset", kept, found, f"The clock may have no supply. Charge the watch. If it stays: {REPORT_IT}")
