from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from companion.errors import CompanionError
from companion.evaluation.context.scoring import score
from companion.models import Model
from companion.parts.context.follow import follow
from companion.parts.context.table import ContextModel, names_in
from companion.recordings.recording import Readings, Recording, Span
from companion.training.context import ContextLearner
from companion.training.context.merging import with_contexts_of
from companion.training.context.sensors import choose_scales
from companion.virtual.wearer import Wearer
from rigs.context_models import rowing
from shared_spec.model_file import CONTEXT
from wristwake.context import Context

PULSES = {"desk": 66, "stressed": 104}


def at_a_desk(context, seed, seconds=120, pulse=None):
    """The motion is alike in both contexts. The oximeter gives the oxygen, and the pulse."""
    times_s, rng = np.arange(1, seconds, 2.56), np.random.default_rng(seed)
    values = np.column_stack([times_s * 0 + 97, rng.normal(pulse or PULSES[context], 4, len(times_s)).round()])
    motion, labels = Wearer(seed).activity("desk", seconds), [Span(context, 0, seconds)]
    return Recording(context, motion, contexts=labels, readings={"oximeter": Readings(times_s, values, 100)})


@cache
def table(from_scratch=False):
    recordings = [at_a_desk(context, seed) for context in PULSES for seed in (0, 1)]
    return ContextLearner(from_scratch=from_scratch).fit(recordings)


@pytest.mark.parametrize("from_scratch", [False, True])
def test_a_sensor_tells_apart_what_the_motion_cannot(from_scratch):
    for context in PULSES:
        recording = at_a_desk(context, 2)
        assert score(recording, follow(recording, table(from_scratch))).accuracy > 0.9


@pytest.mark.parametrize("pulse", [60, 104, 160, None])
def test_the_shipped_contexts_stay_whatever_the_sensor_says(pulse):
    recording = replace(at_a_desk("desk", 3, 40), accel_mg=Wearer(3).activity("running", 40))
    recording.readings["oximeter"].values[:, 1] = pulse
    assert follow(recording, table()).changes()[-1]["name"] == "running"


def test_the_watch_takes_the_column_that_training_did():
    context, pulse = Context(table()), [97, 0]
    context.add_sensor("oximeter", lambda: pulse)
    for name, pulse[1] in PULSES.items():
        motion = Wearer(2).activity("desk", 60)
        context.feed_batch(motion.ravel().tolist(), len(motion))
        assert context.name == name
    assert [scale.name for scale in ContextModel.from_table(table()).sensors] == ["oximeter[0]", "oximeter[1]"]


def rowed(seed, pulse):
    """With no pulse, the oximeter was not fitted."""
    recording = replace(at_a_desk("rowing", seed, 60, pulse or 1), accel_mg=rowing(60, seed))
    return recording if pulse else replace(recording, readings={})


def accuracy(table, *recordings):
    return min(score(each, follow(each, table)).accuracy for each in recordings)


def added_to(recordings, **options):
    return ContextLearner(keeps_current=True, **options).train(recordings, Model({CONTEXT: table()}))


@pytest.mark.filterwarnings("ignore:This context model reads sensors")
@pytest.mark.parametrize("pulse", [150, None])
@pytest.mark.parametrize("how", ["--add-to", "upload"])
def test_a_later_context_leaves_one_that_rests_on_a_sensor(how, pulse):
    if how == "upload":
        both = with_contexts_of(ContextLearner().fit([rowed(0, pulse)]), table(), ["stressed"], print)
    else:
        model = added_to([rowed(0, pulse)])
        assert model.verdict("context").better and "no recording of stressed" in model.verdict("context").comparison
        both = model.tables[CONTEXT]
    assert accuracy(both, at_a_desk("desk", 2), at_a_desk("stressed", 2), rowed(1, 150)) > 0.9


def test_readings_beyond_the_old_range_can_tell_a_later_context():
    lessons = [at_a_desk("frantic", 0, 60, 170), at_a_desk("stressed", 0, 60, 120)]
    both = added_to(lessons).tables[CONTEXT]
    assert accuracy(both, at_a_desk("desk", 2), at_a_desk("stressed", 2), at_a_desk("frantic", 2, 60, 170)) > 0.9


def test_a_context_can_be_removed_from_such_a_model_but_its_sensor_cannot():
    fewer = added_to([], removed=("sport",)).tables[CONTEXT]
    assert "sport" not in names_in(fewer) and accuracy(fewer, at_a_desk("desk", 2), at_a_desk("stressed", 2)) > 0.9
    with pytest.raises(CompanionError, match="--ignore cannot"):
        added_to([rowed(0, 150)], ignored=("oximeter",))


def test_a_sensor_is_left_out_unless_every_context_was_recorded_with_it():
    calm, stressed, told = at_a_desk("desk", 0, 30), at_a_desk("stressed", 0, 30), []
    assert not choose_scales([replace(calm, readings={}), stressed], (), (), told.append)
    assert "desk was recorded without it" in told[0]
    assert not choose_scales([calm, stressed], (), ["oximeter"], told.append)
    imported = [replace(calm, readings={"lux": replace(calm.readings["oximeter"], cost=None)})]
    assert [len(choose_scales(imported, named, (), told.append)) for named in ((), ["lux"])] == [0, 2]
    with pytest.raises(CompanionError, match="they have: lux"):
        choose_scales(imported, ["lox"], (), told.append)
