"""Has the watch run steps by itself, passes its prompts on, and collects what it saw."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from companion.link.session import LinkLost
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.tester import Tester
from shared_spec import protocol

OPEN_RADIO = "Press my button three times"
RETURN_S = 90

_RESULTS = "checkup.json"
_POLL_S = 0.25
_UNPLUG_S = 35
_RADIO_OFF_S = 4
# The longest that each step takes on the watch; the first two, for each button.
_STEP_S = {"buttons": 17, "button-wake": 12, "backlight": 12, "timer-wake": 5, "sensor-wake": 6, "motion-wake": 26}
_STEP_S |= {"looks": 62, "deep-sleep": 10}


@dataclass(frozen=True)
class Outcome:
    seen: dict[str, Any]  # by step; "started" if it never ended
    faults: dict[str, int]
    trace: str | None
    on_battery: bool


def run_trial(
    bench: Bench, tester: Tester, steps: list[str], buttons: list[str | None], unplug: bool = False
) -> Outcome:
    sleeps = steps != ["buttons"]
    ending = OPEN_RADIO if bench.ble and sleeps else "Plug me in" if unplug else ""
    plan = {"steps": steps, "buttons": buttons, "unplug": unplug, "ending": ending}
    longest_s = sum(_STEP_S[step] * (len(buttons) if step.startswith("button") else 1) for step in steps)
    end_s = tester.now_s() + longest_s + unplug * _UNPLUG_S + 5
    try:
        bench.watch.session.pushed.clear()
        bench.watch.session.request(protocol.TRIAL, json.dumps(plan, separators=(",", ":")).encode())
        lost = (bench.ble and sleeps) or not _pass_prompts_on(bench, tester, end_s)
        if lost:
            tester.tell("Follow the watch's screen. If this does not carry on once you have, reset the watch.")
            tester.wait(_RADIO_OFF_S)
        if lost or sleeps:
            await_return(bench, tester, max(end_s - tester.now_s(), 0) * lost + RETURN_S)
        results = json.loads(bench.watch.download(_RESULTS))
    finally:
        with suppress(LinkLost):  # the watch ends a trial by itself, too
            bench.watch.session.request(protocol.TRIAL)
    # A watch without a power chip has only the wearer's word for it, but a serial port that vanished is proof.
    on_battery = unplug and (results["seen"].get("unplugged", False) if bench.ble else lost)
    return Outcome(results["seen"], results["faults"], results["trace"], on_battery)


def await_return(bench: Bench, tester: Tester, patience_s: float = RETURN_S) -> None:
    end_s = tester.now_s() + patience_s

    def keep_trying() -> bool:
        tester.wait(1)
        return tester.now_s() < end_s

    bench.regain(keep_trying)
    bench.watch.cue("", 0)


def _pass_prompts_on(bench: Bench, tester: Tester, end_s: float) -> bool:
    """Says nothing to the watch, which would keep it awake. Returns whether the port is still there."""
    session, last = bench.watch.session, b""
    while tester.now_s() < end_s:
        tester.wait(_POLL_S)
        try:
            session.listen(0)
        except LinkLost:
            return False
        while session.pushed:
            kind, text = session.pushed.popleft()
            if kind == protocol.PROMPT and text != last:
                if not text:
                    return True
                tester.tell(f"The watch says: {text.decode(errors='replace')}")
                last = text
    return True
