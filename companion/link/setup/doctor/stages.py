"""What start-up left out or stopped at, also when the watch does not answer, and the cure."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress

from companion.errors import CompanionError
from companion.link.setup.doctor.facts import public_settings
from companion.link.setup.doctor.report import REPORT_IT, Check, Report
from companion.link.setup.repl import open_repl
from companion.link.usb import SerialCarrier, open_port
from shared_spec import settings_form, startup

_RETRY = "To try again, switch the watch off and on, or run `companion doctor --retry`."
_RIGHT_BOARD = "Check that the board is named correctly (`companion install --board NAME`)."
_NO_SCREEN = f"Glances are still detected, but the screen stays dark. {_RIGHT_BOARD}"
_ADVICE = {
    "board": _RIGHT_BOARD,
    "power": f"Charge the watch. {_RIGHT_BOARD}",
    "sensor": f"Check the sensor's wiring. {_RIGHT_BOARD}",
    "shipped models": "Run `companion install` to renew them.",
    "models": "The shipped model is in use. Upload yours again.",
    "panel": _NO_SCREEN,
    "backlight": _NO_SCREEN,
    "first draw": _NO_SCREEN,
    "first light": "The screen stays dark. A flat battery can cause this: charge the watch.",
    "clock": "Glances work, but the time is lost at each reset. Charge the watch, which also feeds its clock.",
    "touch": "Glances work. If the chip is there and awake, it draws a few mA.",
    "sleep": "The watch stays awake, so its battery lasts only hours.",
    "radio": "Bluetooth is off; the cable works. Charge the watch.",
}
_MILD = ("touch",)
_LISTEN_S = 8.0
# The ROM's banner, ESP-IDF's panics and MicroPython's tracebacks; not whatever else a maker's code prints.
_TELLING_LINE = re.compile(
    r"^(?:rst:0x|Guru Meditation|abort\(\)|assert failed|Backtrace:|Brownout|E \(\d+\)|A fatal error"
    r"|Traceback|  File \"|\w*(?:Error|Interrupt)\b).*",
    re.MULTILINE,
)


def check_stages(left_out: dict[str, str], stopped: bool = False) -> Iterator[Check]:
    if not left_out:
        yield Check("start-up", "ok", "every stage ran")
    for stage, why in sorted(left_out.items()):
        what = "stopped at the REPL" if stopped and stage in startup.ESSENTIAL else "left out"
        fix = " ".join(filter(None, (_ADVICE.get(stage), _RETRY, f"If it stays: {REPORT_IT}")))
        yield Check(f"start-up: {stage}", "warn" if stage in _MILD else "fail", f"{what}: {why}", fix)


def retry_stages(port: str) -> None:
    with open_repl(port) as repl:
        if startup.PATH in repl.sizes:
            repl.remove(startup.PATH)


def examine_silent(port: str, report: Report) -> None:
    """For a board on which Wristwake does not answer: listens to it, and then reads what its REPL can tell."""
    printed = _listen(port)
    if lines := [line.strip("\r")[:200] for line in _TELLING_LINE.findall(printed)]:
        report.facts["console"] = "\n".join(lines[-24:])
    if (boots := printed.count("rst:0x") + printed.count("soft reboot")) > 2:
        fix = f"`companion install --keep-main` can stop it; look at your main.py if it is your own. {REPORT_IT}"
        report.add([Check("reboot loop", "fail", f"it started {boots} times while we listened", fix)])
    with suppress(CompanionError), open_repl(port) as repl:
        report.facts["firmware"] = repl.transport.eval("os.uname().version + ', ' + os.uname().machine")
        stored = {path: repl.read(path) for path in (settings_form.PATH, startup.PATH) if path in repl.sizes}
        with suppress(KeyError, ValueError):
            report.facts["settings"] = public_settings(settings_form.decode(stored[settings_form.PATH].decode()))
        stage, resets = startup.decode(stored.get(startup.PATH, b""))
        report.facts["start-up"] = {"last in": stage or "no stage", "resets": str(resets)}
        if given_up := startup.given_up(resets):
            report.add(check_stages(given_up, stopped=True))


def _listen(port: str) -> str:
    """Has the board run main.py once more, which repeats its traceback."""
    printed = b""
    with suppress(CompanionError), open_port(port) as transport:
        carrier = SerialCarrier(transport)
        carrier.write(b"\x03\x04")
        end_s = time.monotonic() + _LISTEN_S
        while time.monotonic() < end_s and not (b"soft reboot" in printed and printed.endswith(b">>> ")):
            printed = (printed + carrier.read(0.1))[-65536:]
    return printed.decode(errors="replace")
