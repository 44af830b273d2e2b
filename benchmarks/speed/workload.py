"""What a case is given."""

import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed.harness import HOUR_S, best, run_once
from companion.recordings.public_sets import load_public
from companion.recordings.recording import Recording, Span
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer
from shared_spec.frame import ONE_G_MG, RATE_HZ

COMPANION = Path(sys.executable).with_name("companion")
READING = "polars, only reading"

_SCENARIOS = ("desk", "walking", "couch", "driving", "standing", "running")
_PIECE_SAMPLES = 720 * RATE_HZ


@cache
def _lesson():
    """A look every 10 s for a quarter of an hour, as when recording for training."""
    wearer = Wearer(0)
    return [wearer.perform(_SCENARIOS[number % 6], 60, 10) for number in range(15)]


@cache
def _everyday(data):
    """Pieces of the nurses' shifts, shuffled so that a tenth is like the whole; or a simulated wearer's."""
    if not data:
        wearer = Wearer(1)
        return [wearer.perform(scenario, 720, 700) for scenario in _SCENARIOS]
    motion = np.concatenate([each.accel_mg for each in load_public(data, ["shifts"])])
    pieces = motion[: len(motion) // _PIECE_SAMPLES * _PIECE_SAMPLES].reshape(-1, _PIECE_SAMPLES, 3)
    spans = [Span("active", 0, _PIECE_SAMPLES / RATE_HZ)]
    return [Recording("", piece, scenarios=spans) for piece in np.random.default_rng(0).permutation(pieces)]


@dataclass
class Workload:
    """So many seconds of a wearer, in each form that a case may want. Files go in `folder`."""

    seconds: int
    folder: Path
    data: Path | None = None

    @cached_property
    def recording(self):
        pieces, looks, spans, at_s = [], [], [], 0.0
        for piece in chain(_lesson(), cycle(_everyday(self.data))):
            if at_s >= self.seconds:
                break
            looks += [
                replace(each, in_view_s=each.in_view_s + at_s, until_s=each.until_s + at_s) for each in piece.looks
            ]
            spans.append(Span(piece.scenarios[0].name, at_s, min(at_s + piece.duration_s, self.seconds)))
            pieces.append(piece.accel_mg)
            at_s += piece.duration_s
        looks = [look for look in looks if look.until_s < self.seconds]
        accel_mg = np.concatenate(pieces)[: self.seconds * RATE_HZ]
        return Recording("speed", accel_mg, looks=looks, scenarios=spans, contexts=list(spans), person="ana")

    @cached_property
    def labelled_csv(self):
        """As `companion record` writes it."""
        write_recording(self.recording, self.folder / "labelled.csv")
        return self.folder / "labelled.csv"

    @cached_property
    def plain_csv(self):
        """t,x,y,z in seconds and g."""
        axes = dict(zip("xyz", self.recording.accel_mg.T / ONE_G_MG, strict=True))
        pl.DataFrame({"t": self.recording.times_s().round(2), **axes}).write_csv(self.folder / "plain.csv")
        return self.folder / "plain.csv"

    @cached_property
    def reading(self):
        """The least that any command on this much motion could take."""
        return self.script(f"import polars; polars.read_csv({self.plain_csv.name!r})")

    def companion(self, *arguments):
        """Runs more than once if it is quick, so give --force to a command that writes."""
        return self.process(COMPANION, *arguments)

    def script(self, source):
        """A baseline for a command: a fresh Python process that runs this."""
        return self.process(sys.executable, "-c", source)

    def process(self, *command):
        return best(lambda: run_once(command, self.folder), warm=self.seconds > HOUR_S)
