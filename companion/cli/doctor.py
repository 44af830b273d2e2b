"""`companion doctor`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Force, Json, Port
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError

if TYPE_CHECKING:
    from companion.link.setup.doctor.bench import Bench
    from companion.link.setup.doctor.tester import Tester

Full = Annotated[bool, typer.Option("--full", help="Also run the guided test, which takes about two minutes.")]
Only = Annotated[list[str] | None, typer.Option(metavar="STEP", help="Run only this step of the guided test.")]
Skip = Annotated[list[str] | None, typer.Option(metavar="STEP", help="Leave this step of the guided test out.")]
ReportPath = Annotated[
    Path | None,
    typer.Option("--report", help="Save the report as Markdown. Default: only with --full, in this folder."),
]
Retry = Annotated[bool, typer.Option("--retry", help="First restart the watch with the stages that it had left out.")]


@app.command()
def doctor(
    port: Port = None,
    ble: Ble = False,
    full: Full = False,
    only: Only = None,
    skip: Skip = None,
    report_path: ReportPath = None,
    retry: Retry = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Check the watch, say how to fix what is wrong, and print a report for a bug tracker. Exits 1 on a failure."""
    from companion.files import refuse_overwrite, write_atomically
    from companion.link.setup.doctor.guided import choose_steps
    from companion.link.setup.doctor.visit import visit

    if retry and ble:
        raise CompanionError("--retry needs the cable. Leave out --ble, or switch the watch off and on instead.")
    steps = choose_steps(only or (), skip or ()) if full or only or skip else None
    if steps is not None and not report_path:
        report_path = Path(f"wristwake-report-{datetime.now():%Y%m%d-%H%M%S}.md")
    if report_path:
        refuse_overwrite(report_path, force)
    report = visit(port, ble, _tester_for, steps, retry)
    if as_json:
        print_json(report.as_json())
    else:
        typer.echo(report.as_text(with_facts=steps is not None or not report.passed))
    if report_path:
        write_atomically(report_path, report.as_markdown(port).encode())
        tell(f"Saved the report as {report_path}. To send it to us, paste it into a new issue: Board report.")
    if not report.passed:
        raise typer.Exit(1)


def _tester_for(bench: "Bench") -> "Tester":
    if bench.virtual:
        from companion.virtual.tester import VirtualTester

        return VirtualTester(bench, tell)
    from companion.link.setup.doctor.tester import TerminalTester

    return TerminalTester(tell)
