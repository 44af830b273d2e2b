"""Watching a watch decide, and marking where it went wrong."""

import random
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, cycle
from pathlib import Path

from companion.errors import CompanionError
from companion.link import RemoteWatch
from companion.link.stream import Batch, Event, Item, Judgement
from companion.live.following import Follower, Line
from companion.live.marking import Marks
from companion.recordings.labels import MISSED_LOOK, WRONG_WAKE
from companion.recordings.recording import Recording
from companion.recordings.writer import destination
from companion.virtual.watch import VirtualWatch
from companion.virtual.wearer import Wearer
from companion.wording import counted

_MARKS = {"m": MISSED_LOOK, "w": WRONG_WAKE}
_FINISH = "q"
_READ_S = 0.05
_SILENCE_S = 10.0
_SCENARIOS = ("at a desk", "standing", "on the couch", "walking", "in bed")
_SCENE_S, _LOOK_EVERY_S = 16, 8
_QUEUED_AHEAD_S = 3


class Session:
    """However `run` ends, what was marked is in `recording` and on disk at `path`."""

    def __init__(self, out: Path, person: str, report: Callable[[Line], object]) -> None:
        """`out` is a .csv file or a folder. A name that is taken gets a number."""
        self.path = destination(out, person, force=True)
        self.recording: Recording | None = None
        self._person, self._report = person, report

    def run(
        self,
        watch: RemoteWatch,
        typed: Callable[[], str],
        show: Callable[[Follower, bool], object] | None = None,
        seconds: float | None = None,
        seed: int | None = None,
    ) -> None:
        """Until `q` is typed, or for so many of the watch's seconds. `seed` chooses a virtual watch's wearer."""
        if not watch.status()["calibrated"]:
            raise CompanionError(
                "The watch does not know which way its sensor points. Run `companion calibrate` first."
            )
        settings = watch.settings()
        facts = {name: settings[name] for name in ("sensitivity", "timeout_s", "quiet_hours")}
        shipped = not watch.model_state()["parts"]["glance"]["uploaded"]
        self._report({"at_s": 0.0, "event": "start", "board": watch.info.board, "shipped_model": shipped} | facts)
        person, dataset, keep_moving = self._person, "", None
        if isinstance(watch.virtual, VirtualWatch):
            wearer = Wearer(random.randrange(1 << 16) if seed is None else seed, settings["wrist"])
            person, dataset, keep_moving = person or wearer.name, "simulated", _wear(watch.virtual, wearer)
        witness = watch.witness()
        with ExitStack() as stack:
            stream = stack.enter_context(watch.stream(events=True, judgements=True))
            arrivals = _arrivals(lambda: stream.read(_READ_S), keep_moving)
            opening: list[Item] = []
            while not (batches := [item for item in opening if isinstance(item, Batch)]):
                opening += next(arrivals)
            follower = Follower(batches[0].first_sample)
            marks = Marks(self.path, follower.first_sample, person, settings["wrist"], dataset, stack, witness)
            try:
                for items in chain([opening], arrivals):
                    for item in items:
                        self._pass_on(_lines(item, follower, marks), marks)
                    keys = typed().lower()
                    for key in filter(_MARKS.__contains__, keys):
                        marks.mark(_MARKS[key])
                    if _FINISH in keys or (seconds and follower.now_s >= seconds):
                        break
                    if show:
                        show(follower, marks.waiting)
            finally:
                last = list(marks.settle())  # before anything is printed, since the output may be what failed
                if marks.writer:
                    self.path, self.recording = marks.writer.path, marks.writer.recording
                self._pass_on(last, marks)

    def summary(self) -> str:
        """What was saved and what to do with it; empty if nothing was."""
        if not self.recording:
            return ""
        kinds = Counter(span.name for span in self.recording.scenarios)
        counts = " and ".join(counted(count, kind) for kind, count in kinds.items())
        return f"Saved {self.path}: {counts}. `companion train glance {shlex.quote(str(self.path))}` learns from it."

    def _pass_on(self, lines: Iterable[Line], marks: Marks) -> None:
        for line in lines:
            marks.see(line)
            self._report(line)


def _lines(item: Item, follower: Follower, marks: Marks) -> Iterator[Line]:
    if isinstance(item, Batch):
        return marks.add(item)
    return follower.hear(item) if isinstance(item, Event) else follower.follow(item)


def _arrivals(read: Callable[[], list[Item]], keep_moving: Iterator[None] | None) -> Iterator[list[Item]]:
    judged_s = sampled_s = time.monotonic()
    while True:
        if keep_moving:
            next(keep_moving)
        items, now_s = read(), time.monotonic()
        sampled_s = now_s if any(isinstance(item, Batch) for item in items) else sampled_s
        judged_s = now_s if any(isinstance(item, Judgement) for item in items) else judged_s
        if now_s > judged_s + _SILENCE_S:
            if sampled_s > judged_s + _SILENCE_S / 2:
                raise CompanionError("The watch sends motion but not its decisions. Run `companion install`.")
            raise CompanionError("The watch answers but sends no motion. Run `companion doctor`.")
        yield items


def _wear(watch: VirtualWatch, wearer: Wearer) -> Iterator[None]:
    """Each step keeps a little motion queued, which plays in real time."""
    for scenario in cycle(_SCENARIOS):
        scene = wearer.perform(scenario, _SCENE_S, _LOOK_EVERY_S).accel_mg
        end_s = watch.play(scene, wait=False, hurry=False) + _SCENE_S
        while watch.time_s < end_s - _QUEUED_AHEAD_S:
            yield
