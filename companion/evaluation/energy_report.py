"""The energy section of the glance report."""

from itertools import pairwise, starmap

import numpy as np

from companion.evaluation.currents import Currents
from companion.evaluation.energy import OURS, PARTS, TITLES, Budget, Usage, added_up, peer_usage, peer_usages
from companion.evaluation.glance import Comparison
from companion.evaluation.glance_answer import RIVAL
from companion.evaluation.peers import PEERS
from companion.evaluation.report import PEER_COLOURS, Report
from companion.evaluation.standard_day import has_standard_day, standard_day
from companion.evaluation.strips import Scale, Strip
from companion.evaluation.worn import Worn
from companion.recordings.recording import Recording
from companion.wording import counted


def add_energy(report: Report, comparison: Comparison, currents: Currents, radio_s_a_day: float) -> None:
    def count(recording: Recording) -> dict[str, Usage]:
        worn = comparison.wear(recording)
        detection = worn.detect(comparison.sensitivity, comparison.timeout_s)
        return {OURS: worn.usage(detection)} | peer_usages(recording, comparison.timeout_s)

    def count_as_scored(number: int, worn: Worn) -> dict[str, Usage]:
        wakes = {name: comparison.detectors[name].scores[number].wakes for name in PEERS}
        peers = {name: peer_usage(name, worn.recording, wakes[name]) for name in PEERS}
        return {OURS: worn.usage(comparison.detections[number])} | peers

    if has_standard_day(comparison.recordings):
        usages = standard_day(comparison.recordings, count)
        day = "On a day of 8 h asleep, 1 h driving and 15 h at work, with five simulated 3 s looks a waking hour"
    else:
        usages = added_up(starmap(count_as_scored, enumerate(comparison.worn)))
        looks_an_hour = 3600 * sum(len(each.looks) for each in comparison.recordings) / usages[OURS].duration_s
        day = f"If every day were like these recordings, with {counted(round(looks_an_hour), 'labelled look')} an hour"
    budget = Budget(usages, currents, radio_s_a_day)
    draws = budget.draws
    report.section(
        "Energy (an estimate)",
        f"{day}, a charge would last about {draws[OURS].battery_days:.1f} days, and {draws[RIVAL].battery_days:.1f}"
        f" with {TITLES[RIVAL]}'s rule. {budget.caption()} Trust the comparison more than the days. `--board` names"
        " another board, and `--currents` takes what you measure.",
    )
    across, strips = Scale(0, max(draw.total_ma for draw in draws.values())), []
    colours = dict(zip(PARTS, ("#c9d1da", *PEER_COLOURS), strict=True))
    for name, draw in draws.items():
        strips.append(strip := Strip(TITLES[name], f"about {draw.battery_days:.1f} days", 16))
        edges = across.place(np.cumsum([0, *(draw.parts_ma[part] for part in PARTS)]))
        for colour, (left, right) in zip(colours.values(), pairwise(edges), strict=True):
            strip.boxes(colour, [(left, right, 0, 1)])
    key = {title: colours[part] for part, title in PARTS.items()}
    caption = "Where the charge goes, by estimate. Shorter is better."
    report.chart(caption, strips, across.ticks(), key, "Estimated mean current (mA)")
    report.table(budget.table())
