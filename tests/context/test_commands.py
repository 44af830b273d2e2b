import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from companion.evaluation.context.scoring import Score, score
from companion.link import connect
from companion.models import read_model
from companion.parts.context.follow import Timeline, decide, follow, separately
from companion.parts.context.table import ContextModel
from companion.recordings.recording import Recording, Span
from companion.recordings.store import write_recording
from companion.training.context.rehearsal import Rehearsal
from companion.virtual.wearer import Wearer
from rigs.context_models import labelled, rowing
from shared_spec.model_file import CONTEXT


def saved(*recordings):
    for recording in recordings:
        write_recording(recording, Path(f"{len(list(Path().glob('*.parquet')))}.parquet"))
    return sorted(Path().glob("*.parquet"))


def iris_csv(separator=",", label="species"):
    iris = load_iris()
    lines = [separator.join(["id", *iris.feature_names, label])]
    for number, (row, kind) in enumerate(zip(iris.data, iris.target, strict=True)):
        cells = [str(value).replace(".", "," if separator == ";" else ".") for value in row]
        lines.append(separator.join([str(number), *cells, iris.target_names[kind]]))
    Path("iris.csv").write_text("\n".join(lines))
    return "iris.csv"


def test_an_added_context_reaches_the_watch_and_keeps_the_shipped_ones(companion, virtual_watch, shipped):
    code, out, _ = companion(
        "train", "context", *saved(labelled("rowing", rowing(90))), "--priority", "rowing=2", "--json"
    )
    result, model = json.loads(out), read_model(Path("context.wwm"))
    assert code == 0 and result["better"] and result["table_bytes"] <= 8000
    assert result["contexts"][-1] == {"name": "rowing", "priority": 2, "needs": ["accel"]}
    assert "wisdm" in model.notes["context"]["trained_on"]
    rows = separately(Rehearsal.load().rows.features)
    assert np.mean(decide(shipped, rows).choices == decide(model.tables[CONTEXT], rows).choices) > 0.93

    virtual = virtual_watch(speed=0)
    assert companion("upload", "context.wwm", "--port", virtual.port)[0] == 0
    with connect(virtual.port) as watch, watch.stream(samples=False, events=True) as stream:
        virtual.play(rowing(25, seed=1) * np.int16([-1, 1, 1]))
        assert [event.value for event in stream.read() if event.name == "context"][-1] == "rowing"

    edits = ["--rename", "desk=work", "--remove", "sport", "--out", "edited.wwm"]
    assert companion("train", "context", *edits, "--from-watch", "--port", virtual.port)[0] == 0
    edited = read_model(Path("edited.wwm"))
    assert not edited.verdict("context").worse
    assert follow(Recording("", rowing(30, 2)), edited.tables[CONTEXT]).changes()[-1]["name"] == "rowing"
    code, _, err = companion("upload", "edited.wwm", "--port", virtual.port)
    assert code == 1 and "would lose these contexts: desk, sport." in err
    assert companion("upload", "edited.wwm", "--port", virtual.port, "--yes")[0] == 0


@pytest.mark.parametrize("hidden", ["0", "8"])
def test_both_kinds_of_network_learn_from_scratch(companion, hidden):
    names = ["standing", "walking", "<b>running</b>"]
    files = saved(*(labelled(name, Wearer(seed).activity(name, 40)) for seed in (0, 1) for name in names))
    assert companion("train", "context", *files[:3], "--hidden", hidden, "--folds", 0)[0] == 0
    assert len(ContextModel.from_table(read_model(Path("context.wwm")).tables[CONTEXT]).layers) == 1 + (hidden != "0")
    _, out, _ = companion("evaluate", "context", *files[3:], "--model", "context.wwm", "--json", "--report", "r.html")
    assert json.loads(out)["accuracy"] == 1 and sorted(json.loads(out)["confusion"]) == sorted(names)
    page = Path("r.html").read_text()
    assert "Confusion matrix" in page and "Timelines" in page and "<b>running" not in page


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_table_of_features_trains_and_scores(companion, separator):
    code, out, _ = companion("train", "context", iris_csv(separator), "--folds", 2, "--json")
    assert code == 0 and json.loads(out)["accuracy"] > 0.9
    model = ContextModel.from_table(read_model(Path("context.wwm")).tables[CONTEXT])
    assert [sensor.name for sensor in model.sensors] == load_iris().feature_names
    assert "petal length (cm)" in model.contexts[0].needs
    code, out, _ = companion("evaluate", "context", "iris.csv", "--model", "context.wwm", "--json")
    assert json.loads(out)["confusion"]["setosa"] == {"setosa": 50}


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["train", "context", "0.parquet"], "rowing has 10 s"),
        (["train", "context", "1.parquet"], "record --context NAME"),
        (["train", "context", "2.parquet", "--from-scratch"], "two contexts or more"),
        (["train", "context", "2.parquet", "--priority", "rowing"], "equals sign"),
        (["train", "context", "2.parquet", "--priority", "rowing=12"], "0 to 9"),
        (["train", "context", "2.parquet", "--needs", "swimming=gps"], "no context called 'swimming'"),
        (["train", "context", "2.parquet", "--gyro"], "has a gyroscope"),
        (["train", "context", "2.parquet", "--out", "iris.csv"], "--force"),
        (["train", "context", "iris.csv", "--label", "colour"], "choose from"),
        (["train", "context", "iris.csv", "--label", "id"], "Check --label"),
        (["train", "context", "iris.csv", "--hidden", "255,255"], "smaller --hidden"),
        (["train", "context", "iris.csv", "--hidden", "300"], "1 to 255"),
        (["train", "context"], "Give labelled recordings"),
        (["train", "context", "--remove", "swimming"], "no context called 'swimming'"),
        (["train", "context", "--rename", "desk=Sport"], "not in use"),
        (["train", "context", "--rename", "desk="], "cannot be a name"),
        (["evaluate", "context", "2.parquet", "--from-scratch"], "Add --folds"),
        (["evaluate", "context", "iris.csv"], "lacks the model's inputs"),
        (["evaluate", "context", "1.parquet"], "companion label"),
    ],
)
def test_bad_input_gets_advice(companion, words, advice):
    saved(labelled("rowing", rowing(10)), Recording("", rowing(10)), labelled("rowing", rowing(40)))
    iris_csv()
    code, _, err = companion(*words)
    assert code == 1 and advice in err and not Path("context.wwm").exists()


def test_replay_lists_each_change(companion, outing):
    rows = np.column_stack([np.arange(len(outing)) / 25, outing / 1000])
    np.savetxt("plain.csv", rows, "%.3f", ",", header="t,x,y,z", comments="")
    contexts = json.loads(companion("replay", "plain.csv", "--json")[1])["contexts"]
    assert contexts[0] == {"at_s": 2.52, "name": "still"} and contexts[-1]["name"] == "off-wrist"
    assert 30 < next(each["at_s"] for each in contexts if each["name"] == "walking") < 55


def test_scoring_skips_the_settling_time_and_gaps_and_counts_unknown_as_wrong():
    spans = [Span("a", 0, 60), Span("b", 60, 130)]
    recording = Recording("", np.zeros((3000, 3), np.int16), run_starts=[(0, 0), (2500, 110)], contexts=spans)
    result = score(recording, Timeline(np.array([5, 50, 85.0]), np.array([0, -1, 1]), ["a", "b", "unknown"]))
    assert result.seconds == {("a", "a"): 30, ("a", "unknown"): 10, ("b", "unknown"): 5, ("b", "b"): 35}
    assert result.delays_s == [25] and result.accuracy == 65 / 80


def test_a_delay_is_measured_only_at_a_change_in_unbroken_motion():
    spans = [Span("a", 0, 60), Span("a", 60, 90), Span("b", 95, 130), Span("a", 200, 260)]
    recording = Recording("", np.zeros((6375, 3), np.int16), run_starts=[(0, 0), (2250, 95)], contexts=spans)
    assert score(recording, Timeline(np.array([5, 99, 210.0]), np.array([0, 1, 0]), ["a", "b"])).delays_s == []


def test_folds_are_by_person_and_give_precision_recall_and_f1(companion):
    files = saved(
        *(
            replace(labelled(name, Wearer(seed).activity(name, 40)), person=f"p{seed}")
            for seed in (0, 1)
            for name in ("standing", "running")
        )
    )
    result = json.loads(companion("evaluate", "context", *files, "--folds", 2, "--from-scratch", "--json")[1])
    assert list(result["people"]) == ["p0", "p1"]
    assert result["contexts"]["running"] == {"precision": 1, "recall": 1, "f1": 1}
    measures = Score(Counter({("a", "a"): 6, ("a", "b"): 2, ("b", "a"): 6})).measures("a")
    assert measures == {"precision": 0.5, "recall": 0.75, "f1": 0.6}
