import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from companion.errors import CompanionError
from companion.evaluation.sensing import METHODS, Point, cost_ratio, evaluate_person
from companion.evaluation.sensing.ranks import compare_ranks, pareto_ranks
from companion.models import load_model, read_model
from companion.parts.sensing.encoder import Encoded, divergence, encode
from companion.parts.sensing.simulation import held_records, run_rachuri, run_watch
from companion.parts.sensing.table import encoder_of
from companion.parts.sensing.watch_sensors import runs_on_recordings
from companion.recordings.sensor_records import parse_costs, read_records
from companion.recordings.store import write_recording
from companion.training.sensing.each_person import plan_models
from companion.training.sensing.fitting import fit_sensing
from companion.training.sensing.lasso import extend, fit_lasso
from companion.training.sensing_watch import train_sensing
from companion.virtual.wearer import Wearer
from rigs.sensing_records import fitted_model, make_records, write_csv
from shared_spec.model_file import SENSING

COSTS = {"status": 0, "acc": 1, "gps": 20}
OPTIONS = ["--cost", "status=0", "--cost", "acc=1,gps=20"]


def test_the_loss_is_the_kl_divergence_in_bits():
    p, q = 1 / (1 + np.exp([-0.7, 1.2]))
    assert divergence(0.7, -1.9) == pytest.approx(stats.entropy([p, 1 - p], [q, 1 - q], base=2))


def test_extension_makes_52_copies_and_never_reaches_across_a_long_gap():
    steps = np.ones(200, int)
    steps[[100, 150]] = 500, 3
    copies = list(extend(steps, 2))
    assert len(copies) == 1 + 32 + 20
    for rows, held, distances in copies:
        assert ((rows >= 100)[:, None] == (held >= 100)).all()
        assert (distances == np.cumsum(steps)[rows, None] - np.cumsum(steps)[held]).all() and distances.max() <= 32
    assert all((distances[:, 0] != distances[:, 1]).any() for _, _, distances in copies[33:])


def test_extension_of_long_records_takes_rows_from_all_through_them():
    *_, (rows, held, distances) = extend(np.ones(70_000, int), 1)
    assert len(rows) < 20_000 and rows[0] < 40 and rows[-1] > 69_990 and (rows - held[:, 0] == distances[:, 0]).all()


def test_the_lasso_finds_a_known_slope_and_nothing_for_a_constant_sensor():
    shares = np.zeros((6000, 2, 8))
    shares[:, 0] = np.cumsum(np.random.default_rng(0).normal(0, 0.003, (6000, 8)), axis=0)
    terms = fit_lasso(Encoded(None, np.ones(6000, int), shares, shares.sum(axis=1)))
    at_16 = 16 * (terms.slopes + terms.interactions.sum(axis=1) / 2) + 256 * terms.squares
    assert at_16[0] == pytest.approx(16 * 8 * 0.003**2 / 8 / np.log(2), rel=0.25) and at_16[1] < at_16[0] / 20
    assert min(terms.slopes.min(), terms.squares.min(), terms.interactions.min()) >= 0


@pytest.mark.parametrize("method", ["default", "min", "rachuri"])
def test_a_method_never_sees_what_it_did_not_pay_for(method):
    model, records = fitted_model(), make_records(400, seed=2)

    def reads(records):
        encoded = encode(model.encoder, records)
        if method == "rachuri":
            return run_rachuri(encoded, np.array([0, 1.0, 2.0]), 0.3, np.full(3, 0.01))
        return run_watch(model.to_table(), encoded, method, 5).reads

    paid = reads(records)
    spoiled = np.where(np.repeat(paid, [1, 3, 3], axis=1), records.values, 99.0)
    assert not paid.all() and (reads(replace(records, values=spoiled)) == paid).all()
    assert (held_records(paid) <= np.arange(400)[:, None]).all()


def test_a_cheap_sensor_brings_the_dear_one_forward_and_beats_every_rival():
    records = make_records(600, seed=3)
    gps_reads = run_watch(fitted_model().to_table(), encode(fitted_model().encoder, records), "default", 30).reads[
        1:, 2
    ]
    moving = records.values[:-1, 1] > 0.5
    assert gps_reads[moving].mean() > 4 * gps_reads[~moving].mean()
    evaluation = evaluate_person(make_records(2000), fit_sensing)
    assert all(evaluation.cost_ratio(rival) < 0.8 for rival in METHODS[1:])
    assert min(evaluation.curves["uniform"], key=lambda point: point.loss) == Point(21, 0, 1)


def test_cost_ratio_is_at_equal_loss():
    theirs = [Point(8, 0, 0), Point(4, 1, 0), Point(2, 2, 0)]
    assert cost_ratio([Point(2, 0.0, 0), Point(0.5, 2, 0)], theirs) == pytest.approx(0.25)
    assert cost_ratio([Point(1, 3, 0), Point(2, 2.5, 0)], theirs) is None


def test_ranks_and_their_tests():
    assert pareto_ranks([(1, 3), (3, 1), (3, 3), (4, 4)]).tolist() == [1.5, 1.5, 3, 4]
    # Demšar's worked example: 14 trials with these mean ranks give F 3.69, and a critical difference of 1.25.
    test = compare_ranks(np.tile([44 / 14, 2, 40.5 / 14, 27.5 / 14], (14, 1)))
    assert (test.friedman_f, test.critical_f, test.critical_difference) == pytest.approx((3.69, 2.85, 1.25), abs=0.01)


def test_a_spreadsheets_file_reads_as_the_plain_one(tmp_path):
    records = make_records(100)
    records.values[5, 4:], records.steps[50] = np.nan, 4
    (plain,) = read_records(write_csv(records, tmp_path / "a.csv"), COSTS)
    (other,) = read_records(write_csv(records, tmp_path / "b.csv", ";", ","), COSTS)
    assert plain.sensors == records.sensors and plain.absent() == {"status": 0, "acc": 0, "gps": 1} and plain.gaps == 1
    np.testing.assert_allclose(plain.values, records.values)
    np.testing.assert_allclose(other.values, records.values)


def test_people_order_and_unclaimed_columns(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("user,time,hr,hrv,lux\nann,120,3,0,0\nann,0,1,0,0\nann,60,2,0,0\nbo,0,9,0,0\nbo,60,8,0,0\n")
    with pytest.warns(UserWarning) as told:
        ann, bo = read_records(path, {"hr": 5})
    assert (ann.values.T.tolist(), bo.person) == ([[1, 2, 3]], "bo")
    assert "hrv, lux" in str(told[0].message) and "sorted" in str(told[1].message)


def test_a_spreadsheets_serial_dates_are_days(tmp_path):
    (path := tmp_path / "a.csv").write_text("time,hr\n" + "".join(f"{46095 + n / 1440},{n}\n" for n in range(9)))
    with pytest.warns(UserWarning, match="days"):
        assert read_records(path, {"hr": 5})[0].interval_s == pytest.approx(60)


def test_extrasensory_needs_no_costs(tmp_path):
    names = "raw_acc:a,proc_gyro:a,location:a,location_quick_features:a,discrete:a,discrete:time_of_day:a,label:A"
    (path := tmp_path / "a.csv").write_text(f"timestamp,{names}\n0,1,2,3,4,5,6,7\n60,1,2,nan,nan,5,6,7\n")
    (records,) = read_records(path, {"location*": 9})
    assert [(s.cost, len(s.columns)) for s in records.sensors] == [(1, 1), (4, 1), (9, 2), (0, 1)]


@pytest.mark.parametrize("option", ["gps", "gps=", "=3", "gps=-1", "gps=nan", "gps=1,5", "gps=1e9"])
def test_a_bad_cost_is_refused(option):
    with pytest.raises(CompanionError, match="--cost gps=20"):
        parse_costs([option])


def test_the_commands(companion, tmp_path):
    path = write_csv(make_records(300), tmp_path / "me.csv")
    assert "--cost" in companion("train", "sensing", path)[2]
    code, out, _ = companion("train", "sensing", path, *OPTIONS, "--json")
    assert code == 0 and json.loads(out)["costs"] == COSTS and SENSING in read_model(tmp_path / "sensing.wwm").tables
    assert "already exists" in companion("train", "sensing", path, *OPTIONS)[2]
    assert (
        "needs 60"
        in companion("train", "sensing", write_csv(make_records(20), tmp_path / "b.csv"), *OPTIONS, "--force")[2]
    )

    code, out, _ = companion("evaluate", "sensing", path, *OPTIONS, "--json", "--report", "report.html")
    line = json.loads(out)
    assert line["file"] == str(path) and set(line["methods"]) == set(METHODS)
    assert all(len(curve) > 5 and {"cost", "loss"} <= curve[0].keys() for curve in line["methods"].values())
    assert "Nemenyi" in (page := (tmp_path / "report.html").read_text()) and "1.685" in page


def test_a_person_is_one_of_their_own_data_set(tmp_path):
    first = make_records(100)
    parts = [replace(first, person="1", dataset=name) for name in ("wisdm", "shifts", "wisdm")]
    planned = plan_models(parts, tmp_path / "m.wwm", general=False)
    assert [(path.name, len(records)) for path, records in planned] == [("m-wisdm_1.wwm", 200), ("m-shifts_1.wwm", 100)]


def test_a_short_recording_refines_the_shipped_policy(companion, tmp_path):
    wearer, shipped = Wearer(0), load_model()
    recording = wearer.perform("desk", 10)
    recording.accel_mg = np.concatenate([wearer.activity(name, 60) for name in ("desk", "walking", "couch") * 3])
    model = train_sensing([recording], shipped)
    table, notes = model.tables[SENSING], model.notes["sensing"]
    assert (
        runs_on_recordings(shipped.tables[SENSING]) and runs_on_recordings(table) and table != shipped.tables[SENSING]
    )
    assert (encoder_of(table).inputs[0].halfwords == encoder_of(shipped.tables[SENSING]).inputs[0].halfwords).all()
    assert notes["sensors"]["gyro"]["weights"] == shipped.notes["sensing"]["sensors"]["gyro"]["weights"]
    assert "of the old" in notes["comparison"]
    write_recording(recording, tmp_path / "day.csv")
    assert companion("train", "sensing", "day.csv")[0] == 0
    assert "accel and gyro" in companion("train", "sensing", "day.csv", "--cost", "gps=3", "--force")[2]
