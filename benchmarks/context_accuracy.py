"""The integer context model on people left out of its training.

    python -m benchmarks.context_accuracy DATA [--only shipped|added|without-hands|one-layer|spectral|activities]...

The folds are those of `evaluate context --folds 5`. The third fold's people were not scored while the features and
settings were chosen. All parts take about seven minutes.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from companion.evaluation.context.scoring import SETTLE_S, Score, score
from companion.evaluation.tables import Table
from companion.parts.context.follow import follow
from companion.recordings.public_sets import load_public
from companion.recordings.recording import Recording, Span
from companion.training.context import examples as make
from companion.training.context.folds import Fold, split
from companion.training.context.options import ContextOptions
from companion.training.context.rehearsal import Rehearsal
from companion.training.context.trainers import Adding, Afresh
from companion.wearer.sensor import EMPATICA_E4, Sensor
from shared_spec.frame import RATE_HZ

FOLDS, SEALED = 5, 2
SETS = ["wisdm", "sleep", "driving", "shifts", "hands"]
PARTS = ["shipped", "added", "without-hands", "one-layer", "spectral", "activities"]
WISDM_WATCH, HALF_RATE = Sensor(20, 1, 4000, 3), Sensor(12.5, 1, 4000, 2)
ADDED = {"brushing teeth": "brushing", "drinking": "drinking", "typing": "typing"}
TEACHERS = 4


def in_order(blocks):
    edges_s = np.cumsum([0, *(len(block.accel_mg) for block in blocks)]) / RATE_HZ
    contexts, scenarios = (
        [Span(name_of(block.label), *edges_s[at : at + 2]) for at, block in enumerate(blocks)]
        for name_of in (make.context_of, make.activity_of)
    )
    return Recording("", np.concatenate([block.accel_mg for block in blocks]), contexts=contexts, scenarios=scenarios)


def cold(recordings):
    """Each block as a recording of its own."""
    return [replace(in_order([block]), person=each.person) for each in recordings for block in make.stretches(each)]


def shuffled(recording, rng, only=None):
    blocks = [each for each in make.stretches(recording) if not only or make.activity_of(each.label) in only]
    return in_order([blocks[at] for at in rng.permutation(len(blocks))])


def renamed(blocks, names):
    """Only the blocks of these activities, each under its new name."""
    chosen = [each for each in blocks if each.scenarios[0].name in names]
    return [
        replace(each, contexts=[replace(each.contexts[0], name=names[each.scenarios[0].name])], scenarios=[])
        for each in chosen
    ]


def through(sensor, recordings):
    return [replace(each, accel_mg=sensor.read(each.accel_mg.astype(float))) for each in recordings]


def of_set(fold, dataset):
    return [each for each in fold.left_out if each.dataset == dataset]


def scored(recordings, table, settle_s=SETTLE_S):
    return sum((score(each, follow(each, table), settle_s) for each in recordings), Score())


def everyday(recordings, table):
    """All the time but labelled meals, from the first second. A delay stands for each change of name."""
    result = Score()
    for each in recordings:
        timeline = follow(each, table)
        spans = [span for span in each.contexts if span.name != "eating"] or [Span("work", 0, each.duration_s)]
        changes = [0.0] * (len(timeline.changes()) - 1)
        result += Score(score(replace(each, contexts=spans), timeline, 0).seconds, changes)
    return result


def right(result):
    return f"{result.accuracy:.1%}"


def right_and_wrong(result):
    return f"{result.accuracy:.1%}, {result.misnamed:.1%}"


def shown(name):
    return lambda result: f"{result.share_shown(name):.2%}"


def delay(result):
    return f"{np.median(result.delays_s):.1f} s, {np.mean(np.array(result.delays_s) <= SETTLE_S):.0%}"


def changes_an_hour(result):
    return f"{len(result.delays_s) / result.total_s * 3600:.0f}"


def shipped_rows(fold, table):
    rng, wisdm, drives = np.random.default_rng(0), of_set(fold, "wisdm"), of_set(fold, "driving")
    blocks, hands = cold(wisdm), of_set(fold, "hands")
    shifts, desk = everyday(of_set(fold, "shifts"), table), everyday(hands, table)
    joined = scored([shuffled(each, rng) for each in wisdm], table)
    gaits = scored([shuffled(each, rng, ("sitting", "walking", "jogging")) for each in wisdm * 3], table)
    mirrored = [replace(each, accel_mg=each.accel_mg * np.int16([-1, 1, 1])) for each in blocks]
    tables = [in_order([make.put_down(rng, 600, "off-wrist")]) for _ in range(20)]
    return [
        ("Seven groups: right, a wrong name", scored(wisdm, table), right_and_wrong),
        ("  each block from cold", scored(blocks, table), right_and_wrong),
        ("    on the other wrist", scored(mirrored, table), right_and_wrong),
        ("    through the driving set's sensor", scored(through(EMPATICA_E4, blocks), table), right_and_wrong),
        ("  blocks shuffled and joined", joined, right_and_wrong),
        ("    a change: median, within 20 s", joined, delay),
        ("    among sitting, walking and running", gaits, delay),
        *((f"Shifts: {name}", shifts, shown(name)) for name in ("eating", "driving", "asleep", "active")),
        ("  changes an hour", shifts, changes_an_hour),
        *((f"Desk work: {name}", desk, shown(name)) for name in ("eating", "driving", "off-wrist", "desk")),
        ("  its meals", scored(hands, table).of("eating"), right),
        ("driving", scored(drives, table), right),
        ("  through WISDM's sensor", scored(through(WISDM_WATCH, drives), table), right),
        ("  at 12.5 Hz", scored(through(HALF_RATE, drives), table), right),
        ("asleep", scored(of_set(fold, "sleep"), table), right),
        ("off-wrist, simulated", scored(tables, table), right),
    ]


def added_rows(fold, table, trainer):
    """Four WISDM people teach; the fold's people, whom neither model nor rehearsal has met, are scored."""
    blocks = cold(of_set(fold, "wisdm"))
    rehearsal = Rehearsal.choose(fold.training, trainer.examples)
    wisdm = [each for each in fold.training if each.dataset == "wisdm"]
    teachers = [wisdm[at] for at in np.random.default_rng(len(blocks)).permutation(len(wisdm))[:TEACHERS]]
    extended = Adding(renamed(cold(teachers), ADDED), ContextOptions(), print, table, table, rehearsal).fit()
    others = [each for each in blocks if each.scenarios[0].name not in ADDED]
    new = scored(renamed(blocks, ADDED), extended)
    shifts = everyday(of_set(fold, "shifts"), extended)
    return [
        *((f"Added: {name}", new.of(name), right) for name in ADDED.values()),
        ("The other activities before", scored(others, table), right_and_wrong),
        ("  and after", scored(others, extended), right_and_wrong),
        *((f"Shifts: {name}", shifts, shown(name)) for name in ADDED.values()),
    ]


def activities_rows(fold, table, trainer):
    """Personal data is the first two thirds of each block. The rest is scored, from a cold start."""
    rehearsal, personal, general = Rehearsal.choose(fold.training, trainer.examples), Score(), Score()
    for recording in fold.left_out:
        cuts = [(block, 2 * len(block.accel_mg) // 3) for block in make.stretches(recording)]
        firsts = [in_order([make.excerpt(block, 0, cut)]) for block, cut in cuts]
        rests = [in_order([make.excerpt(block, cut, cut)]) for block, cut in cuts]
        firsts = [replace(each, contexts=each.scenarios) for each in firsts]
        own = Adding(firsts, ContextOptions(keeps_current=True), print, table, table, rehearsal).fit()
        personal, general = personal + scored(rests, own), general + scored(rests, table)
    return [
        ("18 activities", scored(cold(fold.left_out), table), right),
        ("  the last third of each block", general, right),
        ("  that, with personal data", personal, right),
    ]


def without_hands(trainer, fold):
    """The same fold, with every desk worker among those left out."""
    hands = [each for each in trainer.recordings if each.dataset == "hands"]
    training, left_out = ([each for each in part if each.dataset != "hands"] for part in (fold.training, fold.left_out))
    fold = Fold(training, left_out + hands, True)
    table = trainer.fit(fold)
    return shipped_rows(fold, table) + added_rows(fold, table, trainer)


def report(rows_by_fold):
    totals = defaultdict(Score)
    for rows in rows_by_fold:
        for number, (_, result, _) in enumerate(rows):
            totals[number] += result
    lines = [[name, how(totals[at]), how(result)] for at, (name, result, how) in enumerate(rows_by_fold[SEALED])]
    Table(["", "Everyone", "Sealed fold"], lines).print()


def main(data: Path, only: Annotated[list[str], typer.Option(help=", ".join(PARTS))] = PARTS):
    recordings = load_public(data, SETS)

    @cache
    def trained(**options):
        used = [each for each in recordings if each.dataset == "wisdm" or "activities" not in options]
        trainer = Afresh(used, ContextOptions(**options), lambda _: None)
        return trainer, [(fold, trainer.fit(fold)) for fold in split(used, FOLDS)]

    for part in only:
        if part == "without-hands":
            trainer = Afresh(recordings, ContextOptions(), lambda _: None)
            report([without_hands(trainer, fold) for fold in split(recordings, FOLDS)])
            continue
        options = {"one-layer": {"hidden": ()}, "spectral": {"spectral": True}, "activities": {"activities": True}}
        trainer, folds = trained(**options.get(part, {}))
        if part == "added":
            report([added_rows(*each, trainer) for each in folds])
        elif part == "activities":
            report([activities_rows(*each, trainer) for each in folds])
        elif part == "shipped":
            report([shipped_rows(*each) for each in folds])
        else:
            report([[(f"Seven groups, {part}", scored(of_set(f, "wisdm"), t), right_and_wrong)] for f, t in folds])


if __name__ == "__main__":
    typer.run(main)
