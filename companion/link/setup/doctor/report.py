"""The report, as text, JSON and Markdown."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Verdict = Literal["ok", "warn", "fail", "not run"]

REPORT_IT = "Please send us this report."

_VERDICT_COLUMNS = 9
_NAME_COLUMNS = 23
# A port, a watch's name and a Bluetooth address can each hold a serial number; a path, a user's name.
_IDENTIFYING = (
    r"\w+://\S+|(?<![\w/])/(?:dev|home|Users|tmp|var|mnt)/\S+|\b[A-Z]:\\\S+|\bWW-\w+"
    r"|\b(?:[0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}\b|\b[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4,12}){4}\b"
)


@dataclass(frozen=True)
class Check:
    """One line of the report."""

    name: str
    verdict: Verdict
    found: str
    fix: str = ""
    traceback: str = ""


def judge(name: str, good: object, found: str, fix: str, otherwise: Verdict = "fail") -> Check:
    return Check(name, "ok", found) if good else Check(name, otherwise, found, fix)


def not_run(name: str, why: str) -> Check:
    return Check(name, "not run", why)


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def add(self, checks: Iterable[Check]) -> None:
        """A check that has run replaces an earlier one of its name."""
        for check in checks:
            if check.verdict != "not run":
                self.checks = [earlier for earlier in self.checks if earlier.name != check.name]
            self.checks.append(check)

    @property
    def passed(self) -> bool:
        return all(check.verdict != "fail" for check in self.checks)

    @property
    def not_run(self) -> list[str]:
        return [check.name for check in self.checks if check.verdict == "not run"]

    def as_json(self) -> dict[str, Any]:
        checks = [asdict(check) for check in self.checks]
        return {"passed": self.passed, "not_run": self.not_run, "checks": checks, "facts": self.facts}

    def as_text(self, with_facts: bool) -> str:
        lines = [*(self._fact_lines() if with_facts else ()), *self._check_lines(), self._summary()]
        return "\n".join(map(_printable, lines))

    def as_markdown(self, port: str | None = None) -> str:
        """All in one fenced block, which no text from the watch can close."""
        given_port = rf"|(?<!\S){re.escape(port)}(?!\w)" if port else ""
        text = re.sub(_IDENTIFYING + given_port, "(hidden)", self.as_text(with_facts=True))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"### Report of companion doctor\n\n{fence}text\n{text}\n{fence}\n"

    def _check_lines(self) -> Iterator[str]:
        for check in self.checks:
            verdict = check.verdict.upper() if check.verdict in ("warn", "fail") else check.verdict
            yield f"{verdict:<{_VERDICT_COLUMNS}}{check.name:<{_NAME_COLUMNS - 1}} {check.found}"
            yield from (" " * (_VERDICT_COLUMNS + _NAME_COLUMNS) + line for line in check.traceback.splitlines())
            if check.fix:
                yield " " * (_VERDICT_COLUMNS + _NAME_COLUMNS) + check.fix

    def _fact_lines(self) -> Iterator[str]:
        for name, value in self.facts.items():
            rows = _flatten(value).splitlines() or ["none"]
            wrapped = [piece for row in rows for piece in textwrap.wrap(row, 96, break_on_hyphens=False)]
            for at, row in enumerate(wrapped):
                yield f"{'' if at else name:<{_NAME_COLUMNS}}{row}"
        yield ""

    def _summary(self) -> str:
        if not self.passed:
            return "The watch failed; the fixes are above."
        warned = ", ".join(check.name for check in self.checks if check.verdict == "warn")
        if warned:
            summary = f"Nothing failed, but see the warnings: {warned}."
        else:
            summary = "The watch passed what was run." if self.not_run else "The watch passed."
        return f"{summary} Not run: {', '.join(self.not_run)}." if self.not_run else summary


def _flatten(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={inner}" for name, inner in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _printable(line: str) -> str:
    """Text from the watch must not steer the terminal, or pass for a line of ours."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)
