"""Everything that the watch would decide about a recording."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from companion.evaluation.energy import OURS, Usage, peer_usages
from companion.evaluation.worn import Worn
from companion.models import Model
from companion.parts.gesture.detect import BUILT_IN, find_gestures
from companion.parts.glance.reasons import BY_GESTURE, DARK, FLICK, explain
from companion.parts.steps import count_steps
from companion.recordings.labels import without_label_files
from companion.recordings.options import ReadOptions
from companion.recordings.read import iter_recordings
from companion.recordings.recording import Recording
from companion.recordings.wall_time import to_text
from companion.wording import counted
from shared_spec.model_file import GESTURE

MOST_LISTED = 30  # of each way to stay dark, in a recording


@dataclass(frozen=True)
class Waking:
    """The watch's settings of these names."""

    quiet_hours: str = "off"
    wake_gesture: str = "off"

    def lights_s(self, recording: Recording) -> list[float]:
        names = [name for name in BUILT_IN if self.wake_gesture in (name, "either")]
        return [each.at_s for each in find_gestures(recording, None, names)] if names else []


def replay(recording: Recording, model: Model, sensitivity: int = 50, timeout_s: float = 5.0) -> dict[str, Any]:
    """One line of `companion replay --json`, but for the file's name and the energy."""
    return replay_and_count(recording, model, sensitivity, timeout_s)[0]


def replay_and_count(
    recording: Recording,
    model: Model,
    sensitivity: int = 50,
    timeout_s: float = 5.0,
    most: int | None = MOST_LISTED,
    built_in: bool | None = None,
    waking: Waking | None = None,
) -> tuple[dict[str, Any], Usage]:
    """As `replay`, with what those decisions used. With `most` None, every movement that stayed dark is listed.

    Unless `built_in` says otherwise, the built-in gestures are looked for only if the model has none of its own.
    """
    taught = model.tables.get(GESTURE)
    listened_for = BUILT_IN if (not taught if built_in is None else built_in) else ()
    waking = waking or Waking()
    with ThreadPoolExecutor() as pool:  # the kernels release the interpreter's lock
        gestures = pool.submit(find_gestures, recording, taught, listened_for)
        worn = Worn(recording, model)
        steps = pool.submit(count_steps, recording, worn.contexts)
        lights_s = waking.lights_s(recording)
        detection = worn.detect(sensitivity, timeout_s, True, waking.quiet_hours, lights_s)
    whys = detection.attempts.wakes(detection.wakes[:, 0])
    for at_s in lights_s:  # the first light that outlasts it is its own, unless the screen was lit already
        number = np.searchsorted(detection.wakes[:, 1], at_s)
        if number < len(whys) and whys[number].at_s >= round(at_s, 3) and whys[number].reason == FLICK:
            whys[number] = replace(whys[number], reason=BY_GESTURE)
    wakes = zip(detection.wakes.round(3).tolist(), whys, strict=True)
    result: dict[str, Any] = {
        "duration_s": round(float(recording.duration_s), 3),
        "wakes": [{"on_s": on_s, "off_s": off_s} | why.as_json() for (on_s, off_s), why in wakes],
        "contexts": worn.contexts,
        "steps": steps.result().total,
        "gestures": [{"at_s": round(each.at_s, 3), "name": each.name} for each in gestures.result()],
        "lit_s": round(float(np.diff(detection.wakes).sum()), 3),
        "cpu_wakes": detection.cpu_wakes,
    }
    looks_s = [look.in_view_s for look in recording.looks]
    for outcome, (key, count_key) in DARK.items():
        listed, count = detection.attempts.dark(outcome, most, looks_s)
        result |= {key: [{"at_s": each.at_s} | each.as_json() for each in listed], count_key: count}
    _add_times(recording, result)
    return result, worn.usage(detection, bool(built_in) or waking.wake_gesture != "off")


def _add_times(recording: Recording, result: dict[str, Any]) -> None:
    """The wall clock at the start and at each event, where the recording knows it."""
    if recording.start:
        result["start"] = to_text(recording.start)
    for event in _events(result):
        if moment := recording.time_at(_at_s(event)):
            event["time"] = to_text(moment)


def _count_from_the_files_start(recording: Recording, result: dict[str, Any]) -> None:
    """A public drive or night is only a stretch of its file."""
    result["from_s"] = round(recording.cut_from_s, 3)
    for event in _events(result):
        event |= {key: round(event[key] + recording.cut_from_s, 3) for key in event.keys() & {"at_s", "on_s", "off_s"}}


def _events(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key in ("wakes", "contexts", "gestures", *(key for key, _ in DARK.values())):
        yield from result[key]


def _at_s(event: dict[str, Any]) -> float:
    return float(event["on_s" if "on_s" in event else "at_s"])


def replay_files(
    paths: list[Path],
    options: ReadOptions,
    model: Model,
    sensitivity: int,
    timeout_s: float,
    built_in: bool | None,
    waking: Waking,
) -> Iterator[tuple[Recording, dict[str, Any], dict[str, Usage]]]:
    """Each recording, its line of `replay --json`, but for the energy, and what the watch and each peer would use."""
    for path in without_label_files(paths):
        for recording in iter_recordings(path, options):
            whose = {"file": recording.file if path.is_dir() else str(path), "person": recording.person}
            with ThreadPoolExecutor() as pool:
                peers = pool.submit(peer_usages, recording, timeout_s)
                result, ours = replay_and_count(
                    recording, model, sensitivity, timeout_s, built_in=built_in, waking=waking
                )
            if recording.cut_from_s:
                _count_from_the_files_start(recording, result)
            yield recording, whose | result, {OURS: ours} | peers.result()


def describe(result: dict[str, Any]) -> list[str]:
    """A summary, then a line for each event in order of time."""
    wakes, duration_s = result["wakes"], result["duration_s"]
    count = counted(len(wakes), "wake")
    summary = f"{clock(duration_s)} long, {count}, lit for {result['lit_s']:.1f} s ({result['lit_s'] / duration_s:.1%})"
    steps, gestures = result["steps"], len(result["gestures"])
    summary += f", {counted(steps, 'step')}" + f", {counted(gestures, 'gesture')}" * bool(gestures)
    summary += f", from {result['start'][:10]} {_time_of_day(result['start'])}" if "start" in result else ""
    events = [(wake, f"lit for {wake['off_s'] - wake['on_s']:.1f} s: {explain(wake)}") for wake in wakes]
    unlisted = []
    for outcome, (key, count_key) in DARK.items():
        events += [(each, f"{outcome}: {explain(each)}") for each in result[key]]
        if more := result[count_key] - len(result[key]):
            unlisted.append(f"{more} {key.replace('_', ' ') if more > 1 else outcome}")
    events += [(context, f"now {context['name']}") for context in result["contexts"]]
    events += [(gesture, f"gesture: {gesture['name']}") for gesture in result["gestures"]]
    lines = [summary]
    for event, words in sorted(events, key=lambda each: (_at_s(each[0]), each[1])):
        time = f"  {_time_of_day(event['time'])}" if "time" in event else ""
        lines.append(f"{clock(_at_s(event)):>12}{time}  {words}")
    return lines + [f"Not listed: {', '.join(unlisted)}. `companion show` and `label` have them all."] * bool(unlisted)


def _time_of_day(iso_text: str) -> str:
    return iso_text[11:19] + " UTC" * iso_text.endswith("+00:00")


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"
