import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from companion.evaluation.context.scoring import score
from companion.link import connect
from companion.models import Model, read_model
from companion.parts.context.follow import Timeline, decide, follow, separately
from companion.parts.context.table import ContextModel
from companion.recordings.recording import Recording, Span
from companion.recordings.store import write_recording
from companion.training.context import train_context
from companion.training.context.personal import load_rehearsal
from companion.virtual.wearer import Wearer
from rigs.context_models import random_model, table_of
from shared_spec.model_file import CONTEXT


def rowing(seconds, seed=0):
    phase = np.arange(25 * seconds)[:, None] / 25 * 2 * np.pi * 0.45
    motion = np.sin(phase + np.array([0, 1, 2])) * [700, 150, 150] + [0, 500, -800]
    return (motion + np.random.default_rng(seed).normal(0, 15, motion.shape)).astype(np.int16)


def labelled(name, motion):
    return Recording(name, motion, contexts=[Span(name, 0, len(motion) / 25)])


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
    rows = separately(load_rehearsal().features)
    assert np.mean(decide(shipped, rows).choices == decide(model.tables[CONTEXT], rows).choices) > 0.96

    virtual = virtual_watch(speed=0)
    with connect(virtual.port) as watch:
        watch.upload(model)
        with watch.stream(samples=False, events=True) as stream:
            virtual.play(rowing(25, seed=1) * np.int16([-1, 1, 1]))
            assert [event.value for event in stream.read() if event.name == "context"][-1] == "rowing"


def test_a_model_that_would_lose_a_context_is_called_worse():
    current = Model({CONTEXT: table_of(random_model(0))})
    model = train_context([labelled("Sport", rowing(60))], current, spectral=True)
    assert model.notes["context"]["worse"] and "lacks context 0" in model.notes["context"]["comparison"]
    assert follow(Recording("", rowing(30, 1)), model.tables[CONTEXT]).changes()[-1]["name"] == "sport"


@pytest.mark.parametrize("hidden", ["0", "8"])
def test_both_kinds_of_network_learn_from_scratch(companion, hidden):
    names = ["standing", "walking", "<b>running</b>"]
    files = saved(*(labelled(name, Wearer(seed).activity(name, 40)) for seed in (0, 1) for name in names))
    assert companion("train", "context", *files[:3], "--hidden", hidden)[0] == 0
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
    assert 30 < next(each["at_s"] for each in contexts if each["name"] == "walking") < 50


def test_scoring_skips_the_settling_time_and_gaps_and_counts_unknown_as_wrong():
    spans = [Span("a", 0, 60), Span("b", 60, 130)]
    recording = Recording("", np.zeros((3000, 3), np.int16), run_starts=[(0, 0), (2500, 110)], contexts=spans)
    result = score(recording, Timeline(np.array([5, 50, 85.0]), np.array([0, -1, 1]), ["a", "b", "unknown"]))
    assert result.seconds == {("a", "a"): 30, ("a", "unknown"): 10, ("b", "unknown"): 5, ("b", "b"): 35}
    assert result.delays_s == [5, 25] and result.accuracy == 65 / 80
