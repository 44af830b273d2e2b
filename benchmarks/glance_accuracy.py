"""What `companion evaluate glance DATA --folds 4 --from-scratch` lacks: degraded real looks, and simulated ones.

    python -m benchmarks.glance_accuracy DATA

Trains a model for each of that command's folds, and keeps them. No look is scored by one that saw its person.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from scipy.spatial import geometric_slerp

from benchmarks.glance_folds import FOLDS, fold_rehearsal
from companion.evaluation.glance import MEASURES
from companion.evaluation.scoring import score, summarise
from companion.evaluation.tables import Table
from companion.parts.glance.detect import detect
from companion.people import person_of
from companion.recordings.public_sets import load_public
from companion.training.glance.looks import LEAD_SAMPLES, Backgrounds, recorded_clips
from companion.training.glance.rehearsal import load_rehearsal
from companion.training.glance_folds import assign_folds
from companion.wearer.arm import LYING
from companion.wearer.sensor import EMPATICA_E4
from shared_spec.frame import RATE_HZ

SIMULATED_A_POSTURE_AND_FOLD = 250


def plain_turn(clip, rng):
    """The clip's look by a simulator that training does not use: gravity alone, the shortest way round, in a cosine."""
    style, start = clip.style, clip.accel_mg[LEAD_SAMPLES - 6 : LEAD_SAMPLES].mean(axis=0)
    tilt, pitch = np.radians([style.tilt_deg, style.pitch_deg])
    poses = [start / np.linalg.norm(start), [np.sin(pitch), np.cos(pitch) * np.sin(tilt), np.cos(pitch) * np.cos(tilt)]]
    progress = (1 - np.cos(np.pi * np.minimum(np.arange(4 * RATE_HZ) / RATE_HZ / style.raise_s, 1))) / 2
    look = 1000 * geometric_slerp(*poses, progress) + rng.normal(0, style.tremor_mg, (len(progress), 3))
    turn_deg = np.degrees(np.arccos(np.dot(*poses)))
    in_view_s = (LEAD_SAMPLES + np.argmax((1 - progress) * turn_deg < min(35, turn_deg / 2))) / RATE_HZ
    accel_mg = np.vstack([clip.accel_mg[:LEAD_SAMPLES], look]).astype(np.int16)
    return replace(clip, accel_mg=accel_mg, look=replace(clip.look, in_view_s=in_view_s, until_s=in_view_s + 2))


def show_looks(title, groups, headers=("Looks caught", "Median delay", "Dark within 0.5 s of a look")):
    summaries = {name: summarise(scores) for name, scores in groups.items()}
    rows = [
        [name, str(each.looks), *(MEASURES[header](each) for header in headers), str(each.cut_short)]
        for name, each in summaries.items()
    ]
    Table([title, "Looks", *headers, "Cut short"], rows).print()


def main(data: Path, folds_used: int = FOLDS):
    recordings = load_public(data)
    folds = assign_folds(recordings, FOLDS)
    tables = [load_rehearsal(fold_rehearsal(recordings, fold)).model.to_table() for fold in range(folds_used)]
    rng = np.random.default_rng(2027)
    real, simulated, plain = {}, [], {}
    for fold, table in enumerate(tables):
        left_out = [recording for recording in recordings if folds[person_of(recording)] == fold]
        backgrounds = Backgrounds(left_out)
        clips = [clip for clip in recorded_clips(left_out) if clip.look.scored]
        changed = {
            "as recorded": [recording for recording in left_out if recording.looks],
            "at 32 Hz, 1/64 g, 2 g": [replace(r, accel_mg=EMPATICA_E4.read(r.accel_mg)) for r in left_out if r.looks],
            "after 80 s of other motion": [backgrounds.lead_into(c, rng).as_recording() for c in clips * 10],
        }
        for name, group in changed.items():
            real.setdefault(name, []).extend(score(each, detect(each, table).wakes) for each in group)
        for posture in backgrounds.postures:
            for clip in backgrounds.simulate(posture, SIMULATED_A_POSTURE_AND_FOLD, rng):
                simulated.append((clip.style, score(clip.as_recording(), detect(clip.as_recording(), table).wakes)))
                turn = plain_turn(clip, np.random.default_rng(len(simulated))).as_recording()
                plain.setdefault(posture, []).append(score(turn, detect(turn, table).wakes))
    show_looks("Real looks", real)

    def grouped(name_of):
        names = sorted({name_of(style) for style, _ in simulated})
        return {name: [each for style, each in simulated if name_of(style) == name] for name in names}

    show_looks("Simulated, by posture", grouped(lambda style: style.posture))
    show_looks("By another simulator", plain, ("Looks caught", "Median delay"))
    tilts = grouped(lambda s: f"{'lying' if s.posture in LYING else 'upright'} {max(s.tilt_deg, 0) // 20 * 20:3.0f}+")
    show_looks("By tilt, degrees", tilts)
    show_looks("By raise, seconds", grouped(lambda style: f"{style.raise_s // 0.3 * 0.3:.1f}+"))


if __name__ == "__main__":
    typer.run(main)
