"""Fits one context's strictness and time-out, each as the value of least cost.

Moments were gathered under whichever values were then in force, so each is first weighed as if under none. The fit
therefore depends only on the evidence, and a second sync on the same evidence adds nothing to the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp

from companion.training.behaviour.evidence import Noted
from companion.wording import counted
from shared_spec.journal_file import DROPPED, READ, WRONG
from wristwake.glance import POINTS_PER_SENSITIVITY

LEAST_MOMENTS = 8
_LEAST_TO_RELENT = 3  # presses, for a context that was made stricter

# On the public sets, so many points divide the unasked wakes by e, and multiply the missed looks by about as much.
_POINTS_AN_E = 75
_MISSED_SHARE = 0.1  # of real looks, with no strictness
_MISS_IN_WAKES = 2
_UNMARKED_FALSE_SHARE = 0.5
_DOUBT_IN_WAKES = 1  # added to both sides
_STRICTNESS_POINTS = [0, *range(-30, -14, POINTS_PER_SENSITIVITY), *range(24, 64, POINTS_PER_SENSITIVITY)]
_LEAST_STEP_POINTS = 15

_CUT_IN_LIT_S = 60  # about 1 mAh
_READ_SPREAD = 0.8, 1, 1.25  # the next reads will not be just as long as these
_MOST_TIMES_THE_SETTING = 6
_LONGEST_S = 60
_LEAST_STEP_S = 2

Cost = Callable[[int], float]


@dataclass(frozen=True)
class Change:
    value: int
    why: str


def fit_strictness(moments: Sequence[Noted], now: int, nearly_caught: Callable[[Noted], bool]) -> Change | None:
    """`nearly_caught` says whether a lower threshold is what a missed look needs."""
    near = {id(each) for each in moments if each.is_miss and nearly_caught(each)}
    best = _confirmed_best(moments, lambda some: _strictness_cost(some, near), _STRICTNESS_POINTS, now)
    wrong, missed = sum(each.kind == WRONG for each in moments), sum(each.is_miss for each in moments)
    if best > now:
        enough = wrong >= (LEAST_MOMENTS if best > 0 else _LEAST_TO_RELENT)
    else:
        enough = len(near) >= LEAST_MOMENTS if best < 0 else missed >= _LEAST_TO_RELENT
    if not enough or abs(best - now) < _LEAST_STEP_POINTS:
        return None
    wakes = max(sum(each.wakes for each in moments), wrong)
    return Change(best, f"you marked {wrong} of {wakes} wakes wrong, and pressed after {_count(missed, 'missed look')}")


def _strictness_cost(moments: Sequence[Noted], near: set[int]) -> Cost:
    """In wakes. Nobody knows what an unmarked wake was, so it counts against a change in either direction."""
    wrong = missed = nearly = unmarked = unmarked_at_none = 0.0
    for each in moments:
        fewer_wakes = exp(each.bias_points / _POINTS_AN_E)
        wrong += (each.kind == WRONG) * fewer_wakes
        missed += each.is_miss / fewer_wakes
        nearly += (id(each) in near) / fewer_wakes
        unmarked += each.wakes - (each.kind in (WRONG, DROPPED))
        unmarked_at_none += (each.wakes - (each.kind == WRONG)) * fewer_wakes

    def cost(points: int) -> float:
        if points > 0:
            wakes, misses = wrong, missed + _MISSED_SHARE * max(unmarked, 0)
        else:
            wakes, misses = wrong + _UNMARKED_FALSE_SHARE * max(unmarked_at_none, 0), nearly
        odds = exp(points / _POINTS_AN_E)
        return (wakes + _DOUBT_IN_WAKES) * (1 / odds - 1) + (_MISS_IN_WAKES * misses + _DOUBT_IN_WAKES) * (odds - 1)

    return cost


def fit_timeout(moments: Sequence[Noted], now_s: int, setting_s: int) -> Change | None:
    """Never under the wearer's setting, and only on evidence from the time-out that is in force."""
    choices_s = range(setting_s, max(min(_MOST_TIMES_THE_SETTING * setting_s, _LONGEST_S), setting_s) + 1)
    best_s = _confirmed_best(moments, _timeout_cost, choices_s, now_s)
    since = [each for each in moments if round(each.timeout_s) == now_s]
    reads_s = sorted(each.read_s for each in since if each.kind == READ)
    idle = sum(each.idle_timeouts for each in since)
    if abs(best_s - now_s) < _LEAST_STEP_S or (len(reads_s) if best_s > now_s else idle) < LEAST_MOMENTS:
        return None
    if best_s < now_s:
        return Change(best_s, f"it ran out unneeded {idle} times, and cut off {_count(len(reads_s), 'read')}")
    return Change(
        best_s, f"you lit it again to go on with {len(reads_s)} reads, of about {reads_s[len(reads_s) // 2]} s each"
    )


def _timeout_cost(moments: Sequence[Noted]) -> Cost:
    """In lit seconds a wake. A look ends when the wrist turns, so a longer time-out costs only where it runs out."""

    def wakes_under(timeout_s: float) -> int:
        return max(sum(each.wakes for each in moments if each.timeout_s <= timeout_s), 1)

    # A read shows only under a time-out that cuts it.
    reads = [(each.read_s, 1 / wakes_under(max(each.read_s, each.timeout_s))) for each in moments if each.kind == READ]
    idle = sum(each.idle_timeouts for each in moments) + _DOUBT_IN_WAKES
    idle_share = idle / max(sum(each.wakes for each in moments), 1)

    def cost(timeout_s: int) -> float:
        cuts = sum(share * (read_s * by >= timeout_s) for read_s, share in reads for by in _READ_SPREAD)
        return _CUT_IN_LIT_S * cuts / len(_READ_SPREAD) + idle_share * timeout_s

    return cost


def _confirmed_best(
    moments: Sequence[Noted], cost_on: Callable[[Sequence[Noted]], Cost], choices: Sequence[int], now: int
) -> int:
    """The cheapest choice; or `now`, unless fits on each half of the moments do better than it on the other half."""
    alike_together = sorted(moments, key=lambda each: each.kind)
    first, second = cost_on(alike_together[::2]), cost_on(alike_together[1::2])
    gain = sum(judge(now) - judge(min(choices, key=fitted)) for fitted, judge in ((first, second), (second, first)))
    return min(choices, key=cost_on(moments)) if gain > 0 else now


def _count(number: int, thing: str) -> str:
    return counted(number, thing) if number else f"no {thing}s"
