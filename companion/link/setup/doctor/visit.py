"""One run of the doctor, from finding the watch to its report."""

import platform
from collections.abc import Callable, Collection
from contextlib import ExitStack

from companion.errors import CompanionError
from companion.link.connecting import locate
from companion.link.session import Refused
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.facts import gather_facts
from companion.link.setup.doctor.guided import STEPS, guide
from companion.link.setup.doctor.health import examine
from companion.link.setup.doctor.program import check_program
from companion.link.setup.doctor.report import Check, Report, not_run
from companion.link.setup.doctor.stages import examine_silent, retry_stages
from companion.link.setup.doctor.tester import Tester
from shared_spec.protocol import RELEASE


def visit(
    port: str | None,
    ble: bool,
    tester_for: Callable[[Bench], Tester],
    steps: Collection[str] | None = None,
    retry: bool = False,
) -> Report:
    """`steps` are those of the guided test to run; None leaves that test out."""
    computer = f"companion {RELEASE}, Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    report = Report([Check("computer", "ok", computer)])
    name = virtual = bench = None
    with ExitStack() as stack:
        try:
            if not ble:
                # A virtual clock that moves only when asked gives the same result on a busy computer.
                name, virtual = stack.enter_context(locate(port, speed=0))
                if retry:
                    retry_stages(name)
            # A port that was found is found again, since it may come back under another name.
            bench = stack.enter_context(Bench(name if virtual else port, ble, virtual))
            _examine(bench, tester := tester_for(bench), report)
            if steps is not None:
                guide(bench, tester, report, steps)
            return report
        except Refused as error:
            fix = "Reset the watch. If it stays, run `companion install`."
            report.add([Check("examination", "fail", f"the watch refused: {error.reason}", fix)])
        except CompanionError as error:
            report.add([Check("link", "fail", "not working", str(error))])
            if name and not bench:
                examine_silent(name, report)
    report.add(not_run(step, "the watch could not be examined") for step in (STEPS if steps is not None else ()))
    return report


def _examine(bench: Bench, tester: Tester, report: Report) -> None:
    virtual = "; virtual, so timings are simulated" if bench.simulated else ""
    virtual += f". {bench.virtual.interpreter}" if bench.virtual else ""
    report.add([Check("link", "ok", f"{'Bluetooth' if bench.ble else 'serial'}{virtual}")])
    tester.tell("Measuring; leave the watch still.")
    report.add(examine(bench))
    report.facts |= gather_facts(bench)
    check_program(bench.watch, report)
