"""The reports in a real browser: their answers, their mistakes, and how they print and fit a phone."""

import base64
import csv
import io
import json
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from companion.evaluation.answers import Answer
from companion.evaluation.report import Report
from companion.evaluation.tables import Table
from companion.recordings import public_sets
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer
from rigs import sensing_records
from rigs.chromium import new_page
from rigs.gesture_motions import built_in_trial, performed

AWKWARD = "=1+1 <script>alert(1)</script> é"
A4_TEXT_PX = 688
ROAD_FROM_S = 41  # an odd number of samples, since every second one is judged
FITS = "[...document.querySelectorAll('html, table, td, th')].every(each => each.scrollWidth <= each.clientWidth + 1)"


@pytest.fixture(scope="module")
def page():
    with new_page(400, 800) as page:
        yield page


def shown(page, name):
    """Opens a report, and checks what holds for them all."""
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT_PX, "height": 1000})
    page.goto(Path(name).resolve().as_uri())
    assert page.evaluate(FITS) and page.locator("tr").count() == page.locator("tr:visible").count()
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate(FITS) and page.evaluate("[...document.images].every(it => it.naturalHeight == it.height)")
    assert not page.locator("script").count() and "<code>" not in page.inner_text("body")
    assert page.locator(".table").count() == page.locator("[download$=csv]").count()
    charts = [ElementTree.fromstring(each) for each in offered(page, "svg")]
    assert [chart.get("width") for chart in charts] == ["720"] * page.locator("figure").count()


def offered(page, kind):
    links = page.eval_on_selector_all(f"[download$={kind}]", "links => links.map(link => link.href)")
    return [base64.b64decode(link.partition(",")[2]).decode("utf-8-sig") for link in links]


def evaluated(companion, page, part, *words):
    """The line of `--json`, once the page is found to say the same."""
    code, out, warnings = companion("evaluate", part, *words, "--json", "--report", "report.html")
    assert code == 0, warnings
    result = json.loads(out)
    shown(page, "report.html")
    assert page.inner_text(".answer") == result["answer"]
    assert page.locator(".warning").all_inner_texts() == [each.replace("`", "") for each in result["cautions"]]
    assert page.locator("pre span").all_text_contents() == [f"{each}\n" for each in result["commands"]]
    assert re.match(rf"Made on 20\d\d-\d\d-\d\d .* companion evaluate {part} {words[0]}", page.inner_text("footer"))

    mistakes = result.get("mistakes", [])
    saved = [
        row for text in offered(page, "csv") if text.startswith("kind,") for row in csv.DictReader(io.StringIO(text))
    ]
    assert [(row["file"], row["person"].lstrip("'"), float(row["at_s"])) for row in saved] == [
        (each["file"], each["person"], each["at_s"]) for each in mistakes
    ]
    pictured = re.findall(r" at ([\d.]+) s .*?of (\S+), ", "\n".join(page.locator("figcaption").all_inner_texts()))
    assert bool(pictured) == bool(mistakes)
    assert {(file, float(at_s)) for at_s, file in pictured} <= {(each["file"], each["at_s"]) for each in mistakes}
    return result


def replayed(companion, *paths):
    return {line["file"]: line for line in map(json.loads, companion("replay", *paths, "--json")[1].splitlines())}


@pytest.fixture
def study(companion, tmp_path, monkeypatch):
    """Two files of one name, a logger's whose times start at 5,000 s, and a public drive that is cut.

    Each has a gap or a cut, then unlabelled looks and an unlabelled shake, in what is labelled as driving.
    """
    monkeypatch.setattr(public_sets, "cache_folder", lambda _: tmp_path / "cache")

    def motion(seed):
        walk = Wearer(seed).perform("walking", 80, 10)
        shake = built_in_trial("shake", "level", np.random.default_rng(0))[0]
        walk = replace(walk, accel_mg=np.concatenate([walk.accel_mg, shake]), scenarios=[], dataset="", looks=[])
        return replace(walk, run_starts=[(0, 0.0), (500, 120.0)], contexts=[Span("driving", 0, 180)])

    start = datetime(2027, 3, 1, 9, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    write_recording(replace(motion(1), person=AWKWARD, start=start, looks=[Look(1, 3)]), tmp_path / "a/looks.csv")
    write_recording(replace(motion(2), person="bo", contexts=[]), tmp_path / "b/looks.csv")
    logged = motion(3)
    rows = np.column_stack([5000 + logged.times_s(), logged.accel_mg / 1000])
    np.savetxt("logger.csv", rows, "%.3f", ",", header="t,x,y,z", comments="")
    Path("data/driving/BK1/Left").mkdir(parents=True)
    Path("data/index.csv").write_text(
        f"file,person,upside_down,from_s,to_s\ndriving/BK1/Left/ACC.csv,BK,0,{ROAD_FROM_S},\n"
    )
    counts = motion(4).accel_mg[:, [1, 0, 2]] * (0.064, -0.064, 0.064)
    head = "\n".join(", ".join([each] * 3) for each in ("1500000000.0", "25.0"))
    np.savetxt("data/driving/BK1/Left/ACC.csv", counts, "%.1f", ",", header=head, comments="")
    return ["a/looks.csv", "b/looks.csv", "logger.csv", "data/driving"]


def test_each_false_wake_is_where_replay_of_its_file_has_it(companion, page, study):
    result = evaluated(companion, page, "glance", *study)
    missed, *wakes = result["mistakes"]
    assert (missed["kind"], missed["at_s"], missed["time"]) == ("missed look", 1, "2027-03-01T09:30:01.000+01:00")
    assert len(wakes) == result["detectors"]["wristwake"]["unasked_wakes"] > 25
    replays = replayed(companion, *dict.fromkeys(each["file"] for each in wakes))
    assert len(replays) == 4
    for each in wakes:
        wake = min(replays[each["file"]]["wakes"], key=lambda wake: abs(wake["on_s"] - each["at_s"]))
        assert wake["on_s"] == pytest.approx(each["at_s"], abs=0.1) and ("time" in wake) == bool(each["time"])
        assert each["stamp"] == (pytest.approx(5000 + each["at_s"]) if each["file"] == "logger.csv" else None)
    assert min(each["at_s"] for each in wakes if each["person"] == "driving/BK") > ROAD_FROM_S
    assert all(f"'{AWKWARD}" in text for text in offered(page, "csv") if AWKWARD in text)
    assert "(no scenario)" in page.inner_text("main") and "too short to tell how often" in page.inner_text("main")

    printed = companion("evaluate", "glance", *study)[1]
    assert printed.startswith(result["answer"]) and f"at {wakes[0]['at_s']:.2f} s" in printed


@pytest.mark.parametrize("part", ["glance", "context", "gesture"])
def test_a_mistake_of_a_fold_is_replayed_with_its_saved_model(companion, tmp_path, part):
    """The second half of each file is unlabelled or mislabelled, so that its fold's model is wrong there."""
    for number, person in enumerate(["ana", "ben"]):
        if part == "gesture":
            made = performed(["punch"], 6, person=number)
            made = replace(made, gestures=made.gestures[: 6 - 3 * number])
        elif part == "glance":
            made = Wearer(number).perform("walking", 240, 16)
            made = replace(made, looks=made.looks[: 14 - 7 * number])
        else:
            motion = np.concatenate([Wearer(number).activity(name, 60) for name in ("standing", "running")])
            spans = [Span("waiting", 0, 60 + 30 * number), Span("racing", 60 + 30 * number, 120)]
            made = Recording("", motion, contexts=spans)
        write_recording(replace(made, person=person, dataset=""), tmp_path / f"{person}.csv")
    words = ["evaluate", part, "ana.csv", "ben.csv", "--folds", 2, "--save-folds", "kept", "--json"]
    code, out, told = companion(*words)
    assert code == 0 and "fold-0.wwm, which left out ana" in told and "fold-1.wwm, which left out ben" in told
    mistakes = [
        each for each in json.loads(out)["mistakes"] if each["person"] == "ben" and "missed" not in each["kind"]
    ]
    replay = replayed(companion, "ben.csv", "--model", "kept/fold-1.wwm")["ben.csv"]
    assert mistakes
    for each in mistakes:
        if part == "context":
            assert [one["name"] for one in replay["contexts"] if one["at_s"] <= each["at_s"]][-1] == each["shown"]
        else:
            times_s = [one.get("on_s") or one["at_s"] for one in replay["wakes" if part == "glance" else "gestures"]]
            assert pytest.approx(each["at_s"], abs=0.2) in times_s
    scored = [companion("evaluate", part, name, "--model", "kept/fold-1.wwm", "--json")[2] for name in words[2:4]]
    assert ["was trained on" in each for each in scored] == [True, False]
    assert "--force" in companion(*words)[2] and "Add --folds" in companion(*words[:4], *words[6:])[2]


def test_each_wrong_context_is_what_replay_shows_then(companion, page, study):
    result = evaluated(companion, page, "context", *study, "--settle", 5)
    replays = replayed(companion, *study)
    assert {each["file"] for each in result["mistakes"]} == {"a/looks.csv", "data/driving/BK1/Left/ACC.csv"}
    for each in result["mistakes"]:
        before = [change["name"] for change in replays[each["file"]]["contexts"] if change["at_s"] <= each["at_s"]]
        assert ["unknown", *before][-1] == each["shown"] != each["labelled"]
    wrong_s = [each["lasted_s"] for each in result["mistakes"]]
    assert wrong_s == sorted(wrong_s, reverse=True)
    assert sum(wrong_s) == pytest.approx(result["scored"] * (1 - result["accuracy"]), abs=0.1)
    commonest = re.search(r"show (\S+) as (\S+),", result["answer"]).expand(r"\1 shown as \2")
    assert commonest in page.locator("figcaption").first.inner_text()
    assert re.search(r"Median delay of a change\s+not measured", page.inner_text("dl"))


def test_each_false_alarm_is_where_replay_of_its_file_has_it(companion, page, study):
    result = evaluated(companion, page, "gesture", *study)
    replays = replayed(companion, *(each["file"] for each in result["mistakes"]))
    assert len(replays) == 4 and "not measured" in result["answer"] and "too short to tell" in result["answer"]
    for each in result["mistakes"]:
        assert [(one["name"], pytest.approx(one["at_s"], abs=0.2)) for one in replays[each["file"]]["gestures"]] == [
            (each["fired"], each["at_s"])
        ]


def test_with_no_background_false_wakes_are_not_measured(companion, page):
    write_recording(replace(Wearer(1).perform("desk", 30, 10), all_looks_labelled=False), "a.csv")
    result = evaluated(companion, page, "glance", "a.csv")
    assert "unasked wakes were not measured" in result["answer"] and "Simulated looks" in result["cautions"][0]
    assert page.inner_text("h2:text('Worst false wakes') + p").startswith("Not measured")


def test_sensing_gives_settings_that_the_watch_takes(companion, page, tmp_path):
    name = "a-name-that-is-far-longer-than-24-characters"
    sensing_records.write_csv(sensing_records.make_records(1300), tmp_path / f"{name}.csv")
    result = evaluated(companion, page, "sensing", f"{name}.csv", "--cost", "acc=1,gps=20")
    train, settings = result["commands"]
    assert train == f"companion train sensing {name}.csv --cost=acc=1,gps=20" and name in page.inner_text("main")
    alpha = float(settings.removeprefix("companion settings sensing=default sensing_alpha="))
    losses = {point["alpha"]: point["loss"] for point in result["methods"]["default"]}
    assert alpha == min(each for each, loss in losses.items() if loss <= 0.1 * max(losses.values()))


def test_long_and_wide_tables_print_whole_and_save_whole(page, tmp_path):
    report, names = Report("Title", "", Answer("Yes.", "Run `companion sync`.")), [f"context {at}" for at in range(30)]
    report.matrix(Table(["Labelled", *names], [[name, *["3.3"] * 30] for name in names]))
    report.table(Table(["Name", *"abcdefg"], [["x" * 90, *["12,345.6"] * 7]] * 40))
    report.save(tmp_path / "wide.html")
    shown(page, tmp_path / "wide.html")
    assert page.locator(".matrix td").count() == 900 and page.locator(".wide tbody tr:visible").count() == 12
    page.check("input")
    assert page.locator(".wide tbody tr:visible").count() == 40
    with page.expect_download() as download:
        page.locator("[download]").last.click()
    assert len(Path(download.value.path()).read_text(encoding="utf-8").splitlines()) == 41
