"""What the reports conclude, and how sure they say they are."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from companion.evaluation import gesture, glance, glance_answer
from companion.evaluation.answers import PERIOD, Question, Validation
from companion.evaluation.intervals import Estimate, difference
from companion.evaluation.mistakes import Mistake
from companion.evaluation.scoring import by_scenario, score
from companion.evaluation.sensing import ALPHAS, METHODS, Evaluation, Point, paper
from companion.evaluation.sensing.answer import best_setting
from companion.evaluation.tables import Cell, Table, with_interval
from companion.parts.gesture.detect import Fired
from companion.recordings.cutting import cut
from companion.recordings.read import read_recording
from companion.recordings.recording import Look, Recording, Span

LOOKS = [Look(at_s, at_s + 2) for at_s in range(10, 310, 10)]


def still(minutes, **fields):
    return Recording("a", np.broadcast_to(np.int16(0), (minutes * 1500, 3)), **fields)


def compared(recordings, ours, theirs):
    """With the same wakes in each recording, and the same for each peer."""
    comparison = object.__new__(glance.Comparison)
    comparison.recordings, comparison.sensitivity, comparison.timeout_s = recordings, 50, 5
    comparison.detectors = {
        name: glance.Detector([score(each, ours if name == glance.OURS else theirs) for each in recordings])
        for name in glance.TITLES
    }
    comparison.ours = comparison.detectors[glance.OURS]
    return comparison


def wakes(caught, unasked):
    lit = [[look.in_view_s, look.until_s] for look in LOOKS[:caught]]
    return lit + [[400 + 4 * number, 401 + 4 * number] for number in range(unasked)]


@pytest.mark.parametrize(
    ("minutes", "ours", "theirs", "said", "command"),
    [
        (60, (30, 1), (10, 20), "is better than InfiniTime", "settings sensitivity=50"),
        (60, (10, 20), (30, 1), "is worse than InfiniTime", "train glance"),
        (60, (30, 20), (10, 1), "more looks than InfiniTime, but wakes more", "train glance"),
        (60, (29, 2), (28, 3), "cannot be told from InfiniTime", "settings"),
        (9, (30, 0), (10, 2), "27 min is too short to tell: it had 0, which allows 0 to 8 an hour", "record"),
    ],
)
def test_the_glance_answer_claims_only_what_the_intervals_show(minutes, ours, theirs, said, command):
    people = [still(minutes, person=name, looks=LOOKS) for name in "abc"]
    answer = glance_answer.answer(compared(people, wakes(*ours), wakes(*theirs)), Question())
    assert said in answer.finding and "over 3 people" in answer.finding and command in answer.commands[0]


def test_after_folds_the_next_step_makes_the_model_that_was_scored_and_claims_no_more():
    comparison = compared([still(60, person=name, looks=LOOKS) for name in "abc"], wakes(30, 1), wakes(10, 20))
    asked = Question([Path("study")], validation=Validation(3, ["--from-scratch"]))
    answer = glance_answer.answer(comparison, asked)
    assert "has not seen" in answer.next_step and answer.commands[0] == "companion train glance --from-scratch study"
    seen = glance_answer.answer(comparison, replace(asked, overlap="Seen."))
    assert seen.commands == ["companion evaluate glance --folds=3 --from-scratch study"]
    assert "nothing about other people" in Question(validation=Validation(3, by=PERIOD)).after_folds("context")[0]


def test_a_night_and_its_breaks_do_not_dilute_the_waking_rate():
    day = still(240, looks=LOOKS, contexts=[Span("asleep", 3600, 7000), Span("asleep", 8000, 14400)])
    comparison = compared([day], [*wakes(30, 12), [7500, 7505]], [])
    by_sleep = comparison.ours.as_json()["by_sleep"]
    assert [(each["hours"], each["unasked_wakes"]) for each in by_sleep.values()] == [(1, 12), (3, 1)]
    assert "In 1.0 h while awake it lit unasked 12.0 times" in glance_answer.answer(comparison, Question()).finding


def test_a_reviews_no_is_counted_and_listed_but_gives_no_rate():
    day = still(10, all_looks_labelled=False, dismissed=[Span("look", 400, 401), Span("look", 500, 501)])
    comparison = compared([day], wakes(0, 2), [])
    finding = glance_answer.answer(comparison, Question()).finding
    assert "Of 2 moments in which a review found no look, it lights at 1, and InfiniTime at 0." in finding
    assert "wakes were not measured" in finding and [each.at_s for each in glance_answer.false_wakes(comparison)] == [
        400
    ]


def test_what_lies_in_no_scenario_has_a_row():
    partly = still(10, looks=LOOKS, scenarios=[Span("desk", 0, 60)])
    rows = by_scenario([score(each, wakes(30, 2)) for each in (partly, still(10, looks=LOOKS))])
    assert {name: (each.looks, each.unasked_wakes, round(60 * each.hours)) for name, each in rows.items()} == {
        "(no scenario)": (55, 4, 19),
        "desk": (5, 0, 1),
    }


@pytest.mark.parametrize("people", [2, 6])
def test_the_interval_of_a_difference_covers_the_truth_though_people_differ(people):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        ours, theirs = rng.poisson(10 * rng.gamma(4, [[1], [2]], (2, people)))
        found = difference(ours, theirs, [10] * people)
        covered += found.low <= -4 <= found.high
    assert covered >= 182


def test_a_mistake_keeps_its_files_times_through_a_cut_and_a_clock_reset(tmp_path):
    stamps_ms = np.r_[np.arange(70_000, 90_000, 40), np.arange(0, 20_000, 40)]
    rows = np.column_stack([stamps_ms, np.random.default_rng(0).normal((0, 0, 1), 0.02, (1000, 3))])
    np.savetxt(tmp_path / "a.csv", rows, "%.3f", ",", header="time_ms,x,y,z", comments="")
    with pytest.warns(UserWarning, match="clock resets"):
        whole = read_recording(tmp_path / "a.csv")
    part, reset_s = cut(cut(whole, 4, 99), 6, 99), whole.run_starts[1][1]
    before, after = (Mistake("", part, at_s, "") for at_s in (2, reset_s - 10 + 3))
    assert (before.in_file_s, before.stamp, after.stamp) == (12, 82_000, pytest.approx(3000))


def test_a_tie_reproduces_none_of_the_papers_findings():
    curves = {name: [Point(1, 1, setting, (4,)) for setting in (*ALPHAS, 0.8)] for name in METHODS}
    people = [replace(Evaluation("", "", {}, {}, curves), title=name) for name in "abc"]
    findings = paper.findings_table(people, paper.rank_timers(people)).rows
    assert [row[2] for row in findings] == ["no"] * 5 and findings[1][1].startswith("MIN = AVG = MAX = NEVER")


@pytest.mark.parametrize(("sensors", "alpha"), [(["accel", "gyro"], 250), (["accel", "gyro", "pulse"], 1)])
def test_alpha_is_not_lowered_where_that_would_slow_the_context(sensors, alpha):
    curves = {name: [Point(each, 1 / each, each) for each in ALPHAS] for name in METHODS}
    person = Evaluation("", "", {"costs": dict.fromkeys(sensors, 1)}, {}, curves)
    assert best_setting([person]).alpha == alpha


def test_a_spreadsheet_gets_figures_as_numbers_and_names_as_text():
    delay = with_interval(Estimate(-0.04, -0.08, 0), 1000, " ms")
    table = Table(["@name", "Delay"], [[Cell("=cmd()", "+x"), delay], ["a,b", with_interval(None)]])
    assert table.as_csv().splitlines() == [
        '\'@name,"\'@name, note",Delay (ms),"Delay, low","Delay, high"',
        "'=cmd(),'+x,-40,-80,0",
        '"a,b",,not measured,,',
    ]


def test_gestures_that_one_person_often_sets_off_are_not_made_more_sensitive():
    people = [still(3, person=person, gestures=[Span("shake", 1, 2)]) for person in "abc"]
    assessment = gesture.Assessment(people, lambda _: None, ["shake"])
    assessment.alarms = [(people[0], Fired(at_s=9, name="shake"))] * 15
    assert "lower `--sensitivity`" in assessment.answer(Question()).next_step
