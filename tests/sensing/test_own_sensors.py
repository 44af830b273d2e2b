from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.errors import CompanionError
from companion.evaluation.sensing import Point, cost_ratio, evaluate_person, trace
from companion.models import load_model, read_model
from companion.parts.context.features import recording_windows
from companion.parts.sensing.encoder import encode
from companion.parts.sensing.schedule import follow_as_worn, latent_table, reads_under, write_latent
from companion.parts.sensing.simulation import cost_and_loss, run_fixed
from companion.parts.sensing.watch_sensors import WATCH_SENSORS, joined_records, records_of
from companion.recordings.options import ReadOptions
from companion.recordings.recording import Readings
from companion.recordings.store import write_recording
from companion.training.sensing import SensingLearner
from companion.training.sensing.sources import gather_records
from rigs.own_sensors import outing, with_body
from rigs.probes import sensing as probes
from rigs.sensing_records import fitted_model
from rigs.targets import run
from shared_spec.model_file import CONTEXT, SENSING
from wristwake.sensing import Sensing

SHIPPED = load_model().tables[SENSING]


@cache
def day(seed):
    return with_body(outing(seed))


@cache
def trained():
    return SensingLearner().fit_records(records_of(day(0)))


def read_at(values, table=SHIPPED, efforts=None, name="heart_rate", cost=100):
    """The records at which the watch's own code reads a sensor with these values."""
    sensing, reads = Sensing(table), []
    number = sensing.add_sensor(name, cost)
    for record, value in enumerate(values):
        if sensing.count_down() >> number & 1:
            sensing.observe(number, value)
            reads.append(record)
        sensing.plan(bytearray([efforts[record] if efforts else 20] * 191))
    return np.array(reads)


@pytest.mark.parametrize("table", [lambda: SHIPPED, lambda: trained().to_table()], ids=["general", "trained"])
@pytest.mark.parametrize("form", [int, float, lambda value: (97, int(value))], ids=["int", "float", "tuple"])
def test_a_steady_sensor_is_read_seldom_and_a_wild_one_often(table, form):
    rng, name = np.random.default_rng(0), "heart_rate" if form in (int, float) else "oximeter"
    constant, noisy, wild = ([72] * 900, rng.integers(71, 74, 900), rng.integers(50, 180, 900))
    counts = [len(read_at(list(map(form, each)), table(), name=name)) for each in (constant, noisy, wild)]
    assert counts[0] <= counts[1] < 30 and counts[2] > 250


@pytest.mark.parametrize("unit", [0.1, 1e-3, 1e-6])
@pytest.mark.parametrize("is_trained", [False, True])
def test_fractions_are_read_about_as_often_as_whole_numbers(unit, is_trained):
    rng, walking = np.random.default_rng(0), np.arange(1500) // 150 % 3 == 2
    position = 52_000_000 + np.cumsum(30 * walking) + rng.integers(-8, 9, 1500)

    def count(values):
        table, times_s = SHIPPED, day(0).readings["heart_rate"].times_s
        if is_trained:
            readings = {"own": Readings(times_s, values[: len(times_s), None].astype(float), 100)}
            table = SensingLearner().fit([replace(day(0), readings=readings)])
        return len(read_at(values.tolist(), table, (20 + 80 * walking).tolist(), "own"))

    for values in rng.integers(71, 74, 1500), rng.integers(50, 180, 1500), position:
        assert count(values * unit) == pytest.approx(count(values), rel=0.35)


def test_a_sensor_that_comes_to_life_is_followed_again():
    reads = read_at([72] * 2000 + np.random.default_rng(0).integers(50, 180, 400).tolist())
    assert np.diff(reads[reads < 2000])[-1] == 64 and np.diff(reads[reads > 2300]).max() <= 4


@pytest.mark.parametrize("learnt_from", ["nothing", "an outing", "rest alone", "a table"])
def test_a_change_of_motion_brings_the_reading_forward(learnt_from):
    table, name = SHIPPED, "heart_rate"
    if learnt_from == "a table":
        table, name = replace(fitted_model(), interval_s=2.56).to_table(), "gps"
    elif learnt_from != "nothing":
        rest = with_body(replace(outing(), accel_mg=np.tile(outing().accel_mg[:2500], (6, 1))))
        table = trained().to_table() if learnt_from == "an outing" else SensingLearner().fit([rest])
    calm, running = (read_at([70] * 60, table, [20] * 10 + [effort] * 50, name, 750) for effort in (20, 130))
    assert 10 < running[1] <= 22 and (len(calm) == 1 or calm[1] > running[1] + 10)


def test_both_rules_beat_a_fixed_rate_on_another_wearer():
    records = records_of(day(1))
    judge = encode(trained().encoder, records)
    fixed = [Point(*cost_and_loss(judge, records.costs, run_fixed(judge, [1, 1, d])), d) for d in (2, 4, 8, 16, 32, 64)]
    assert all(cost_ratio(trace(table, records, judge), fixed) < 0.75 for table in (SHIPPED, trained().to_table()))


@pytest.mark.parametrize("table", [lambda: SHIPPED, lambda: trained().to_table()], ids=["general", "trained"])
def test_the_watchs_own_code_reads_when_the_desktop_says(table):
    recording = with_body(day(1), 300, "gps")
    pace = recording.readings["gps"]
    recording.readings["gps"] = replace(pace, values=np.hstack([pace.values / 100, np.cumsum(pace.values, 0)]))
    records, sensing, reads = records_of(recording), Sensing(table()), []
    numbers = [0, 1, sensing.add_sensor("heart_rate", 750), sensing.add_sensor("gps", 300)]
    for features, *row in zip(recording_windows(recording).features, *records.by_sensor(), strict=True):
        due = sensing.count_down()
        reads.append([bool(due >> number & 1) for number in numbers])
        for at in np.flatnonzero(reads[-1]):
            sensing.observe(numbers[at], row[at].tolist())
        sensing.plan(bytearray(features))
    assert reads == next(reads_under(table(), records, [sensing.alpha])).tolist()


def test_whole_numbers_allocate_nothing_with_31_bit_integers():
    assert run("wasm", probes.own_allocation, trained().to_table()) == 0


VALUES = st.none() | st.integers(-(2**40), 2**40) | st.floats(width=32)


@settings(max_examples=60, derandomize=True)
@given(st.lists(VALUES | st.lists(VALUES, max_size=3), max_size=30), st.floats(0, 1e9), st.booleans())
def test_any_values_leave_a_distance_in_range(values, cost, is_trained):
    sensing = Sensing(trained().to_table() if is_trained else SHIPPED)
    number = sensing.add_sensor("heart_rate", cost)
    for at, value in enumerate(values):
        sensing.count_down(at)
        sensing.observe(number, value)
        sensing.plan(bytearray([at * 97 % 256] * 191))
        assert 1 <= sensing.distance(number) <= 64


def test_the_second_format_opens():
    sensing = Sensing(read_model(Path(__file__).parents[1] / "fixtures/sensing-2.wwm").tables[SENSING])
    assert sensing.table[0] == 2 and sensing.names[:3] == ["accel", "gyro", "heart_rate"] and sensing.own.spans[0]


def test_an_absent_sensor_costs_nothing():
    evaluation = evaluate_person(records_of(outing(rounds=2)), SensingLearner(from_scratch=True).fit_records)
    assert max(point.cost for curve in evaluation.curves.values() for point in curve) == WATCH_SENSORS[0].cost
    records = joined_records([day(0), outing(1)])
    paid = records.paid()[:, 2]
    assert paid[5 : len(records_of(day(0)))].all() and not paid[len(records_of(day(0))) :].any()


def test_an_imported_column_is_a_sensor_only_once_it_has_a_cost():
    imported = replace(day(0), readings={"pulse": replace(day(0).readings["heart_rate"], cost=None)})
    assert [len(joined_records([imported], costs).sensors) for costs in ({}, {"pulse": 5})] == [2, 3]
    with pytest.raises(CompanionError, match="accel, gyro and pulse"):
        joined_records([imported], {"plus": 5})


def test_a_cost_for_a_column_beside_the_motion_keeps_the_motion(tmp_path):
    recording = with_body(outing(rounds=1))
    write_recording(recording, tmp_path / "day.csv")
    [records] = gather_records([tmp_path / "day.csv"], {"heart_rate": 9}, None, ReadOptions())
    assert records.facts()["costs"] == {"accel": 1, "gyro": 40, "heart_rate": 9}


def test_the_charge_is_that_of_the_readings_that_the_watch_would_take():
    context, every = load_model().tables[CONTEXT], day(1).readings["heart_rate"]
    steady = replace(day(1), readings={"heart_rate": Readings(every.times_s, every.values * 0 + 70, 750)})
    none, least, usual = (follow_as_worn(each, context)[1] for each in (outing(1), steady, day(1)))
    count = next(reads_under(SHIPPED, records_of(day(1)), [250]))[:, 2].sum()
    assert none == 0 < least < usual == pytest.approx(75 * count, abs=75)


def test_a_recording_with_short_gaps_is_charged_too():
    broken = replace(day(1), run_starts=[(first, first / 25 + first / 4000) for first in range(0, 20_000, 1000)])
    assert follow_as_worn(broken, load_model().tables[CONTEXT])[1] > 0


def test_the_export_is_the_latent_context_that_the_watch_gives(tmp_path):
    recording, sensing = outing(rounds=1), Sensing()
    write_latent([recording], None, tmp_path / "latent.csv")
    table, rows = pl.read_csv(tmp_path / "latent.csv"), []
    for values in records_of(recording).by_sensor()[0]:
        sensing.observe(0, values.tolist())
        rows.append([1, *map(sensing.latent, range(8))])
    assert table.drop("t").to_numpy().tolist() == rows and table["t"][0] == 2.52 and np.ptp(rows, axis=0).max() > 100
    with pytest.raises(ValueError, match="0 to 7"):
        sensing.latent(8)


def test_a_trained_sensor_is_part_of_the_latent_context():
    model = SensingLearner().as_model(trained().to_table(), None)
    assert not latent_table(day(1), model).equals(latent_table(outing(1), model))
