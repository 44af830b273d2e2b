"""What `companion replay` says besides the wakes."""

import io
import json
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from companion.recordings.recording import Recording
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer
from companion.wearer.gestures import SHAPES, Gesturer


@pytest.fixture(scope="module")
def walk_and_shake():
    wearer = Wearer(1)
    walk, before = wearer.activity("walking", 60), wearer.activity("standing", 5)
    shake = Gesturer().make(SHAPES["shake"], wearer.activity("standing", 1.2))
    return Recording("", np.concatenate([walk, before, shake, wearer.activity("standing", 5)]))


def test_steps_and_gestures_are_always_there(companion, walk_and_shake):
    write_recording(walk_and_shake, "a.csv")
    write_recording(Recording("", Wearer().activity("desk", 1)), "b.csv")
    busy, idle = map(json.loads, companion("replay", "a.csv", "b.csv", "--json")[1].splitlines())
    assert busy["steps"] == pytest.approx(60 * 1.8, rel=0.1) and "start" not in busy
    assert busy["gestures"] == [{"at_s": pytest.approx(66.2, abs=1), "name": "shake"}]
    assert (idle["steps"], idle["gestures"]) == (0, [])
    assert json.loads(companion("replay", "a.csv", "--no-built-in", "--json")[1])["gestures"] == []


def test_events_have_their_time_of_day(companion, walk_and_shake):
    start = datetime(2027, 3, 28, 1, 59, tzinfo=ZoneInfo("Europe/Berlin"))
    write_recording(replace(walk_and_shake, start=start), "a.csv")
    result = json.loads(companion("replay", "a.csv", "--json")[1])
    assert result["start"] == "2027-03-28T01:59:00.000+01:00"
    assert result["gestures"][0]["time"].startswith("2027-03-28T03:00:0")
    summary, *lines = companion("replay", "a.csv")[1].splitlines()
    assert summary.endswith("steps, 1 gesture, from 2027-03-28 01:59:00")
    assert any("  03:00:0" in line and line.endswith("gesture: shake") for line in lines)


def test_the_latent_context_is_exported_and_replaces_nothing(companion, walk_and_shake):
    for name in ("a.csv", "b.csv"):
        write_recording(walk_and_shake, name)
    assert companion("replay", "a.csv", "b.csv", "--latent", "out.csv")[1].count("steps") == 2
    table = pl.read_csv("out.csv")
    assert table["recording"].unique().to_list() == [1, 2] and table.select("^latent_.*$").n_unique() > 1
    assert "--force" in companion("replay", "a.csv", "--latent", "out.csv")[2]
    before = Path("a.csv").read_bytes()
    assert "will not replace" in companion("replay", "a.csv", "--latent", "a.csv", "--force")[2]
    assert Path("a.csv").read_bytes() == before


def test_a_name_that_the_output_cannot_spell_is_escaped(companion, monkeypatch):
    write_recording(Wearer(1).perform("desk", 20, 1), Path("山.csv"))
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert companion("replay", "山.csv")[0] == 0
    assert output.buffer.getvalue().startswith(rb"\u5c71.csv")
