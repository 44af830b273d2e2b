"""`companion replay` and `companion evaluate glance`, on a simulated wearer's files."""

import base64
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from companion.cli.main import app
from companion.errors import CompanionError
from companion.evaluation.overlap import training_overlap
from companion.models import Model, load_model
from companion.parts.behaviour import Habit, Habits
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.store import write_recording
from companion.training import glance_folds
from companion.training.glance import GlanceLearner
from companion.virtual.wearer import Wearer
from rigs.gesture_motions import performed
from shared_spec.model_file import BEHAVIOUR

AWKWARD = "<script>alert(1)</script> $^$ é [red]"


def companion(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Wearer(1).perform("walking", 60, 10)


def test_replay_of_a_plain_csv_at_any_rate_lights_at_each_look(walk):
    times_s = np.arange(0, walk.duration_s, 0.02)
    rows = np.column_stack([times_s, *(np.interp(times_s, walk.times_s(), axis / 1000) for axis in walk.accel_mg.T)])
    np.savetxt("a.csv", rows, "%.4f", ",", header="t,x,y,z", comments="")
    result = json.loads(companion("replay", "a.csv", "--json").stdout)
    assert result["file"] == "a.csv" and result["duration_s"] == pytest.approx(walk.duration_s, abs=0.1)
    assert [wake["on_s"] for wake in result["wakes"]] == pytest.approx([look.in_view_s for look in walk.looks], abs=1)
    assert [wake["off_s"] for wake in result["wakes"]] == pytest.approx([look.until_s for look in walk.looks], abs=1)
    assert f"{len(walk.looks)} wakes" in companion("replay", "a.csv").stdout


@pytest.mark.parametrize("command", ["evaluate", "train"])
def test_a_file_that_says_nothing_of_its_looks_is_not_silently_taken_for_background(walk, command):
    np.savetxt("a.csv", np.c_[walk.times_s(), walk.accel_mg / 1000], "%.3f", ",", header="t,x,y,z", comments="")
    write_recording(Wearer(2).perform("desk", 30, 10), "b.csv")
    assert "No look is labelled in a.csv, so" in companion(command, "glance", "a.csv", "b.csv", "--json").stderr


def test_replay_prints_a_line_a_recording_and_passes_over_label_files(walk, tmp_path):
    write_recording(walk, "a.csv")
    write_recording(walk, "b.csv")
    for paths in (sorted(path.name for path in tmp_path.iterdir()), ["."]):
        lines = companion("replay", *paths, "--json").stdout.splitlines()
        assert [json.loads(line)["file"] for line in lines] == ["a.csv", "b.csv"]


def test_evaluate_scores_every_detector_with_intervals(walk, tmp_path):
    write_recording(walk, "a.csv")
    detectors = json.loads(companion("evaluate", "glance", "a.csv", "--json").stdout)["detectors"]
    assert list(detectors) == ["wristwake", "infinitime", "bangle_twist", "bangle_face_up", "bosch"]
    ours = detectors["wristwake"]
    assert ours["looks"] == ours["by_scenario"]["walking"]["looks"] == len(walk.looks)
    assert ours["caught"]["low"] < ours["caught"]["value"] == 1
    assert not list(tmp_path.glob("*.html"))


def test_evaluate_judges_the_wakes_and_the_charge_that_replay_shows_habits_and_all(walk, tmp_path):
    wearer = Wearer(1)
    scenes = [(wearer.activity(doing, 50), wearer.look(doing, 14)[0]) for doing in ("walking", "sitting", "running")]
    motion = np.concatenate([piece for scene in scenes for piece in scene])
    write_recording(Recording("", motion, all_looks_labelled=True), "a.csv")
    habits = Habits({"walking": Habit(0, 7), "running": Habit(127, 0)})
    Model({BEHAVIOUR: habits.to_table()}).over(load_model()).save(tmp_path / "habits.wwm")
    found = []
    for model in ["--timeout", 3], ["--model", "habits.wwm"]:
        replayed = json.loads(companion("replay", "a.csv", "--json", *model).stdout)
        scored = json.loads(companion("evaluate", "glance", "a.csv", "--json", "--report", "r.html", *model).stdout)
        found.append(sorted((each["at_s"], each["lasted_s"]) for each in scored["mistakes"]))
        assert found[-1] == [(each["on_s"], round(each["off_s"] - each["on_s"], 2)) for each in replayed["wakes"]]
        page = (tmp_path / "r.html").rename(tmp_path / f"{len(found)}.html").read_text(encoding="utf-8")
        assert f"<td>{replayed['energy_estimate']['rules']['wristwake']['total_ma']:.3f}<" in re.sub(
            " data-[^>]*", "", page
        )
    assert [round(wakes[0][1]) for wakes in found] == [3, 12] and found[0][2:] != found[1][2:]
    assert "with its habits for running, walking" in page


def test_a_miss_says_what_the_screen_did_or_the_reason_that_replay_gives(walk):
    first, second = (look.in_view_s for look in walk.looks[:2])
    write_recording(
        replace(walk, looks=[Look(1, 3), Look(first - 2, first + 1), Look(second + 1.5, second + 3)]), "a.csv"
    )
    misses = json.loads(companion("evaluate", "glance", "a.csv", "--json").stdout)["mistakes"][:3]
    whys = [each["why"] for each in sorted(misses, key=lambda each: each["at_s"])]
    assert [re.sub(r"\.\d", "", why) for why in whys] == ["no raise seen", "lit 2 s late", "lit 1 s early"]

    write_recording(walk, "b.csv")
    Model({BEHAVIOUR: Habits({"walking": Habit(127)}).to_table()}).over(load_model()).save(Path("strict.wwm"))
    strict = "b.csv", "--json", "--sensitivity", 0, "--model", "strict.wwm"
    replayed, misses = (json.loads(companion(*words, *strict).stdout) for words in (["replay"], ["evaluate", "glance"]))
    reasons = {each["reason"] for each in replayed["near_misses"] + replayed["rejected"]}
    assert set() < {each["why"] for each in misses["mistakes"]} <= reasons


def test_the_report_is_self_contained_and_keeps_names_as_text(walk, tmp_path):
    # A label where nothing happens is a miss, and a look without its label is a false wake.
    looks = [Look(1, 3, scenario=AWKWARD), *walk.looks[1:]]
    write_recording(replace(walk, person=AWKWARD, looks=looks, scenarios=[Span(AWKWARD, 0, 5)]), "$^$.csv")
    (tmp_path / "glance-report.html").write_text("earlier")
    assert "InfiniTime" in companion("evaluate", "glance", "$^$.csv").stdout

    assert (tmp_path / "glance-report.html").read_text() == "earlier"
    page = (tmp_path / "glance-report-2.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;alert(1)&lt;/script&gt; $^$ é" in page
    assert all(address.startswith(("#", "data:")) for address in re.findall(r'(?:src|href)="([^"]*)', page))
    charts = [
        ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r'href="data:image[^,]*,([^"]*)', page)
    ]
    miss, false_wake, *_, energy = ("".join(chart.itertext()) for chart in charts)
    assert "InfiniTime" in energy and "$^$.csv" in false_wake and "<script>alert(1)</script>" in miss


def test_evaluate_refuses_what_it_cannot_do(walk, tmp_path):
    write_recording(replace(walk, looks=[], all_looks_labelled=False), "a.csv")
    (tmp_path / "kept.html").touch()
    for extra, reason in (([], "no labels"), (["--report", "kept.html"], "--force"), (["--report", "a.csv"], ".html")):
        with pytest.raises(CompanionError, match=reason):
            companion("evaluate", "glance", "a.csv", *extra)


def test_scoring_people_who_were_trained_on_is_pointed_out(walk):
    assert "1 of these 2" in training_overlap(
        [walk, replace(walk, person="bo")], {"trained_on": ["simulated/wearer-1"]}
    )
    assert not training_overlap([walk], {"trained_on": ["simulated/wearer-2"]})


def test_cross_validation_scores_nobody_with_a_model_that_saw_them(walk, monkeypatch):
    for seed in (1, 2, 3):
        write_recording(replace(Wearer(seed).perform("desk", 40, 8), person=f"p{seed}", dataset=""), f"{seed}.csv")
    seen, fit = [], GlanceLearner.fit

    def fit_and_note(learner, recordings):
        seen.append({each.person for each in recordings})
        return fit(learner, recordings)

    monkeypatch.setattr(GlanceLearner, "fit", fit_and_note)
    with pytest.warns(UserWarning, match="counts once"):
        result = json.loads(companion("evaluate", "glance", ".", "1.csv", "--folds", 2, "--json").stdout)
    assert result["folds"] == {"p1": 0, "p2": 1, "p3": 0} and seen == [{"p2"}, {"p1", "p3"}]
    assert result["detectors"]["wristwake"]["caught"]["value"] > 0.8


def test_each_recording_gets_the_model_that_lacks_its_person(walk, monkeypatch):
    monkeypatch.setattr(GlanceLearner, "fit", lambda _, others: others[0].person.encode())
    people = [replace(walk, person=name) for name in "ab"]
    table_for = glance_folds.train_folds(people, glance_folds.assign_folds(people, 5))
    assert list(map(table_for, people)) == [b"b", b"a"]


def test_each_background_set_is_left_out_whole_with_some_who_looked(walk):
    lookers = [replace(walk, dataset="weda", person=name) for name in "abc"]
    others = [replace(walk, dataset=name, person=person, looks=[]) for name in ("shifts", "sleep") for person in "ab"]
    fold_of = glance_folds.assign_sets(lookers + others)
    assert [fold_of[f"{each.dataset}/{each.person}"] for each in lookers + others] == [0, 1, 0, 0, 0, 1, 1]
    with pytest.raises(CompanionError, match="two or more"):
        glance_folds.assign_sets(lookers + others[:2])


@pytest.mark.parametrize(("names", "reason"), [(["a", ""], "nobody"), (["a", "a"], "two people"), ("aA", "one person")])
def test_folds_that_could_leak_are_refused(walk, names, reason):
    with pytest.raises(CompanionError, match=reason):
        glance_folds.assign_folds([replace(walk, person=name) for name in names], 2)


@pytest.mark.parametrize(("report", "reason"), [("folder.html", "is a folder"), ("a.csv/r.html", "is a file")])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(walk, tmp_path, report, reason):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "a.csv").touch()
    with pytest.raises(CompanionError, match=reason):
        companion("evaluate", "glance", "a.csv", "--report", report, "--force")


@pytest.mark.parametrize(
    ("text", "reason"), [("#" * 1_000_001, "limit"), ("a=" + "[" * 5000, "TOML")], ids=["long", "deep"]
)
def test_outsized_toml_is_refused(walk, tmp_path, text, reason):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(CompanionError, match=reason):
        companion("replay", "a.csv", "--currents", "mine.toml")


@pytest.mark.parametrize("victim", ["a.csv", "a.labels.csv"])
@pytest.mark.parametrize("command", ["train glance --out", "train sensing --out", "replay --latent"])
def test_not_even_force_replaces_a_recording_or_its_labels(walk, command, victim):
    write_recording(replace(walk, accel_mg=np.tile(walk.accel_mg, (3, 1))), Path("a.csv"))
    before = Path(victim).read_bytes()
    with pytest.raises(CompanionError, match="will not replace"):
        companion(*command.split(), victim, ".", "--force")
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize("command", ["train glance --out", "replay --latent"])
def test_force_replaces_an_earlier_result_of_any_name(walk, command):
    write_recording(walk, Path("a.csv"))
    for _ in range(2):
        result = companion(*command.split(), "my; result", "a.csv", "--force")
    assert result.exit_code == 0 and ("`companion upload 'my; result'`" in result.stdout) == ("train" in command)


def test_a_look_that_is_labelled_twice_or_in_a_gap_is_not_scored(walk):
    first = walk.looks[0]
    odd = [first, replace(first, in_view_s=first.in_view_s + 0.2), Look(500, 502)]
    gappy = replace(walk, run_starts=[(0, 0), (len(walk.accel_mg) - 5, 900)], looks=walk.looks + odd)
    write_recording(gappy, Path("a.csv"))
    result = json.loads(companion("evaluate", "glance", "a.csv", "--json").stdout)
    assert result["detectors"]["wristwake"]["looks"] == len(walk.looks)
    assert "3 labels, first in a.csv" in result["cautions"][-1]


def test_someone_who_was_trained_on_is_known_in_another_spelling(walk):
    assert training_overlap([replace(walk, person="Ana", dataset="")], {"trained_on": ["ana"]})


def test_a_second_under_two_context_labels_is_scored_once(walk):
    spans = [Span("walking", 0, 50), Span("walking", 0, 50), Span("desk", 10, 20)]
    write_recording(replace(walk, contexts=spans), Path("a.csv"))
    result = json.loads(companion("evaluate", "context", "a.csv", "--settle", 0, "--json").stdout)
    assert {name: sum(shown.values()) for name, shown in result["confusion"].items()} == {"walking": 40, "desk": 10}


def test_a_repeated_gesture_row_is_one_example(walk):
    once = performed(["circle"], 1)
    write_recording(replace(once, gestures=once.gestures * 3), Path("a.csv"))
    assert json.loads(companion("evaluate", "gesture", "a.csv", "--json").stdout)["other_gestures"] == 1
    with pytest.raises(CompanionError, match="circle has 1"):
        companion("train", "gesture", "a.csv")
