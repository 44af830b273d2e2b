"""The guided test: its steps, in order, and going on when one of them goes wrong."""

from collections.abc import Collection, Iterator

from companion.errors import CompanionError
from companion.link.session import LinkLost, Refused
from companion.link.setup.doctor import steps_alone, steps_linked
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.report import REPORT_IT, Check, Report, not_run
from companion.link.setup.doctor.tester import Tester
from companion.link.setup.doctor.trial import await_return

# The axes come before the looks, which need them; what restarts the watch comes last.
_LINKED = {
    "picture": steps_linked.try_picture,
    "buttons": steps_linked.try_buttons,
    "axes": steps_linked.try_axes,
    "charging": steps_linked.try_charging,
    "radio-memory": steps_linked.try_radio,
    "clock-reset": steps_linked.try_clock,
}
_ROUNDS = (("picture",), ("buttons",), ("axes",), ("charging",), ("radio-memory",), steps_alone.STEPS, ("clock-reset",))
_FOR_A_GUEST = ("axes", "radio-memory")
STEPS = tuple(step for steps in _ROUNDS for step in steps)


def choose_steps(only: Collection[str], skip: Collection[str]) -> list[str]:
    if unknown := sorted({*only, *skip} - set(STEPS)):
        raise CompanionError(f"There is no step called {unknown[0]!r}. The steps are {', '.join(STEPS)}.")
    return [step for step in STEPS if step in (only or STEPS) and step not in skip]


def guide(bench: Bench, tester: Tester, report: Report, wanted: Collection[str] = STEPS) -> None:
    """Adds at least one line for every step, however it ends. Ctrl-C skips the rest."""
    stopped = ""
    for steps in _ROUNDS:
        chosen = [step for step in steps if step in wanted and not stopped]
        checks: list[Check] = []
        try:
            try:
                for check in _run(bench, tester, report, chosen) if chosen else ():
                    checks.append(check)
            except Refused as error:
                checks.append(Check(_next_step(chosen, checks), "fail", error.reason, REPORT_IT))
            except LinkLost as error:
                checks.append(Check(_next_step(chosen, checks), "fail", "the link was lost", str(error)))
                tester.tell("The link was lost. Plug the watch in, or reset it; Ctrl-C gives up.")
                await_return(bench, tester, 30)
        except (LinkLost, KeyboardInterrupt) as error:
            stopped = "the link was lost" if isinstance(error, LinkLost) else "stopped by Ctrl-C"
        missing = [step for step in steps if step not in map(_step_of, checks)]
        checks += [not_run(step, (stopped or "cut short") if step in wanted else "skipped") for step in missing]
        report.add(sorted(checks, key=lambda check: steps.index(_step_of(check))))


def _step_of(check: Check) -> str:
    return check.name.partition(":")[0]


def _next_step(chosen: list[str], checks: list[Check]) -> str:
    return next((step for step in chosen if step not in map(_step_of, checks)), chosen[-1])


def _run(bench: Bench, tester: Tester, report: Report, steps: list[str]) -> Iterator[Check]:
    if bench.watch.info.board == "guest" and steps[0] not in _FOR_A_GUEST:
        yield from (not_run(step, "Wristwake is a guest here, and leaves this to your program") for step in steps)
        return
    system = bench.details("system")
    if steps[0] in _LINKED:
        yield from _LINKED[steps[0]](bench, tester, system)
        return
    dead = {check.name.removeprefix("buttons: ") for check in report.checks if check.verdict == "fail"}
    alone = steps_alone.Alone(bench, tester, system, dead)
    yield from alone.run(steps)
    if alone.outcome:
        report.facts["faults after the test"] = alone.outcome.faults
        if alone.outcome.trace and alone.outcome.trace != report.facts.get("traceback"):
            report.facts["traceback in the test"] = alone.outcome.trace
