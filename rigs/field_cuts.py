"""Power cut at every flash write, and the link at every frame, while a watch records and is synced."""

import tempfile
import warnings
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from companion.errors import CompanionError
from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.journal_entries import split_entries
from companion.field.learnt import upload_learnt
from companion.field.logs import read_log
from companion.field.plan import encode_plan
from companion.field.wearers import Wearers, hand_over
from companion.link import LinkLost, connect
from companion.models import Model
from companion.parts.behaviour import Habit, Habits
from companion.recordings.cutting import cut
from companion.recordings.read import read_recordings
from companion.recordings.sequences import context_sequence
from companion.virtual.simulation import Simulation
from companion.virtual.watch import VirtualWatch
from companion.virtual.wearer import Wearer
from rigs.field_logs import pack_log, press
from rigs.line import Line
from rigs.probes import cuts as probes
from rigs.targets.interpreters import run_unix
from shared_spec.model_file import BEHAVIOUR
from shared_spec.settings import DATA_FOLDER

FIXTURES = Path(__file__).parents[1] / "tests/fixtures/field"
_READY_S = 3.2  # from the end of press() to the log's first sample
PROGRAM = b"""
from wristwake.watch import Watch

watch = Watch()
watch.clock.set(1_800_000_000)
watch.context.add_sensor("gps", lambda: (watch.sample_count, 0.5), cost=40)
watch.run()
"""
_WORN = {"diary/new": "diary-1.bin", "steps": "steps-1.bin"}
_ROTATION = ([127, "bb", "aa", 0], [128, "01", "aa", 0], [128, "01", "", 2], [0, "", "bb", 2])
EARLIER = [Wearer(seed).activity("walking", seconds) for seed, seconds in ((1, 60), (2, 8))]


def stored_files():
    logs = {f"{DATA_FOLDER}/logs/{number}.wwl": pack_log(motion) for number, motion in enumerate(EARLIER)}
    return logs | {f"{DATA_FOLDER}/journal/new": (FIXTURES / "journal-1.bin").read_bytes()}


def sync(watch, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return list(collect(watch, Archive(folder, watch.info.id)))


def check_filed_once(watch, folder):
    """Returns the recordings other than those of stored_files."""
    assert watch.list_files("logs") == {} and not any(watch.list_files("journal").values())
    recordings = read_recordings(folder)
    assert sum(len(each.looks) for each in recordings if "journal" in each.name) == 2
    logs = [each for each in recordings if "logs" in each.name]
    for motion in EARLIER:
        assert sum(np.array_equal(each.accel_mg, motion) for each in logs) == 1
    return [each for each in logs if each.contexts]


def check_is_start_of(recording, whole):
    """Whatever motion survives has its time, its makers and all its readings."""
    expected = cut(whole, 0, recording.duration_s)
    assert (recording.start, recording.board, recording.model) == (whole.start, whole.board, whole.model)
    assert recording.readings.keys() == expected.readings.keys()
    assert all(np.array_equal(each.values, expected.readings[name].values) for name, each in recording.readings.items())


def cut_link_at_every_frame(step=1):
    """Returns how many cuts were tried."""
    for tried, frame in enumerate(count(0, step)):
        with Simulation(usb_power=True, files=stored_files()) as made, tempfile.TemporaryDirectory() as folder:
            line = Line(made.load("wristwake.watch").Watch())
            watch = line.connect()
            line.cut_at = frame
            with suppress(LinkLost):
                sync(watch, Path(folder))
                return tried
            watch = line.connect()
            sync(watch, Path(folder))
            assert check_filed_once(watch, Path(folder)) == []


def cut_power_at_every_write(step=1, seconds=9):
    """Through a take and the sync after it. Returns the cuts tried in each, and the most seconds lost."""
    plan = encode_plan([context_sequence("walking", seconds), context_sequence("desk", 5)], {"gyro": False})
    files = stored_files() | {f"{DATA_FOLDER}/plan/0": plan, "/main.py": PROGRAM}
    motion = Wearer(3).activity("walking", seconds + 5)
    cuts, most_lost_s, whole, uncut = {"recording": 0, "sync": 0}, 0, None, None
    # The first turn is uncut, and gives the log that every other must begin like.
    for write in count(0, step):
        with VirtualWatch(speed=0, files=files, pixels=False) as virtual, tempfile.TemporaryDirectory() as folder:
            if write:
                virtual.inject("power_cut_at_write", write)
            virtual.play(motion[:25])  # so that the first press is written in the journal
            press(virtual, 2)
            started_s = virtual.time_s + _READY_S
            for at in range(0, len(motion), 5):
                if not virtual.status()["resets"]:
                    virtual.play(motion[at : at + 5])
            ran_s, phase = virtual.time_s - started_s, "recording" if virtual.status()["resets"] else "sync"
            virtual.advance(4)
            with suppress(CompanionError), connect(virtual.port) as watch:
                watch.session.reply_timeout_s = 0.5
                sync(watch, Path(folder))
            status = virtual.status()
            assert not status["crashes"]
            if write and not status["resets"]:
                return cuts, most_lost_s
            virtual.advance(4)
            with connect(virtual.port) as watch:
                sync(watch, Path(folder))
                taken = check_filed_once(watch, Path(folder))
                assert watch.act()["next"] in (("desk",) if taken else ("walking", "desk")) and len(taken) <= 1
                assert not watch.status()["faults"]
            originals = [path.read_bytes() for path in Path(folder).rglob("*.bin")]
            assert not any(read_log(data).damaged_bytes for data in originals if data.startswith(b"WWLG"))
            journals = [split_entries(data) for data in originals if not data.startswith(b"WW")]
            assert all(not damaged and all(each.at for each in moments[3:]) for moments, damaged in journals)
            kept = taken[0].accel_mg if taken else motion[:0]
            if write and taken:
                check_is_start_of(taken[0], uncut)
            if write:
                assert np.array_equal(kept, whole[: len(kept)]) and (phase == "recording" or len(kept) == len(whole))
                cuts[phase] += 1
                most_lost_s = max(most_lost_s, min(ran_s, seconds) - len(kept) / 25)
            else:
                whole, uncut = kept, taken[0]
                assert uncut.start and uncut.board and len(uncut.readings["gps"].values) >= seconds // 3
                assert any(each.at for moments, _ in journals for each in moments)
                assert len(whole) >= 25 * seconds - 10


def cut_power_in_small_files(step=1):
    """Returns how many cuts were tried in each deed."""
    results = run_unix(probes.power_cuts, [b"%d" % step])
    for deed, (_, states) in results.items():
        old, new = states[0], states[-1]
        assert old != new or deed in ("first boot", "midnight"), deed  # a boot finds no steps on a new day
        for state in states:
            if deed == "a journal's rotation":  # the entry, the old file's going, and the rename
                assert state["journal"] + state["dropped"] in _ROTATION, state
            else:
                assert all(state[name] in (old[name], new[name]) for name in state), (deed, state)
    return {deed: tried for deed, (tried, _) in results.items()}


def cut_power_through_a_hand_over(step=1):
    """Ana's watch goes to Ben, at the second try. Returns how many cuts were tried."""
    files = stored_files() | {f"{DATA_FOLDER}/{name}": (FIXTURES / file).read_bytes() for name, file in _WORN.items()}
    for tried, write in enumerate(count(1, step)):
        with VirtualWatch(speed=0, files=files, pixels=False) as virtual, tempfile.TemporaryDirectory() as folder:
            with suppress(CompanionError), connect(virtual.port) as watch, warnings.catch_warnings(action="ignore"):
                Wearers("ana").save(watch)
                upload_learnt(watch, Model({BEHAVIOUR: Habits({"desk": Habit(0, 15)}).to_table()}))
                virtual.inject("power_cut_at_write", write)
                watch.session.reply_timeout_s = 0.5
                hand_over(watch, "ben")
                if not virtual.status()["resets"]:
                    return tried
            virtual.advance(4)
            with connect(virtual.port) as watch, warnings.catch_warnings(action="ignore"):
                hand_over(watch, "ben")
                assert Wearers.read(watch).person == "ben" and "behaviour" not in watch.model_state()["parts"]
                assert not any(virtual.read_file(f"{DATA_FOLDER}/steps")[8:12])
                sync(watch, Path(folder))
                check_filed_once(watch, Path(folder))
                assert not watch.status()["faults"] and not virtual.status()["crashes"]
            assert [path.parent.name for path in Path(folder).rglob("diary.csv")] == ["ana"]
            assert {path.parent.parent.name for path in Path(folder).rglob("originals/*.bin")} == {"ana"}
