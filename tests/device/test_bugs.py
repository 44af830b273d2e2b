"""A program's errors are its maker's to see."""

import json

import pytest

from companion.link.connecting import _not_running
from companion.link.setup.doctor.program import check_program
from companion.link.setup.doctor.report import Report

PROGRAM = b"""from wristwake.watch import Watch

watch = Watch(face=lambda *_: 1 // 0)
count = []

def deeper():
    return {}["steps"]

@watch.on_second
def first():
    deeper()

@watch.on_second
def never_the_same():
    count.append(1)
    raise ValueError(len(count))

watch.light()
watch.run()
"""


def kept(sim):
    return [json.loads(line) for line in sim.storage.read("/wristwake-data/tracebacks.txt").splitlines()[1:]]


def test_each_distinct_error_is_printed_whole_and_kept_once(simulation):
    sim = simulation("m5stickc-plus", files={"/main.py": PROGRAM})
    sim.run_main(12)
    printed = sim.hardware.serial.output.decode().replace("\r", "")
    assert printed.count("Traceback") == 6 and printed.count("line 7, in deeper") == 1
    assert [text.splitlines()[-1][:9] for text in kept(sim)] == ["ZeroDivis", "KeyError:", *["ValueErro"] * 4]
    assert all(text in printed for text in kept(sim))
    sim.run_main(4)
    assert len(kept(sim)) == 6
    sim.storage.write("/main.py", PROGRAM.replace(b"@watch.on_second", b""))
    sim.run_main(4)
    assert len(kept(sim)) == 1


def test_doctor_shows_them_and_names_the_line(joined):
    made, watch, line = joined()
    program = {}
    exec(compile("def deeper():\n    return {}['steps']\ndef first():\n    deeper()", "main.py", "exec"), program)
    watch.on_second(program["first"])
    made.run_steps(watch, 2)
    remote = line.connect()
    report = Report(facts={"faults": remote.status()["faults"]})
    check_program(remote, report)
    shown = report.as_text(with_facts=False)
    assert "WARN" in shown and "Mend line 2 of main.py" in shown and "line 4, in first" in shown


@pytest.mark.parametrize(
    ("printed", "found"),
    [
        ('  File "main.py", line 9\r\nSyntaxError: invalid syntax', "line 9 of main.py stops with 'SyntaxError"),
        ('  File "main.py", line 2, in <module>\r\n  File "app.py", line 5, in go\r\nOops: no', "line 5 of app.py"),
        (
            '  File "main.py", line 4, in <module>\r\n  File "wristwake.clock", line 5\r\nValueError: x',
            "line 4 of main",
        ),
    ],
)
def test_a_main_that_stops_is_given_its_line_and_never_replaced(printed, found):
    console = f"Traceback (most recent call last):\r\n{printed}\r\nMicroPython v1.29\r\n>>> "
    message = str(_not_running("a port", console.encode()))
    assert found in message and "install`" not in message and "flash" not in message
