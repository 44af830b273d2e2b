import json
import struct
from dataclasses import replace

import numpy as np

from companion.field.habits import as_labelled, noted
from companion.field.journal import read_journal
from companion.field.journal_entries import Moment, kept_moments, read_moments
from companion.link import connect
from companion.recordings.from_watch import STAMP
from companion.recordings.recording import Look
from companion.virtual.wearer import Wearer
from rigs.field_logs import pack_entry, press_during
from shared_spec.journal_file import CONFIRMED, DROPPED, MISSED, WRONG


def read_on(virtual, wearer, times):
    """Reads of 9 s while walking, with a press just after the time-out."""
    virtual.set_usb_power(False)
    for _ in range(times):
        lead = wearer.activity("walking", 45)
        motion, look = wearer.look("walking", 9)
        at = round(25 * (look.in_view_s + 6.2))
        press_during(virtual, np.concatenate([lead, motion[:at]]), motion[at:])
    virtual.set_usb_power(True)
    virtual.play(wearer.activity("walking", 4))


def test_sync_lengthens_the_time_out_for_long_reads_until_that_is_undone(virtual_watch, companion):
    virtual, wearer = virtual_watch(speed=0, pixels=False), Wearer(1)

    def run(*words):
        code, out, err = companion(*words, "--port", virtual.port)
        assert code == 0, err
        return out

    def fitted(*words):
        return [tuple(each.values()) for each in json.loads(run("behaviour", "--json", *words))["contexts"]]

    read_on(virtual, wearer, 5)
    assert "No context has clear evidence" in run("sync") and fitted() == []
    read_on(virtual, wearer, 5)
    assert "For walking, the time-out is now 12 s and not 5: you lit it again to go on with 10 reads" in run("sync")
    assert fitted("--out", "mine.wwm") == [("walking", 50, 12, False)]
    assert fitted("--undo") == [("walking", 50, 5, True)]
    read_on(virtual, wearer, 3)
    assert "It leaves walking as you put it back" in run("sync") and fitted("--resume") == []
    with connect(virtual.port) as watch:
        assert watch.status()["faults"] == {}


def test_a_corrected_label_overrules_what_the_watch_noted():
    looks = [Wearer(seed).look("desk", 3) for seed in range(3)]
    motions = [np.pad(motion, ((126, 0), (0, 0)), "edge")[round(25 * look.in_view_s) + 40 :] for motion, look in looks]
    data = b"".join(map(pack_entry, (WRONG, MISSED, WRONG), (motion[:126] for motion in motions)))
    filed = read_journal(data)

    def kinds():
        return [each.kind for each in as_labelled(read_moments(data), [filed])]

    assert kinds() == [WRONG, MISSED, WRONG]
    filed.looks = [Look(3.4, 5)]
    assert kinds() == [CONFIRMED, CONFIRMED, WRONG]


def test_moments_keep_their_order_in_a_copy_of_the_folder(tmp_path):
    (tmp_path / "originals").mkdir()
    for day in 2, 0, 1:
        stamp = struct.pack(STAMP, 30_000_000 + 1440 * day, 0, 0)
        (tmp_path / f"originals/{-day}.bin").write_bytes(pack_entry(WRONG, np.zeros((126, 3)), tail=stamp))
    times = [each.at for each in kept_moments(tmp_path)]
    assert times == sorted(times) and len(times) == 3


def test_counts_since_start_up_become_counts_since_the_last_moment():
    moment = Moment(DROPPED, np.zeros((126, 3), np.int16), 9, context="desk")
    journal = [
        replace(moment, habits=(0, 125, 20, 4)),
        replace(moment, habits=(0, 125, 19, 4), kind=WRONG),  # marked after the next wake
        replace(moment, habits=(0, 125, 7, 1), context="driving"),
        replace(moment, habits=(0x7FFF, 125, 21, 9)),  # in quiet hours
        replace(moment, habits=(0, 125, 30, 10)),
        replace(moment, habits=(0, 125, 2, 1)),  # after a restart
        replace(moment, context=None),
    ]
    assert [(each.wakes, each.idle_timeouts) for each in noted(journal)] == [(20, 4), (0, 0), (7, 1), (9, 1), (2, 1)]
