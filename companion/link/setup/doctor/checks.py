"""One line of the report."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "warn", "fail", "not run"]

REPORT_IT = "Please send us this report."


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    found: str
    fix: str = ""


def judge(name: str, good: object, found: str, fix: str, otherwise: Verdict = "fail") -> Check:
    return Check(name, "ok", found) if good else Check(name, otherwise, found, fix)


def not_run(name: str, why: str) -> Check:
    return Check(name, "not run", why)
