"""Fixtures for every test: a real MicroPython, and virtual watches whose chips' rules must not be broken."""

import os
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def micropython():
    """The path of MicroPython's unix port."""
    from companion.virtual.interpreter import find_micropython

    program = find_micropython()
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("MicroPython 1.29 could not be had")
    return program


@pytest.fixture
def virtual_watch(request):
    """Starts a `VirtualWatch`, under MicroPython unless told otherwise. `strict=False` allows broken rules."""
    from companion.virtual.watch import VirtualWatch

    with ExitStack() as stack:
        checked = []

        def start(board="t-watch-s3", strict=True, **options):
            if options.setdefault("interpreter", "micropython") == "micropython":
                request.getfixturevalue("micropython")
            watch = stack.enter_context(VirtualWatch(board, **options))
            checked.extend([watch] * strict)
            return watch

        yield start
        assert [rule for watch in checked for rule in watch.status()["broken_rules"]] == []


@pytest.fixture
def simulation():
    """Makes a `Simulation`. `strict=False` allows broken rules, and a main.py that crashes."""
    from companion.virtual.simulation import Simulation

    with ExitStack() as stack:
        checked = []

        def make(board="t-watch-s3", strict=True, **options):
            made = stack.enter_context(Simulation(board, **options))
            checked.extend([made] * strict)
            return made

        yield make
        assert [fault for made in checked for fault in made.hardware.rules.report() + made.repl.crashes] == []


@pytest.fixture
def joined(simulation):
    """Makes (simulation, watch, line) for a board."""
    from rigs.line import Line

    def join(board="t-watch-s3", line_options=None, **options):
        made = simulation(board, usb_power=True, **options)
        watch = made.load("wristwake.watch").Watch()
        return made, watch, Line(watch, **line_options or {})

    return join


@pytest.fixture
def companion(monkeypatch, capsys, tmp_path):
    """Runs the command line in a fresh folder, and returns its exit code, stdout and stderr."""
    from companion.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*words, answers=""):
        typed = tmp_path / ".typed"
        typed.write_text(answers)
        with typed.open() as keyboard, pytest.raises(SystemExit) as exit:
            monkeypatch.setattr(sys, "stdin", keyboard)
            monkeypatch.setattr(sys, "argv", ["companion", *map(str, words)])
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return run
