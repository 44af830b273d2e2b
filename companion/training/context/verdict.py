"""Judges everything that a new context model changes, by the replay that the watch itself runs."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.evaluation.context.scoring import SETTLE_S, Score, score
from companion.evaluation.worn import Worn
from companion.models import Model, Verdict, load_model
from companion.parts.context.features import Features, window_features
from companion.parts.context.names import ACTIVE, UNKNOWN
from companion.parts.context.table import SensorScale, names_in
from companion.recordings.recording import Recording
from companion.training.context.adding import stretches_of
from companion.training.context.examples import ORDINARY, context_of
from companion.training.context.folds import Fold
from companion.training.context.rehearsal import Rehearsal
from companion.training.context.sensors import names_shown
from shared_spec.model_file import CONTEXT

_LEAST_GAIN = 0.01
_NOTABLE = 0.1  # a share of a context's time
_LEAST_SHOWN = 0.3
_MOST_MISTAKEN = 0.35  # for another taught context
_MOST_TAKEN = 0.5
_MOST_OF_A_DAY = 0.15
_MOST_LISTED = 8
_LEAST_SPAN_S = SETTLE_S / 2
# Each of these is one motion. What resembles one, and is called by it throughout, is that motion, and not a kind of it.
_PLAIN_CONTEXTS = ("walking", "running", "still")
_THROUGHOUT = 0.8


def replayed(recordings: Iterable[Recording], table: bytes) -> Score:
    """A span too short to settle in is scored in its second half."""
    model = Model({CONTEXT: table}).over(load_model())
    return sum((score(each, Worn(each, model).timeline, short_spans=True) for each in recordings), Score())


@dataclass
class Findings:
    """Sentences about a new model. Any fault makes it worse."""

    facts: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)
    gain: float = 0.0

    def verdict(self) -> Verdict:
        sentences = self.facts[:_MOST_LISTED] + [f"Fault: {fault}" for fault in self.faults[:_MOST_LISTED]]
        return Verdict(" ".join(sentences), self.gain > _LEAST_GAIN and not self.faults, bool(self.faults))

    def on_left_out(self, folds: Sequence[tuple[Fold, bytes]], old_table: bytes | None = None) -> None:
        """The taught contexts, each fold by the table that was trained without it."""
        new = sum((replayed(fold.left_out, table) for fold, table in folds), Score())
        unit = "people" if folds[0][0].by_person else "motion"
        sentence = f"On {unit} left out of training, the new model is right {new.accuracy:.0%} of the time"
        recalls = dict(sorted(((name, new.of(name).accuracy) for name in new.labels), key=lambda each: each[1]))
        self.notes |= {"accuracy": round(new.accuracy, 4), "recall": _rounded(recalls)}
        if old_table:
            old = sum((replayed(fold.left_out, old_table) for fold, _ in folds), Score())
            self.notes |= {"old": round(old.accuracy, 4), "new": round(new.accuracy, 4)}
            self.gain = new.accuracy - old.accuracy
            sentence += f"; the old one {old.accuracy:.0%}"
            if self.gain < -_NOTABLE:
                self.faults.append("it is right less often than the old one.")
        self.facts.append(f"{sentence}.")
        if len(recalls) > 1:
            self.facts.append(f"{'By context' if len(recalls) <= _MOST_LISTED else 'Weakest'}: {_listed(recalls)}.")
        self.faults += _learning_faults(new)

    def on_own_motion(
        self, recordings: Sequence[Recording], rehearsal: Rehearsal, old_table: bytes, table: bytes
    ) -> None:
        """What the old model called the taught motion. Both models may have been trained on it."""
        self.faults += _brevity_faults(recordings, names_in(old_table))
        old, new = replayed(recordings, old_table), replayed(recordings, table)
        for name in old.labels:
            before, after = old.of(name), new.of(name)
            if after.accuracy < before.accuracy - _NOTABLE:
                self.faults.append(f"your {name} falls from {before.accuracy:.0%} to {after.accuracy:.0%}.")
            for host in _PLAIN_CONTEXTS:
                if host in old.labels or host not in names_in(table) or before.share_shown(host) < _THROUGHOUT:
                    continue
                own = [window_features(each.accel_mg) for each in stretches_of(recordings) if each.label == name]
                if rehearsal.resembles(host, np.vstack(own)):
                    self.faults.append(f"your {name} shows as {host} now, and would replace it. {_advice(host)}")

    def on_other_people(
        self,
        rehearsal: Rehearsal,
        renamed: Mapping[str, str],
        old_table: bytes,
        table: bytes,
        taught: Collection[str],
    ) -> None:
        """What becomes of the time that the old model named rightly, and how much of a day each taught name takes."""
        (labels, before), (_, after) = rehearsal.replay(old_table), rehearsal.replay(table)
        contexts = np.array([renamed.get(name, name) for name in map(context_of, labels.tolist())])
        kept = {}
        for name in set(names_in(table)) & set(contexts[before == contexts].tolist()) - {ACTIVE}:
            right = (contexts == name) & (before == name)
            # Stairs are walking too, but a model that keeps only them has lost walking.
            itself = right & (np.char.find(labels, "\t") < 0)
            kept[name] = self._on_context(name, after[right], taught, after[itself])
        self._on_kept(kept)
        days = labels == ORDINARY
        shares = {name: float(np.mean(after[days] == name)) for name in taught if name != ACTIVE}
        if shares:
            shares = dict(sorted(shares.items(), key=lambda each: -each[1]))
            self.notes["ordinary_days"] = _rounded(shares)
            self.facts.append(f"In other people's working days it shows {_listed(shares, 1)} of the time.")
        for name, share in shares.items():
            if share - np.mean(before[days] == name) > _MOST_OF_A_DAY:
                self.faults.append(f"{name} shows for {share:.0%} of an ordinary day. {_advice(ACTIVE)}")

    def on_unrecorded(
        self,
        recalled: Mapping[str, Features],
        scales: Sequence[SensorScale],
        old_table: bytes,
        table: bytes,
        taught: Collection[str],
    ) -> None:
        """A context of the user's with no recording is judged on windows that the old network takes for it."""
        for name, rows in recalled.items():
            before, after = (names_shown(each, rows[1::2], scales) for each in (old_table, table))
            if name not in taught and name in before:
                share = self._on_context(name, after[before == name], taught)
                self.facts.append(f"With no recording of {name}, it is estimated to keep {share:.0%}.")

    def on_lost(self, old_table: bytes, table: bytes, removed: Collection[str]) -> None:
        if lost := [name for name in names_in(old_table) if name not in (*names_in(table), *removed)]:
            self.faults.append(f"it lacks {', '.join(lost[:_MOST_LISTED])}, of which there is no recording.")

    def _on_context(
        self, name: str, shown: NDArray[np.str_], taught: Collection[str], itself: NDArray[np.str_] | None = None
    ) -> float:
        """Returns the share that it keeps of what no taught context takes."""
        takers = [other for other in taught if other != name]
        taken = np.isin(shown, takers)
        for taker, count in Counter(shown[taken].tolist()).items():
            if (share := count / len(shown)) > _NOTABLE:
                self.notes.setdefault("takes", {}).setdefault(taker, {})[name] = round(share, 3)
                self.facts.append(f"{taker} takes over {share:.0%} of {name}.")
        kept = float(np.mean(shown[~taken] == name)) if not taken.all() else 1.0
        lost = max(np.isin(each, takers).mean() for each in (shown, itself) if each is not None and len(each))
        if lost > _MOST_TAKEN:
            self.faults.append(f"{name} loses {lost:.0%} of its time to what was taught. {_advice(name)}")
        elif kept < 1 - 2.5 * _NOTABLE:
            self.faults.append(f"{name} keeps only {kept:.0%} of its time. {_advice(name)}")
        return kept

    def _on_kept(self, kept: Mapping[str, float]) -> None:
        if kept:
            self.notes["kept"] = least = round(min(kept.values()), 4)
            self.facts.append(f"On other people, each old context otherwise keeps at least {least:.0%} of its time.")


def _learning_faults(result: Score) -> Iterator[str]:
    for name in result.labels:
        own = result.of(name)
        rival = max(
            (other for other in result.labels if other not in (name, ACTIVE)), key=own.share_shown, default=UNKNOWN
        )
        if rival != UNKNOWN and own.share_shown(rival) > _MOST_MISTAKEN:
            share = own.share_shown(rival)
            yield f"{name} is taken for {rival} {share:.0%} of the time. Give them one name, or record more."
        elif own.accuracy < _LEAST_SHOWN:
            yield (
                f"{name} shows for only {own.accuracy:.0%} of its time. "
                f"Record more of it; a context has to last {SETTLE_S:g} s or so to show."
            )


def _brevity_faults(recordings: Sequence[Recording], known: Collection[str]) -> Iterator[str]:
    """A clip that starts cold shows its name at once. In the middle of a day, the same few seconds would not."""
    longest_s: dict[str, float] = {}
    for span in (span for each in recordings for span in each.contexts if span.name not in known):
        longest_s[span.name] = max(longest_s.get(span.name, 0), span.to_s - span.from_s)
    for name, seconds in longest_s.items():
        if seconds < _LEAST_SPAN_S:
            yield (
                f"{name} never lasts over {seconds:.0f} s, and a context has to last {SETTLE_S:g} s or so to show. "
                "Record longer stretches of it."
            )


def _advice(name: str) -> str:
    return f"Record your own {name} too, so that the model can learn the difference."


def _listed(shares: Mapping[str, float], decimals: int = 0) -> str:
    return ", ".join(f"{name} {share:.{decimals}%}" for name, share in list(shares.items())[:_MOST_LISTED])


def _rounded(shares: Mapping[str, float]) -> dict[str, float]:
    """Only the first few, since notes share the model file's size limit."""
    return {name: round(share, 4) for name, share in list(shares.items())[: 3 * _MOST_LISTED]}
