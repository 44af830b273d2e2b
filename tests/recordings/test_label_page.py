import os
import re
import shutil
import threading
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect, sync_playwright

from companion.labelling import GESTURES, LIT
from companion.labelling.server import LabelServer
from companion.recordings.read import read_recording
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer

NAME = "<img src=x onerror=alert(1)> $\\a{$"
GUTTER_PX, LANE_PX = 104, 27
OVER, BLOCKED = "12 points over (score 94, threshold 82)", "too little turn (0.28 g of 0.40 g)"
LANES = {
    LIT: [Span(OVER, 10.2, 13), Span("", 33, 35), Span("", 100, 104), Span("", 200, 203)],
    "near miss": [Span("", 150, 150.2)],
    "blocked": [Span(BLOCKED, 20, 20.2)],
    GESTURES: [Span(NAME, 250, 250.2)],
}
expect.set_options(timeout=30_000)


class Sitting:
    """Five minutes at a desk, with a gap from 50 to 56 s and the start of summer time at 60 s."""

    def __init__(self, page, path):
        self.page, self.path, self.labels_path = page, path, path.with_suffix(".labels.csv")
        motion = Wearer().activity("desk", 294)
        motion[2500:2600] = (-970, -200, 100)  # hanging, from 106 s
        motion[5900:6200] = motion[5900]  # still, around the gesture at 250 s
        recording = Recording("", motion, run_starts=[(0, 0), (1250, 56)], looks=[Look(10, 13, scenario=NAME)])
        recording.scenarios, recording.person = [Span(NAME, 0, 40)], NAME
        write_recording(recording, path)

    def serve(self, lanes=LANES):
        start = datetime(2027, 3, 28, 1, 59, tzinfo=ZoneInfo("Europe/Berlin"))
        self.server = LabelServer(replace(read_recording(self.path), start=start), self.path, lanes)
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def open(self):
        self.page.goto(self.server.url)
        expect(self.page.locator("#pose-words")).not_to_be_empty()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def enter(self, text):
        self.page.keyboard.insert_text(text)
        self.press("Enter")

    def shown_s(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return [float(each) for each in re.findall(r"\d+\.\d+", self.page.get_attribute("#timeline", "aria-label"))]

    def point(self, lane, seconds):
        (from_s, to_s), box = self.shown_s(), self.page.locator("#timeline").bounding_box()
        x = box["x"] + GUTTER_PX + (seconds - from_s) / (to_s - from_s) * (box["width"] - GUTTER_PX)
        row = ["scenario", "context", "gesture", "look", "decisions"].index(lane)
        self.page.mouse.move(x, box["y"] + box["height"] - (row + 0.5) * LANE_PX, steps=2)

    def drag(self, lane, from_s, to_s):
        for seconds, act in ((from_s, self.page.mouse.down), (to_s, self.page.mouse.up)):
            self.point(lane, seconds)
            act()

    def says(self, where, words):
        expect(self.page.locator(f"#{where}")).to_contain_text(words)

    def saved(self):
        expect(self.page.locator("#status")).to_have_text(re.compile(r"(Saved|Changes are saved) to a\.labels\.csv"))
        return read_recording(self.path)

    def looks_s(self):
        times_s = [time for look in self.saved().looks for time in (look.in_view_s, look.until_s)]
        return pytest.approx(times_s, abs=0.09)


@pytest.fixture(scope="module")
def tab():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(viewport={"width": 1200, "height": 760})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page, errors


@pytest.fixture
def it(tab, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    page, errors = tab
    errors.clear()
    sitting = Sitting(page, tmp_path / "a.csv")
    sitting.serve()
    sitting.open()
    yield sitting
    sitting.stop()
    assert errors == []


def test_labels_are_dragged_named_deleted_and_restored(it):
    samples, first_labels = it.path.read_bytes(), it.labels_path.read_bytes()
    it.says("about", NAME)
    it.drag("look", 24, 20)
    it.drag("look", 11.5, 6.5)
    it.drag("look", 24, 27)
    assert it.looks_s() == [5, 8, 20, 27]
    assert [(look.source, look.scenario) for look in it.saved().looks] == [("edited", NAME)] * 2
    it.press("Delete")
    assert it.looks_s() == [5, 8]
    it.press("Control+z")
    assert it.looks_s() == [5, 8, 20, 27]

    it.drag("gesture", 30, 32)
    it.enter("=thé")
    it.drag("gesture", 31, 41)
    it.page.fill("#to", "0:43")
    it.page.uncheck("#complete")
    recording = it.saved()
    assert recording.gestures == [Span("=thé", pytest.approx(40, abs=0.09), 43)] and not recording.all_looks_labelled
    assert it.path.read_bytes() == samples
    assert it.path.with_suffix(".labels.csv.bak").read_bytes() == first_labels


def test_a_look_goes_on_the_wake_wherever_the_mouse_was_left(it):
    it.point("decisions", 25)
    it.press("w", "l", "w", "l")
    it.press("w", "w")
    it.page.dblclick("#add-look")
    it.says("notice", "has its look already")
    assert it.looks_s() == [10, 13, 33, 35, 100, 104, 200, 203]


def test_twins_and_looks_in_a_gap_are_refused(it):
    it.drag("look", 51, 54)
    it.says("notice", "gap")
    it.drag("look", 11, 52)
    assert it.saved().looks[0].in_view_s < 50
    it.press("Control+z", "t")
    it.enter("44")
    it.page.dblclick("#add-look")
    it.says("notice", "overlap the look at 0:44.0")
    assert it.looks_s() == [10, 13, 44, 46]


def test_nothing_changes_out_of_sight(it):
    before = it.labels_path.read_bytes()
    it.press("n")
    for mistake in ("1.3", "1300", "soon"):
        it.page.fill("#to", mistake)
        it.press("Enter")
        expect(it.page.locator("#to")).to_have_value("13")
    it.press("t")
    it.enter("4:00")
    it.press("ArrowRight", "Backspace")
    it.says("notice", "No label is selected")
    assert it.labels_path.read_bytes() == before

    it.press("l", "t")
    it.enter("20")
    it.press("Control+z")
    from_s, to_s = it.shown_s()
    assert from_s < 240 < to_s and it.looks_s() == [10, 13]


def test_a_held_key_is_one_step_and_the_keys_reach_everything(it):
    it.press("n", "ArrowLeft")
    for _ in range(26):
        it.page.keyboard.down("ArrowRight")
    it.page.keyboard.up("ArrowRight")
    assert it.looks_s() == [11, 14]
    it.press("Control+z", "e", "e", "Shift+ArrowRight", "u")
    assert it.saved().looks == [Look(9.96, 13.36, "edited", False, NAME)]

    it.press("ArrowDown", "Enter")
    it.enter("tea")
    it.press("c")
    it.page.keyboard.type("dropped")
    it.press("Escape", "n", "n", "t")
    it.enter("18")
    it.press("o")
    recording = it.saved()
    assert recording.contexts == [Span("unnamed", 12.96, 18)]
    assert (recording.scenarios[0].name, recording.looks[0].scenario) == ("tea", "tea")


def test_the_page_and_the_file_agree(it):
    it.press("n", "Enter")
    it.enter("one")
    it.press("Enter")
    it.page.keyboard.type("two")
    it.says("status", "Enter saves")
    it.press("Control+z", "Control+z")
    expect(it.page.locator("#name")).to_have_value(NAME)
    assert it.saved().looks[0].scenario == NAME
    it.press("Enter")
    it.page.keyboard.type("three")
    it.open()
    assert it.saved().looks[0].scenario == "three"

    it.labels_path.write_text("from_s,to_s,note\n1,2,a\n3,4,b\n")
    it.press("t")
    it.enter("20")
    it.press("l")
    it.says("about", "3 looks")
    assert it.looks_s() == [1, 2, 3, 4, 20, 22] and "yes,b" in it.labels_path.read_text("utf-8-sig")
    it.labels_path.write_text("from_s,to_s\n5,6\n")
    it.page.evaluate("dispatchEvent(new Event('focus'))")
    it.says("about", "1 look")


@pytest.mark.parametrize("closed", [False, True])
def test_edits_outlast_a_stopped_server(it, closed):
    it.stop()
    it.press("w", "y")
    it.says("status", "Not saved yet")
    if closed:
        it.page.goto("about:blank")
    it.serve()
    if closed:
        it.open()
    assert it.looks_s() == [10, 13, 33, 35]


def test_the_review_takes_each_decision_in_turn_and_resumes(it):
    it.press("w")
    it.says("progress", "2 of 6 · 5 left")
    it.press("x", "y", "b")
    it.says("question", "Wake at 1:40.0. Was it a look? The labels say yes.")
    it.press("x")
    assert it.looks_s() == [10, 13]
    it.open()
    it.says("question", "Near miss at 2:30.0")
    it.press("w", "w")
    it.says("question", f"Was it a {NAME}?")
    it.press("y")
    it.says("notice", "from the start")
    it.press("y", "x")
    it.says("notice", "All 6 have an answer")
    assert it.looks_s() == [10, 13, 150, 152] and it.saved().gestures == [Span(NAME, 248.5, 250)]
    assert it.labels_path.read_text("utf-8-sig").count("dismissed") == 3
    it.page.select_option("#queue", "near miss")
    it.says("progress", "1 in all")


def test_the_pointer_gives_the_reason_the_pose_and_the_time_of_day(it):
    it.point("decisions", 11)
    it.says("why", f"0:10.2 screen lit: {OVER}")
    it.says("pose-words", "2027-03-28 01:59:1")
    it.says("pose-words", re.compile(r"arm level\s+face 1\d° away"))
    drawing = it.page.evaluate("pose.toDataURL()")
    it.page.focus("#go-clock")
    it.enter("3:00:47")
    it.says("pose-words", re.compile(r"1:47.0\s+2027-03-28 03:00:47 CEST\s+hand 77° down"))
    assert it.page.evaluate("pose.toDataURL()") != drawing


def test_blind_mode_shows_no_decision(it):
    it.page.check("#blind")
    it.point("decisions", 11)
    it.press("w")
    it.says("notice", "blind")
    expect(it.page.locator("#why")).to_be_empty()
    expect(it.page.locator("#review")).to_be_hidden()
    it.page.uncheck("#blind")
    it.stop()
    it.point("look", 20)
    it.press("l")
    it.serve(lanes=None)  # and the page is left open
    expect(it.page.locator("#blind")).to_be_disabled()
    expect(it.page.locator("#review")).to_be_hidden()
    assert len(it.saved().looks) == 2
