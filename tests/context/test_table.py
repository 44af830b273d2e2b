from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.errors import CompanionError
from companion.models import read_model
from companion.parts.context.follow import follow
from companion.parts.context.table import ContextModel, ContextSpec, SensorScale, own_ways_in, with_names
from companion.recordings.recording import Recording
from rigs.context_models import ANY_INPUTS, random_model, table_of
from shared_spec.model_file import CONTEXT, ModelError
from wristwake.context import Context
from wristwake.kernels.network import forward

SMALL = table_of(random_model(0, (3, 40, 89, 130, 180), (5,), ("light",), 3))
MOTION = array("h", np.random.default_rng(0).integers(-4000, 4000, 192).tolist())


@given(st.integers(0, 999), st.lists(st.integers(1, 13), max_size=2), st.integers(1, 11))
def test_the_integer_network_follows_the_float_one(seed, hidden, count):
    model = random_model(seed, range(count), hidden)
    table, inputs = table_of(model), ANY_INPUTS[:8, :count]
    restored = ContextModel.from_table(table)
    for row, exact, again in zip(inputs, model.activations(inputs)[-1], restored.activations(inputs)[-1], strict=True):
        values = bytearray(count + sum(hidden) + 4)
        forward(0, 0, table, bytes(row.tolist()), values)
        logits = (np.array(values[-4:], int) - 128) / 8
        assert logits == pytest.approx(exact.clip(-16, 15.9), abs=0.6)
        assert logits == pytest.approx(again.clip(-16, 15.9), abs=0.6)


def test_a_dead_unit_fits_the_table():
    model = random_model(0)
    model.layers[0][0][:, 0], model.layers[0][1][0] = 1e-30, -50
    inputs = ANY_INPUTS[:, : len(model.features)]
    restored = ContextModel.from_table(table_of(model))
    assert restored.activations(inputs)[-1] == pytest.approx(model.activations(inputs)[-1], abs=0.6)


def test_names_and_rules_survive_the_table():
    contexts = [ContextSpec("Radfahren, früh", ("accel", "gps"), 3, 0.5, 2.5), ContextSpec("=1+1", (), 0, 0.0, 0)]
    model = replace(random_model(0, sensors=("heart rate",), contexts=2), contexts=contexts)
    restored = ContextModel.from_table(table_of(model))
    assert (restored.contexts, restored.sensors, restored.features) == (contexts, model.sensors, model.features)


def test_marking_an_own_way_changes_no_output():
    plain = replace(random_model(0, range(8), contexts=2), contexts=[ContextSpec("desk"), ContextSpec("eating")])
    tables = table_of(plain), table_of(replace(plain, own_ways=("eating",)))
    assert list(map(own_ways_in, tables)) == [(), ("eating",)]
    assert own_ways_in(with_names(tables[1], {"eating": "meals"})) == ()
    for row in ANY_INPUTS[:20, :8]:
        values = bytearray(25), bytearray(25)
        for table, outputs in zip(tables, values, strict=True):
            forward(0, 0, table, bytes(row.tolist()), outputs)
        assert values[0] == values[1]


@pytest.mark.parametrize("name", ["", "two\nlines", "a\ttab", "x" * 41])
def test_a_name_that_the_table_cannot_hold_is_refused(name):
    with pytest.raises(CompanionError, match="cannot be a name"):
        table_of(replace(random_model(0, contexts=1), contexts=[ContextSpec(name)]))


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9))
def test_the_watch_scales_a_reading_as_the_trainer_does(mean, deviation):
    readings = np.random.default_rng(0).normal(mean, max(deviation, abs(mean) * 1e-9), 20)
    scale = SensorScale.fit("sensor", readings)
    context, found = Context(table_of(replace(random_model(0, (), (), ("sensor",)), sensors=[scale]))), []
    for reading in readings.tolist():
        context.add_sensor("sensor", lambda reading=reading: reading)
        found.append(context._further._input((*scale, "sensor", 0)))
    assert np.abs(scale.codes(readings) - np.array(found)).max() <= 1
    assert np.ptp(found) > 100


# CPython checks the bounds that viper does not, so an index that got past validation would raise IndexError here.
@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.integers(0, 14) | st.integers(0, len(SMALL) - 1), st.integers(0, 255)), max_size=4),
    st.just(len(SMALL)) | st.integers(0, len(SMALL) + 9),
)
def test_a_damaged_table_is_refused_or_stays_in_bounds(changes, length):
    table = bytearray(SMALL)
    for at, byte in changes:
        table[at] = byte
    context = Context(SMALL)
    try:
        context.load(bytes(table[:length].ljust(length, b"x")))
    except ModelError:
        assert context.names() == ["context 0", "context 1", "context 2"]
    assert context.feed_batch(MOTION, 64, MOTION)
    assert context.name in [*context.names(), "unknown"]


def test_every_change_of_a_header_byte_is_refused_or_safe():
    refused = 0
    for at in range(2, 14):
        for byte in range(256):
            try:
                context = Context(SMALL[:at] + bytes([byte]) + SMALL[at + 1 :])
            except ModelError:
                refused += 1
            else:
                context.decide()
    assert refused > 7 * 250


def test_the_shipped_table_is_small_and_has_every_context(shipped):
    names = "walking running still desk eating sport chores asleep driving off-wrist active"
    assert len(shipped) <= 8000 and Context().names() == names.split()


def test_format_1_still_opens(outing):
    table = read_model(Path(__file__).parents[1] / "fixtures/context-1.wwm").tables[CONTEXT]
    timeline = follow(Recording("", outing[:2250]), table)
    assert [timeline.names[choice] for choice in timeline.at(np.array([25, 55, 85]))] == [
        "standing",
        "walking",
        "running",
    ]
