"""The errors that a maker's own program has raised, as the watch has kept them."""

import json
from collections.abc import Iterator
from contextlib import suppress

from companion.link.remote import RemoteWatch
from companion.link.session import Refused
from companion.link.setup.doctor.report import REPORT_IT, Check, Report
from companion.link.tracebacks import last_line, own_place
from shared_spec import protocol


def check_program(watch: RemoteWatch, report: Report) -> None:
    """Adds a line for each, with its whole traceback."""
    faults = report.facts["faults"]
    when = "" if faults.keys() & {"callback", "sensor"} else " (before the last start)"
    for number, traceback in enumerate(_kept(watch), 1):
        place = own_place(traceback)
        fix = f"Mend {place}. The watch carries on meanwhile." if place else REPORT_IT
        report.add([Check(f"error {number}", "warn", last_line(traceback) + when, fix, traceback)])


def _kept(watch: RemoteWatch) -> Iterator[str]:
    with suppress(Refused):  # an earlier release keeps none
        if watch.session.request_json(protocol.DETAILS, b"has tracebacks"):
            for line in watch.download("tracebacks.txt").splitlines()[1:]:
                with suppress(ValueError):  # cut short by a loss of power
                    yield str(json.loads(line))
