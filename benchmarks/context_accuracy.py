"""The integer context model on people left out of its training.

    python -m benchmarks.context_accuracy DATA [--only shipped|one-layer|spectral|activities]...

Each set's people go to five folds in turn, in order of name. The third fold's people were not looked at while the
features and settings were chosen. All four parts take about five minutes.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from companion.evaluation.context.scoring import SETTLE_S, Score, score
from companion.evaluation.tables import Table
from companion.parts.context.features import recording_windows
from companion.parts.context.follow import decide, follow
from companion.parts.context.table import ContextModel
from companion.people import deal_folds, person_of, set_of
from companion.recordings.public_sets import load_public
from companion.recordings.recording import Recording, Span
from companion.training.context import examples as make
from companion.training.context.examples import Examples
from companion.training.context.general import Recipe, fit_model, gather_examples
from companion.training.context.personal import choose_rehearsal, extend
from companion.wearer.sensor import EMPATICA_E4, Sensor
from shared_spec.frame import RATE_HZ
from wristwake.kernels.network import EVEN_ODDS, STEPS_PER_LOGIT

FOLDS, SEALED = 5, 2
PARTS = ["shipped", "one-layer", "spectral", "activities"]
MOVING, AT_REST = ("walking", "running", "sport", "chores"), ("still", "desk", "eating", "asleep", "off-wrist")
SITTING_AND_TYPING = ("still", "desk")
WISDM_WATCH = Sensor(rate_hz=20, step_mg=1, range_mg=4000, noise_mg=3)


def labelled(stretch):
    """A recording of its own, so that the watch starts cold."""
    return in_order([stretch])


def blocks_of(recording):
    return make.stretches(replace(recording, gyro=None))


def in_order(blocks):
    edges_s = np.cumsum([0, *(len(block.accel_mg) for block in blocks)]) / RATE_HZ
    contexts, scenarios = (
        [Span(name_of(block.label), *edges_s[at : at + 2]) for at, block in enumerate(blocks)]
        for name_of in (make.context_of, make.activity_of)
    )
    return Recording("", np.concatenate([block.accel_mg for block in blocks]), contexts=contexts, scenarios=scenarios)


def joined(blocks, rng):
    return in_order([blocks[at] for at in rng.permutation(len(blocks))])


def through(sensor, recording):
    return replace(recording, accel_mg=sensor.read(recording.accel_mg.astype(float)))


def scored(recordings, table):
    return sum((score(each, follow(each, table)) for each in recordings), Score())


def scored_unquantised(recordings, model, table):
    """Floating-point layers in place of the integer ones, before the same smoothing."""
    total = Score()
    for recording in recordings:
        windows = recording_windows(recording)
        logits = model.activations(windows.features[:, model.features])[-1]
        outputs = np.rint(EVEN_ODDS + STEPS_PER_LOGIT * logits).clip(0, 255)
        total += score(recording, decide(table, windows, outputs=outputs))
    return total


class Folds:
    def __init__(self, recordings, spectral):
        self.recordings = recordings
        self.examples = gather_examples(recordings, Recipe(spectral=spectral))
        self.sets = {person_of(each): set_of(each) for each in recordings}
        self.fold_of = deal_folds(self.sets, FOLDS)

    def left_out(self, fold, dataset):
        return [r for r in self.recordings if r.dataset == dataset and self.fold_of[person_of(r)] == fold]

    def blocks(self, fold):
        return [labelled(block) for each in self.left_out(fold, "wisdm") for block in blocks_of(each)]

    def train(self, fold, recipe):
        """The model, its table, and a rehearsal set, all without the fold's people."""
        wanted = [key for key in self.examples if self.sets[key] == "wisdm" or not recipe.activities]
        examples = Examples.join([self.examples[key] for key in wanted if self.fold_of[key] != fold])
        model = fit_model(examples, recipe)
        return model, model.to_table(examples.features[:, model.features]), choose_rehearsal(examples)


def right(result):
    return f"{result.accuracy:.1%}"


def still_against_moving(result):
    resting, moving = result.of("still"), result.of("walking", "running")
    right_s = resting.share_shown(*AT_REST) * resting.total_s + moving.share_shown(*MOVING) * moving.total_s
    return f"{right_s / (resting.total_s + moving.total_s):.1%}"


def shown(name, *labels):
    return lambda result: f"{(result.of(*labels) if labels else result).share_shown(name):.1%}"


def delay(result):
    return f"{np.median(result.delays_s):.1f} s, {np.mean(np.array(result.delays_s) <= SETTLE_S):.0%}"


def shipped_fold(folds, fold, shifts):
    model, table, rehearsal = folds.train(fold, Recipe())
    rng, blocks, drives = np.random.default_rng(fold), folds.blocks(fold), folds.left_out(fold, "driving")
    people = [blocks_of(each) for each in folds.left_out(fold, "wisdm")]
    gaits = [
        [block for block in own if make.activity_of(block.label) in ("walking", "jogging", "sitting")] for own in people
    ]
    results = {
        "blocks": scored(blocks, table),
        "float": scored_unquantised(blocks, model, table),
        "other wrist": scored([replace(b, accel_mg=b.accel_mg * np.int16([-1, 1, 1])) for b in blocks], table),
        "E4": scored([through(EMPATICA_E4, block) for block in blocks], table),
        "joined": scored([joined(own, rng) for own in people], table),
        "gaits": scored([joined(own, rng) for own in gaits for _ in range(3)], table),
        "sleep": scored(folds.left_out(fold, "sleep"), table),
        "sleep, other": scored([through(WISDM_WATCH, each) for each in folds.left_out(fold, "sleep")], table),
        "driving": scored(drives, table),
        "driving, other": scored([through(WISDM_WATCH, each) for each in drives], table),
        "table": scored([labelled(make.put_down(rng, 600, "off-wrist")) for _ in range(20)], table),
        "shifts": scored([replace(r, contexts=[Span("work", 0, r.duration_s)]) for r in shifts[fold::FOLDS]], table),
    }
    # One person adds a context that the shipped ones have never met: their tooth-brushing, with its axes exchanged.
    brushing = next(block for block in people[0] if block.label.endswith("brushing teeth"))
    motion = brushing.accel_mg[:, [1, 0, 2]] * np.int16([1, -1, -1])
    own = [make.Stretch(((0, "own"),), part) for part in np.array_split(motion, [2 * len(motion) // 3])]
    extended = extend(ContextModel.from_table(table), rehearsal, own[:1])
    extended_table = extended.to_table(rehearsal.features[:, extended.features])
    return results | {"own": scored([labelled(own[1])], extended_table), "extended": scored(blocks, extended_table)}


def shipped(folds, shifts):
    results = [shipped_fold(folds, fold, shifts) for fold in range(FOLDS)]
    return results, [
        ("Still against moving (A-E)", "blocks", still_against_moving),
        ("Seven groups", "blocks", lambda result: f"{result.accuracy:.2%}"),
        ("  before quantising", "float", lambda result: f"{result.accuracy:.2%}"),
        ("  unknown", "blocks", shown("unknown")),
        ("  on the other wrist", "other wrist", right),
        ("  through the driving set's sensor", "E4", right),
        ("  blocks joined end to end", "joined", right),
        ("  after adding a context", "extended", right),
        ("The added context", "own", right),
        ("asleep", "sleep", right),
        ("  through WISDM's sensor", "sleep, other", right),
        ("  when still or at a desk", "blocks", shown("asleep", *SITTING_AND_TYPING)),
        ("driving", "driving", right),
        ("  through WISDM's sensor", "driving, other", right),
        ("  when still or at a desk", "blocks", shown("driving", *SITTING_AND_TYPING)),
        ("  when still or at a desk, joined", "joined", shown("driving", *SITTING_AND_TYPING)),
        ("  in nurses' shifts", "shifts", shown("driving")),
        ("off-wrist, simulated", "table", right),
        ("Any change: median, within 20 s", "joined", delay),
        ("  among sitting, walking, running", "gaits", delay),
    ]


def variant(folds, name, recipe):
    results = [{"blocks": scored(folds.blocks(fold), folds.train(fold, recipe)[1])} for fold in range(FOLDS)]
    return results, [
        (f"Seven groups, {name}", "blocks", right),
        ("  still against moving", "blocks", still_against_moving),
    ]


def activities_fold(folds, fold):
    """Personal data is the first two minutes or so of each block. The rest is scored, from a cold start."""
    model, table, rehearsal = folds.train(fold, Recipe(activities=True))
    personal = general = Score()
    for recording in folds.left_out(fold, "wisdm"):
        cuts = [(block, 2 * len(block.accel_mg) // 3) for block in blocks_of(recording)]
        firsts = [make.Stretch(((0, make.activity_of(block.label)),), block.accel_mg[:cut]) for block, cut in cuts]
        own = extend(model, rehearsal, firsts)
        rests = [labelled(make.excerpt(block, cut, cut)) for block, cut in cuts]
        personal += scored(rests, own.to_table(rehearsal.features[:, own.features]))
        general += scored(rests, table)
    return {"blocks": scored(folds.blocks(fold), table), "personal": personal, "general": general}


def activities(folds):
    return [activities_fold(folds, fold) for fold in range(FOLDS)], [
        ("18 activities", "blocks", right),
        ("  the last third of each block", "general", right),
        ("  that, with personal data", "personal", right),
    ]


def main(data: Path, only: Annotated[list[str], typer.Option(help=", ".join(PARTS))] = PARTS):
    folds = Folds(load_public(data, ["wisdm", "sleep", "driving"]), "spectral" in only)
    parts = {
        "shipped": lambda: shipped(folds, load_public(data, ["shifts"])),
        "one-layer": lambda: variant(folds, "one layer (CL)", Recipe(hidden=())),
        "spectral": lambda: variant(folds, "with spectral features", Recipe(spectral=True)),
        "activities": lambda: activities(folds),
    }
    for part in only:
        results, measures = parts[part]()
        rows = [
            [name, measure(sum((fold[key] for fold in results), Score())), measure(results[SEALED][key])]
            for name, key, measure in measures
        ]
        Table(["", "Everyone", "Sealed fold"], rows).print()


if __name__ == "__main__":
    typer.run(main)
