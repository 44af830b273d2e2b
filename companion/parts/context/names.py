"""The shipped contexts, and how recordings' labels map to them."""

from companion.recordings.recording import Recording, Span

ASLEEP, DRIVING, OFF_WRIST = "asleep", "driving", "off-wrist"
WISDM_GROUPS = {
    "walking": "AC",
    "running": "B",
    "still": "DE",
    "desk": "FQ",
    "eating": "HIJKL",
    "sport": "MOP",
    "chores": "GRS",
}
SHIPPED_NAMES = (*WISDM_GROUPS, ASLEEP, DRIVING, OFF_WRIST)

_WISDM = "wisdm:"  # keeps its letters apart from a user's own "A"
_GROUP_OF = {_WISDM + letter: group for group, letters in WISDM_GROUPS.items() for letter in letters}


def labelled_spans(recording: Recording) -> list[Span]:
    """With WISDM's letters marked as its own, and without the sleep lab's `awake`, which is no activity."""
    if recording.dataset == "wisdm" or "_accel_watch" in recording.name:
        return [Span(_WISDM + span.name, span.from_s, span.to_s) for span in recording.contexts]
    in_bed = recording.dataset == "sleep" or ".npy" in recording.name
    return [span for span in recording.contexts if span.name != "unknown" and not (in_bed and span.name == "awake")]


def context_of(label: str) -> str:
    return _GROUP_OF.get(label, label)
