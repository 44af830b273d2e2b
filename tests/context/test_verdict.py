from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from companion.models import Model
from companion.parts.context.follow import follow
from companion.parts.context.rows import Rows
from companion.parts.context.table import names_in
from companion.recordings.recording import Recording, Span
from companion.training.context import ContextLearner, train_context
from companion.training.context.folds import split
from companion.training.context.verdict import Findings
from companion.virtual.wearer import Wearer
from rigs.context_models import labelled, random_model, rowing, table_of
from shared_spec.model_file import CONTEXT


def last_shown(motion, model):
    return follow(Recording("", motion), model.tables[CONTEXT]).changes()[-1]["name"]


def test_a_name_that_would_replace_walking_is_worse():
    verdict = train_context([labelled("commute", Wearer(0).activity("walking", 60))]).verdict("context")
    assert verdict.worse and not verdict.better and "Record your own walking too" in verdict.comparison


def test_a_brief_movement_padded_to_a_context_is_worse():
    clips = [np.vstack([Wearer(seed).activity("standing", 5), rowing(1, seed)]) for seed in range(8)]
    assert train_context([labelled("twist", clip) for clip in clips]).verdict("context").worse


def test_a_context_that_never_shows_is_worse(shipped):
    findings = Findings()
    findings.on_left_out([(fold, shipped) for fold in split([labelled("rowing", rowing(40))], 3)], shipped)
    assert findings.verdict().worse and "rowing shows for only 0%" in findings.verdict().comparison


def test_contexts_without_recordings_are_kept():
    first = Model({CONTEXT: ContextLearner().fit([labelled("rowing", rowing(60))])})
    stirring = rowing(60)[::2, [1, 2, 0]].copy()
    second = train_context([labelled("stirring", stirring)], first)
    assert second.verdict("context").better and "no recording of rowing" in second.verdict("context").comparison
    assert (last_shown(rowing(30, 1), second), last_shown(stirring, second)) == ("rowing", "stirring")


def test_a_model_that_cannot_keep_a_context_is_worse():
    current = Model({CONTEXT: table_of(random_model(0, features=range(20)))})
    model = train_context([labelled("Sport", rowing(40))], current, spectral=True)
    assert model.verdict("context").worse and "lacks context 0" in model.verdict("context").comparison
    assert last_shown(rowing(30, 1), model) == "sport"


def test_renaming_changes_no_decision(shipped, outing):
    table = ContextLearner(renamed={"walking": "on foot"}).train([]).tables[CONTEXT]
    assert names_in(table) == ["on foot", *names_in(shipped)[1:]]
    assert np.array_equal(*(follow(Recording("", outing), each).choices for each in (table, shipped)))


@pytest.mark.parametrize("people", [None, "one"])
def test_labels_from_a_coin_toss_are_reported_near_a_half(people):
    rng, count = np.random.default_rng(0), 45 * 60
    means = lfilter([1], [1, -0.98], rng.normal(size=(count, 20)), axis=0)
    labels = np.repeat(rng.choice(["heads", "tails"], 60), 45)
    rows = Rows([f"c{at}" for at in range(20)], means, labels, people and np.full(count, people))
    assert ContextLearner(folds=3).train_rows(rows).notes["context"]["accuracy"] == pytest.approx(0.5, abs=0.12)
    for training, left_out in rows.split(3):
        assert abs(np.flatnonzero(training)[:, None] - np.flatnonzero(left_out)).min() > 20


@pytest.mark.parametrize("lengths_s", [[300, 200], [40] * 12])
def test_one_wearers_folds_leave_time_between_their_sides(lengths_s):
    edges_s = np.cumsum([0, *lengths_s]).tolist()
    spans = [Span("ab"[at % 2], edges_s[at], edges_s[at + 1]) for at in range(len(lengths_s))]
    seconds = np.repeat(np.arange(edges_s[-1], dtype=np.int16), 25 * 3).reshape(-1, 3)  # each sample tells its time

    def labelled_seconds(recordings):
        times = [(each.accel_mg[:, 0], each.times_s(), span) for each in recordings for span in each.contexts]
        return np.unique(np.concatenate([at[(span.from_s <= t) & (t < span.to_s)] for at, t, span in times]))

    folds = split([Recording("", seconds, contexts=spans)], 3)
    for fold in folds:
        assert abs(labelled_seconds(fold.training)[:, None] - labelled_seconds(fold.left_out)).min() >= 8
    assert len(labelled_seconds([each for fold in folds for each in fold.left_out])) == edges_s[-1]


def test_folds_are_by_person_only_where_every_context_has_several():
    recordings = [replace(labelled(name, rowing(40)), person=person) for name, person in ("ap", "aq", "bp", "bq")]
    assert [{each.person for each in fold.left_out} for fold in split(recordings, 5)] == [{"p"}, {"q"}]
    assert not split(recordings[:3], 5)[0].by_person
