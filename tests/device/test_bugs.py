"""A program's errors are its maker's to see."""

import json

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
