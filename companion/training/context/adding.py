"""The shipped model with the wearer's own contexts, judged against the one that it would replace."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from companion.errors import CompanionError
from companion.evaluation.context.scoring import SETTLE_S, total
from companion.models import Verdict
from companion.parts.context.follow import follow
from companion.parts.context.names import labelled_spans
from companion.parts.context.table import ContextModel
from companion.recordings.recording import Recording, Span
from companion.training.context import examples as make
from companion.training.context.examples import Examples, Stretch
from shared_spec.frame import RATE_HZ

LEAST_S = 30

_LEFT_OUT_ONE_IN = 4
_JUDGED_AFTER_S = SETTLE_S / 4  # what is left out starts cold, not after another activity
_NOTABLE_LOSS = 0.1
_NOTABLE_DIFFERENCE = 0.01


def judge(
    own: Sequence[Stretch], fit: Callable[[Sequence[Stretch]], bytes], old_table: bytes
) -> tuple[Verdict, dict[str, float]]:
    """On the last quarter of each context's motion, by a model that is fitted to the rest."""
    training, left_out = _leave_out(own)
    tables = old_table, fit(training)
    old, new = (
        total(left_out, [follow(each, table) for each in left_out], _JUDGED_AFTER_S).accuracy for table in tables
    )
    old_names, names = (ContextModel.from_table(table).names for table in tables)
    comparison = f"On motion left out of training, the new model is right {new:.0%} of the time; the old one {old:.0%}."
    if lost := [name for name in old_names if name not in names]:
        comparison += f" It lacks {', '.join(lost)}, of which there is no recording."
    verdict = Verdict.of_gains(comparison, new - old, -len(lost), margin=_NOTABLE_DIFFERENCE)
    return verdict, {"old": round(old, 4), "new": round(new, 4)}


def own_stretches(recordings: Sequence[Recording], known: Sequence[str]) -> list[Stretch]:
    """Labels that differ only in case are one context."""
    spellings = {name.casefold(): name for name in known}
    own, seconds = [], Counter[str]()
    for recording in recordings:
        spans = labelled_spans(recording)
        spans = [replace(span, name=spellings.setdefault(span.name.casefold(), span.name)) for span in spans]
        own += make.stretches(replace(recording, gyro=None, contexts=spans, scenarios=[]))
        seconds.update(dict.fromkeys((span.name for span in spans), 0))
    if not seconds:
        raise CompanionError("No recording has a context label. Make one with `companion record --context NAME`.")
    for stretch in own:
        seconds[stretch.label] += len(stretch.accel_mg) // RATE_HZ
    if short := [f"{name} has {found} s" for name, found in seconds.items() if found < LEAST_S]:
        raise CompanionError(
            f"Each context needs {LEAST_S} s of motion, in stretches of over 5 s, and {', '.join(short)}. "
            "Record more with `companion record --context NAME`; three minutes is a good start."
        )
    return own


def _leave_out(own: Sequence[Stretch]) -> tuple[list[Stretch], list[Recording]]:
    """Each context's stretches are joined, in order, before the last quarter is cut off."""
    training, left_out = [], []
    for label in dict.fromkeys(stretch.label for stretch in own):
        motion = np.concatenate([stretch.accel_mg for stretch in own if stretch.label == label])
        cut = len(motion) - len(motion) // _LEFT_OUT_ONE_IN
        training.append(Stretch(((0, label),), motion[:cut]))
        left_out.append(Recording(label, motion[cut:], contexts=[Span(label, 0, (len(motion) - cut) / RATE_HZ)]))
    return training, left_out


def warn_of_overlaps(base: ContextModel, model: ContextModel, taught: set[str], rehearsal: Examples) -> None:
    before, after = (
        np.array(each.names)[each.activations(rehearsal.features[:, each.features])[-1].argmax(1)]
        for each in (base, model)
    )
    for taker, name in product(sorted(taught), base.names):
        if taker != name and (share := np.mean(after[before == name] == taker)) > _NOTABLE_LOSS:
            warnings.warn(
                f"{taker} moves much like {name}, and takes {share:.0%} of other people's {name}. "
                f"Record your own {name} too, so that the model can learn the difference.",
                stacklevel=2,
            )
