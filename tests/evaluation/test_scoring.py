import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.evaluation import intervals
from companion.evaluation.scoring import by_person, by_scenario, score, summarise
from companion.recordings.recording import Look, Recording, Span


def recording(seconds=60, **fields):
    return Recording("test", np.zeros((seconds * 25, 3), np.int16), **fields)


@pytest.mark.parametrize(
    ("wakes", "delay_s"),
    [
        ([[10.2, 13.2]], 0.2),
        ([[9.0, 12.0]], -1.0),
        ([[11.0, 12.0]], 1.0),
        ([[8.9, 13.0]], None),
        ([[11.1, 14.0]], None),
        ([[10.2, 11.5]], None),
        ([[9.5, 9.8], [10.4, 13.0]], 0.4),
        ([[6.0, 10.3], [10.3, 15.3]], 0.3),
        ([[9.9, 10.5], [10.5, 15.5]], -0.1),
        ([], None),
    ],
)
def test_a_look_is_caught_by_a_timely_wake_that_lasts(wakes, delay_s):
    (outcome,) = score(recording(looks=[Look(10, 13)]), wakes).outcomes
    assert outcome.delay_s == pytest.approx(delay_s)


def test_a_look_that_ends_with_its_recording_needs_light_only_until_then():
    (outcome,) = score(recording(11, looks=[Look(10, 13)]), [[10.2, 11.0]]).outcomes
    assert outcome.caught and outcome.sleep_latency_s is None and not outcome.cut_short


def test_the_end_of_a_look_is_timed():
    looks = [Look(10, 13), Look(20, 24), Look(30, 40)]
    prompt, early, timed_out = score(recording(looks=looks), [[10, 13.3], [20, 22.5], [30, 35]]).outcomes
    assert prompt.sleep_latency_s == pytest.approx(0.3) and not prompt.cut_short
    assert early.caught and early.cut_short and early.sleep_latency_s is None
    assert timed_out.caught and not timed_out.cut_short


def test_unasked_wakes_within_three_seconds_count_once_and_looks_excuse_theirs():
    looks = [Look(30, 32), Look(40, 41, scored=False)]
    result = score(recording(looks=looks), [[1, 2], [3, 4], [10, 15], [30.2, 32.5], [40, 41]])
    assert result.unasked[:, 0].tolist() == [1, 10]
    assert result.needless_lit_s == pytest.approx(7.5)
    assert len(result.outcomes) == 1


def test_wakes_are_not_held_against_a_recording_with_unlabelled_looks():
    summary = summarise([score(recording(looks=[Look(10, 12)], all_looks_labelled=False), [[1, 6], [10, 12]])])
    assert summary.caught.value == 1 and summary.wakes_per_hour is None and summary.unasked_wakes == 0


def test_a_short_time_out_cuts_no_look_short():
    held = recording(looks=[Look(10, 20)])
    assert [summarise([score(held, [[10, 13]], timeout_s=each)]).cut_short for each in (3, 5)] == [0, 1]


def test_gaps_are_not_watched_time():
    summary = summarise([score(recording(run_starts=[(0, 0.0), (750, 1000.0)]), [[1001, 1006]])])
    assert summary.wakes_per_hour.value == pytest.approx(60)
    assert summary.needless_lit_s_per_hour.value == pytest.approx(300)


def test_scenarios_and_people_divide_the_totals():
    spans = [Span("desk", 0, 20), Span("bed", 20, 60)]
    ann = score(recording(person="ann", scenarios=spans, looks=[Look(10, 12), Look(30, 32)]), [[10, 12], [50, 55]])
    bo = score(recording(person="bo"), [[5, 6]])
    scenarios = by_scenario([ann, bo])
    assert (scenarios["desk"].caught.value, scenarios["desk"].unasked_wakes) == (1, 0)
    assert (scenarios["bed"].caught.value, scenarios["bed"].wakes_per_hour.value) == (0, pytest.approx(90))
    assert {name: each.looks for name, each in by_person([ann, bo]).items()} == {"ann": 2, "bo": 0}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.sets(st.integers(0, 600), max_size=20), st.sets(st.integers(0, 600), max_size=8))
def test_needless_light_matches_counting_tenths_of_a_second(wake_edges, look_edges):
    def pairs(edges):
        return list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False))

    def tenths(edges):
        return {tenth for start, end in pairs(edges) for tenth in range(start, end)}

    looks = [Look(start / 10, end / 10) for start, end in pairs(look_edges)]
    result = score(recording(looks=looks), np.array(pairs(wake_edges)) / 10)
    assert result.needless_lit_s == pytest.approx(len(tenths(wake_edges) - tenths(look_edges)) / 10, abs=1e-9)


def test_one_person_gets_the_exact_intervals():
    caught = intervals.proportion([9], [10])
    assert (caught.low, caught.high) == pytest.approx((0.555, 0.9975), abs=1e-3)
    assert intervals.rate([0], [2.0], events=0).high == pytest.approx(1.844, abs=1e-3)


def test_people_who_differ_widen_the_intervals():
    alike, split = intervals.proportion([50] * 8, [100] * 8), intervals.proportion([0, 100] * 4, [100] * 8)
    assert alike.value == split.value == 0.5
    assert split.high - split.low > 5 * (alike.high - alike.low)
    spread = intervals.median([[0.1] * 50, [0.2] * 50, [0.9] * 50])
    assert (spread.low, spread.value, spread.high) == (0.1, 0.2, 0.9)


@pytest.mark.parametrize("people", [2, 4])
def test_intervals_cover_the_truth_with_a_few_people_who_differ(people):
    rng, covered = np.random.default_rng(0), np.zeros(3)
    for _ in range(200):
        caught, wakes = rng.binomial(60, rng.beta(8.5, 1.5, people)), rng.poisson(10 * rng.gamma(3, 2, people))
        found = {
            0.85: intervals.proportion(caught, [60] * people),
            6: intervals.rate(wakes, [10] * people, wakes.sum()),
            0.3: intervals.median(rng.normal(rng.normal(0.3, 0.08, (people, 1)), 0.1, (people, 40))),
        }
        covered += [each.low <= truth <= each.high for truth, each in found.items()]
    assert covered.min() >= 182


def test_one_look_says_little_of_the_delay_and_many_short_lights_hide_no_long_ones():
    delay = summarise([score(recording(looks=[Look(10, 12)]), [[10.2, 12]])]).median_delay_s
    assert (delay.low, delay.value, delay.high) == pytest.approx((-1, 0.2, 1))
    flickers = [[at_s, at_s + 0.01] for at_s in range(0, 50, 4)]
    one, many = (summarise([score(recording(), [*more, [55, 60]])]).needless_lit_s_per_hour for more in ([], flickers))
    assert many.high == pytest.approx(one.high, rel=0.05)
