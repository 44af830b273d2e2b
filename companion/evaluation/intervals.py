"""95% intervals for measurements that come in clusters, one a person.

One person's looks resemble each other. So each interval is the exact one for as many independent events as would vary
as much as these people do, and for fewer still where there are few people to show that (Korn and Graubard's method).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

_LOW, _HIGH = 0.025, 0.975
_NORMAL_ERRORS = 1.96
_LEAST_HOURS, _LEAST_EVENTS = 1, 10
_LEAST_FOR_A_MEDIAN = 6  # the range of fewer values holds it less than 95% of the time


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(hits: Sequence[float], trials: Sequence[float]) -> Estimate | None:
    """Pooled hits over pooled trials, each given by person. The exact interval is Clopper and Pearson's."""
    if not (count := sum(trials)):
        return None
    share = sum(hits) / count
    if variance := (_reach(hits, trials) / _NORMAL_ERRORS) ** 2:
        count = min(count, share * (1 - share) / variance)
    hit, missed = share * count, (1 - share) * count
    low = special.betaincinv(hit, missed + 1, _LOW) if hit else 0
    high = special.betaincinv(hit + 1, missed, _HIGH) if missed else 1
    return Estimate(float(share), float(low), float(high))


def rate(
    amounts: Sequence[float], exposures: Sequence[float], events: float, unseen_size: float = 1.0
) -> Estimate | None:
    """Pooled amount over pooled exposure, where `events` Poisson events of one size made up the amount.

    The upper limit allows for one more, of `unseen_size`, as in Fay and Feuer's gamma interval.
    """
    if not (exposure := sum(exposures)):
        return None
    value, unseen = sum(amounts) / exposure, unseen_size / exposure
    variance = max(value**2 / events if events else 0, (_reach(amounts, exposures) / _NORMAL_ERRORS) ** 2)
    low = _gamma_quantile(value, variance, _LOW) if value else 0.0
    return Estimate(float(value), low, _gamma_quantile(value + unseen, variance + unseen**2, _HIGH))


def median(values_by_person: Sequence[Sequence[float]], limits: Sequence[float] = ()) -> Estimate | None:
    """Its interval is that of the share below it (Woodruff's). For too few values, it is their range and `limits`."""
    people = [np.asarray(values) for values in values_by_person if len(values)]
    if not people:
        return None
    values = np.sort(np.concatenate(people))
    middle = float(np.median(values))
    if len(values) < _LEAST_FOR_A_MEDIAN:
        return Estimate(middle, float(min([values[0], *limits])), float(max([values[-1], *limits])))
    below = proportion([np.sum(1 + np.sign(middle - each)) / 2 for each in people], list(map(len, people)))
    assert below
    outside = max(int(len(values) * (1 - below.high + below.low) / 2) - 1, 0)
    return Estimate(middle, float(values[outside]), float(values[-1 - outside]))


def difference(
    ours: Sequence[float], theirs: Sequence[float], exposures: Sequence[float], of_shares: bool = False
) -> Estimate | None:
    """Our pooled count less theirs, over the pooled exposure, each given by person.

    Each person is their own control. The interval is Student's over people, which allows for there being few of them,
    widened to include the two exact intervals combined as Newcombe combines them.
    """
    if not (exposure := sum(exposures)):
        return None
    first, second = (
        proportion([total], [exposure]) if of_shares else rate([total], [exposure], total)
        for total in (sum(ours), sum(theirs))
    )
    assert first and second
    value, reach = first.value - second.value, _reach(np.subtract(ours, theirs).tolist(), exposures)
    low = value - max(reach, math.hypot(first.value - first.low, second.high - second.value))
    high = value + max(reach, math.hypot(first.high - first.value, second.value - second.low))
    return Estimate(value, max(low, -1), min(high, 1)) if of_shares else Estimate(value, low, high)


def too_short(events: int, hours: float) -> bool:
    """Whether so few events in so little time say next to nothing about their rate."""
    return hours < _LEAST_HOURS and events < _LEAST_EVENTS


def _reach(amounts: Sequence[float], exposures: Sequence[float]) -> float:
    """Half of Student's interval over people, for the pooled ratio. It is 0 for one person."""
    weights = np.asarray(exposures, float)
    own, weights = np.asarray(amounts, float)[weights > 0], weights[weights > 0]
    if (people := len(weights)) < 2:
        return 0.0
    error = np.sqrt(people / (people - 1) * np.sum((own - own.sum() / weights.sum() * weights) ** 2)) / weights.sum()
    return float(special.stdtrit(people - 1, _HIGH) * error)


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    return float(special.gammaincinv(mean**2 / variance, share) * variance / mean)
