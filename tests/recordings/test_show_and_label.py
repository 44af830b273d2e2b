import http.client
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from companion.errors import CompanionError
from companion.evaluation.replay import replay
from companion.labelling.plot import envelope
from companion.labelling.server import LabelServer
from companion.models import load_model
from companion.recordings.read import read_recording
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer

NAME = "<img src=x onerror=alert(1)> $\\a{$"
GUTTER_PX, LANE_PX = 104, 32
OVER, BLOCKED = "12 points over (score 94, threshold 82)", "too little turn (0.28 g of 0.40 g)"


@pytest.fixture
def path(tmp_path):
    recording = Recording("", Wearer().activity("desk", 40), looks=[Look(10, 13)], person=NAME)
    recording.scenarios = [Span(NAME, 0, 40)]
    write_recording(recording, tmp_path / "a.csv")
    return tmp_path / "a.csv"


@pytest.fixture
def server(path):
    lanes = {"screen lit": [Span(OVER, 10.2, 13), Span("", 33, 35)], "blocked": [Span(BLOCKED, 20, 20.2)]}
    with LabelServer(read_recording(path), path, lanes) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, server):
    page = browser.new_page(viewport={"width": 1200, "height": 700})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server.url)
    expect(page.locator("#status")).to_contain_text("a.labels.csv", timeout=30_000)
    yield page
    page.close()
    assert errors == []


def drag(page, lane, from_s, to_s):
    box = page.locator("#timeline").bounding_box()
    y = box["y"] + box["height"] - (["scenario", "context", "look"].index(lane) + 0.5) * LANE_PX
    for seconds, act in ((from_s, page.mouse.down), (to_s, page.mouse.up)):
        page.mouse.move(box["x"] + GUTTER_PX + seconds / 40 * (box["width"] - GUTTER_PX), y, steps=2)
        act()


def saved(page, path):
    expect(page.locator("#status")).to_have_text("Saved to a.labels.csv", timeout=30_000)
    return read_recording(path)


def times(recording):
    return pytest.approx([time for look in recording.looks for time in (look.in_view_s, look.until_s)], abs=0.09)


def test_labels_are_added_moved_resized_deleted_and_restored(page, path):
    samples, first_labels = path.read_bytes(), path.with_suffix(".labels.csv").read_bytes()
    expect(page.locator("#about")).to_contain_text(NAME)
    drag(page, "look", 24, 20)
    assert times(saved(page, path)) == [10, 13, 20, 24]
    drag(page, "look", 11.5, 6.5)
    drag(page, "look", 24, 27)
    recording = saved(page, path)
    assert times(recording) == [5, 8, 20, 27]
    assert [(look.source, look.scenario) for look in recording.looks] == [("edited", ""), ("edited", NAME)]
    page.keyboard.press("Delete")
    assert times(saved(page, path)) == [5, 8]
    page.keyboard.press("Control+z")
    assert times(saved(page, path)) == [5, 8, 20, 27]

    drag(page, "context", 1, 9)
    page.keyboard.type("=thé")
    page.keyboard.press("Enter")
    page.fill("#to", "15")
    page.uncheck("#complete")
    recording = saved(page, path)
    assert [(span.name, span.to_s) for span in recording.contexts] == [("=thé", 15)]
    assert not recording.all_looks_labelled

    page.reload()
    page.click("#next-wake")
    page.click("#add")
    assert len(saved(page, path).looks) == 3
    assert path.read_bytes() == samples
    assert path.with_suffix(".labels.csv.bak").read_bytes() == first_labels


def test_pointing_at_a_decision_says_why(page):
    box = page.locator("#timeline").bounding_box()
    for seconds, words in ((11, f"0:10.2 screen lit: {OVER}"), (20.5, f"0:20.0 blocked: {BLOCKED}"), (27, "")):
        page.mouse.move(box["x"] + GUTTER_PX + seconds / 40 * (box["width"] - GUTTER_PX), box["y"] + 60)
        expect(page.locator("#why")).to_have_text(words)


def test_show_gives_each_wakes_reason(companion, tmp_path):
    write_recording(Wearer(1).perform("standing", 20), tmp_path / "b.csv")
    wake = replay(read_recording(tmp_path / "b.csv"), load_model())["wakes"][0]
    companion("show", "b.csv", "--out", "b.svg")
    picture = Path("b.svg").read_text("utf-8")
    assert wake["reason"] in picture and f"score {wake['score']}, threshold {wake['threshold']}" in picture


def test_an_edit_made_elsewhere_is_not_overwritten(page, path):
    path.with_suffix(".labels.csv").write_text("from_s,to_s\n1,2\n3,4\n")
    drag(page, "look", 20, 24)
    expect(page.locator("#status")).to_contain_text("changed elsewhere", timeout=30_000)
    assert times(read_recording(path)) == [1, 2, 3, 4]


def test_only_its_own_page_is_answered(server, path):
    def status(method="PUT", key=server.key, name="labels", labels=(), **headers):
        connection = http.client.HTTPConnection(*server.server_address)
        body = json.dumps({"labels": labels, "all_looks_labelled": True, "revision": server.describe()["revision"]})
        connection.request(method, f"/{key}/{name}", body if method == "PUT" else None, headers)
        with connection.getresponse() as response:
            return response.status

    own = f"http://127.0.0.1:{server.server_port}"
    assert server.server_address[0] == "127.0.0.1"
    assert status("GET", name="samples", Host=f"other.invalid:{server.server_port}") == 403
    assert status("GET", key="wrong", name="samples") == 403
    assert status("GET", name="../labels.py") == 404
    assert status(Origin="http://other.invalid") == status() == 403
    assert status(Origin=own, labels=[{"kind": "context", "name": "a", "from_s": 9, "to_s": 3}]) == 400
    assert read_recording(path).looks
    assert status(Origin=own) == 200
    assert not read_recording(path).looks


def test_show_draws_names_as_text_and_overwrites_nothing(companion, path):
    companion("show", path, "--out", "a.svg", "--from", 5)
    picture = Path("a.svg").read_text("utf-8")
    assert "screen lit" in picture and "<img" not in picture and "&lt;img" in picture
    with pytest.raises(CompanionError, match="--force"):
        companion("show", path, "--out", "a.svg")


def test_a_long_trace_keeps_its_spikes_and_gaps():
    recording = Recording("", np.zeros((1_000_000, 3), np.int16), run_starts=[(0, 0), (400_001, 20_000)])
    recording.accel_mg[123_457, 1] = 3000
    times_s, values = envelope(recording, recording.accel_mg, 0, recording.duration_s)
    assert len(times_s) < 6000 and np.nanmax(values) == 3000
    [gap] = np.flatnonzero(np.isnan(times_s))
    assert times_s[gap - 1] <= 16_000 and times_s[gap + 1] == 20_000
