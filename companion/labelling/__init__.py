"""Seeing a recording beside the watch's decisions, and labelling it."""

from companion.evaluation.replay import replay
from companion.models import Model
from companion.recordings.recording import Recording, Span


def decisions(recording: Recording, model: Model) -> dict[str, list[Span]]:
    """What the watch would decide, as lanes to draw beside the labels."""
    result = replay(recording, model)
    lanes = {"screen lit": [Span("", wake["on_s"], wake["off_s"]) for wake in result["wakes"]]}
    if changes := result["contexts"]:
        ends_s = [change["at_s"] for change in changes[1:]] + [recording.duration_s]
        pairs = zip(changes, ends_s, strict=True)
        lanes["watch's context"] = [Span(change["name"], change["at_s"], end_s) for change, end_s in pairs]
    return lanes
