"""What a comparison of sampling methods comes to, and the settings to put on the watch."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from companion.evaluation.answers import NOT_MEASURED, TOO_SHORT, Answer, Question, interval
from companion.evaluation.intervals import Estimate, median
from companion.evaluation.sensing import ALPHAS, Evaluation
from companion.evaluation.tables import Cell, Table, with_interval
from companion.parts.context.follow import DEFAULT_ALPHA
from companion.parts.sensing.watch_sensors import WATCH_SENSORS
from companion.wording import counted
from wristwake.sensing_setup import METHODS as WATCH_METHODS

RIVALS = {
    "fixed": "the best constant rate for each sensor",
    "uniform": "one rate for all the sensors",
    "rachuri": "faster after a large change (Rachuri)",
    "min": "the paper's method, with its MIN timer",
}
MOST_LOSS = 0.1  # as a share of what is lost by reading least

_LEAST_PEOPLE = 6  # for a 95% interval of a median
_LEAST_RECORDS = 500


class Setting(NamedTuple):
    alpha: float
    cost: float  # as a share of reading every sensor at every record
    loss: float  # as a share of what is lost by reading least


def ratio_over_people(evaluations: Sequence[Evaluation], rival: str) -> Estimate | None:
    """The median of the default's cost over the rival's. With under six people, its interval is only their range."""
    return median([[ratio] for each in evaluations if (ratio := each.cost_ratio(rival)) is not None])


def settings(evaluations: Sequence[Evaluation], method: str = "default") -> list[Setting]:
    """At each alpha, the mean over people."""
    shares = []
    for each in evaluations:
        most_cost = max(point.cost for point in each.curves["uniform"]) or 1
        most_loss = max(point.loss for point in each.curves[method]) or 1
        shares.append([(point.cost / most_cost, point.loss / most_loss) for point in each.curves[method]])
    return [Setting(alpha, *mean) for alpha, mean in zip(ALPHAS, np.mean(shares, axis=0).tolist(), strict=True)]


def best_method(evaluations: Sequence[Evaluation]) -> str:
    """The default, unless enough people show that another of the watch's methods costs less."""
    ratios = {method: ratio_over_people(evaluations, method) for method in WATCH_METHODS if method != "default"}
    cheaper = {method: ratio.value for method, ratio in ratios.items() if ratio and ratio.low > 1}
    return max(cheaper, key=cheaper.__getitem__) if cheaper and len(evaluations) >= _LEAST_PEOPLE else "default"


def best_setting(evaluations: Sequence[Evaluation], method: str = "default") -> Setting:
    least_alpha = DEFAULT_ALPHA if _paces_the_context(evaluations) else 0
    found = [each for each in settings(evaluations, method) if each.alpha >= least_alpha]
    return next((each for each in found if each.loss <= MOST_LOSS), min(found, key=lambda each: each.loss))


def _paces_the_context(evaluations: Sequence[Evaluation]) -> bool:
    """With only the watch's own sensors, alpha also says how often the context is decided, which is not scored here."""
    return all(list(each.facts["costs"]) == [sensor.name for sensor in WATCH_SENSORS] for each in evaluations)


def answer(evaluations: Sequence[Evaluation], question: Question) -> Answer:
    records, ratio = (
        sum(each.facts["records"]["scored"] for each in evaluations),
        ratio_over_people(evaluations, "fixed"),
    )
    cautions = ["Simulated motion is far more even than real motion."] * any(each.simulated for each in evaluations)
    if ratio is None or records < _LEAST_RECORDS:
        finding = (
            f"{counted(records, 'scored record')} are {TOO_SHORT} which method costs least, or which alpha to use."
        )
        if records >= _LEAST_RECORDS:
            finding = "These records are too even to compare the methods at equal loss."
        keep = f"companion settings sensing=default sensing_alpha={DEFAULT_ALPHA:g}"
        return Answer(
            finding, "Keep the default settings, and record an hour or more of varied life.", [keep], cautions
        )
    people = sum(each.cost_ratio("fixed") is not None for each in evaluations)
    sure = f"95% interval {interval(ratio, decimals=2)}, over {people} people"
    if people < _LEAST_PEOPLE:
        sure = f"{interval(ratio, decimals=2)} in {people} people, too few for an interval"
    method = best_method(evaluations)
    best = best_setting(evaluations, method)
    finding = (
        f"For the same loss of information, the watch's default method costs {ratio.value:.2f} times as much as the"
        f" best fixed rate for each sensor ({sure if people > 1 else 'one person, so there is no interval'})."
    )
    finding += " So these records show no gain over fixed rates." * (ratio.high >= 1)
    finding += f" The paper's {method} costs less still." * (method != "default")
    next_step = (
        f"Train on these records, upload the file that it writes, and use these settings. They cost {best.cost:.0%} of"
        f" reading every sensor at every record, and lose {best.loss:.0%} of what reading least would lose."
    )
    if _paces_the_context(evaluations):
        next_step += " No lower alpha is advised, since the context would be decided less often."
    commands = [
        question.command("train", "sensing"),
        f"companion settings sensing={method} sensing_alpha={best.alpha:g}",
    ]
    return Answer(finding, next_step, commands, cautions)


def worst_first(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    return sorted(evaluations, key=lambda each: -(each.cost_ratio("fixed") or 0))


def rivals_table(evaluations: Sequence[Evaluation]) -> Table:
    rows = []
    for rival, meaning in RIVALS.items():
        ratio = with_interval(ratio_over_people(evaluations, rival), decimals=2)
        rows.append([Cell(rival, meaning), ratio if len(evaluations) > 1 else Cell(ratio.text)])
    return Table(["Rival", "Cost of default, over it"], rows)


def people_table(evaluations: Sequence[Evaluation]) -> Table:
    titles, rows = Counter(each.title for each in evaluations), []
    for each in worst_first(evaluations):
        ratios = [NOT_MEASURED if ratio is None else f"{ratio:.2f}" for ratio in map(each.cost_ratio, RIVALS)]
        name = Cell(each.title, each.file if titles[each.title] > 1 else "")
        alpha = f"{best_setting([each]).alpha:g}" if each.facts["records"]["scored"] >= _LEAST_RECORDS else TOO_SHORT
        rows.append([name, *map(Cell, [*ratios, alpha])])
    return Table(["Person", *RIVALS, "Their own alpha"], rows)
