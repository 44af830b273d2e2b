"""Finding how the motion sensor sits in the case, from where gravity points in three poses."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.link.remote import RemoteWatch
from companion.link.session import LinkLost, Refused
from companion.link.stream import Batch
from shared_spec.frame import ONE_G_MG, RATE_HZ, turn_axes
from shared_spec.settings import SettingError, check

_STILL_MG = 60  # a hand's tremor passes
_MOST_TILT_DEGREES = 30
_PATIENCE_S = 20
_TRIES = 3
_CUE_S = 120


class Skipped(Exception):
    """The wearer would rather not take a pose."""


@dataclass(frozen=True)
class Pose:
    axis: int  # of the watch's frame, that points up
    instruction: str
    cue: str

    def held_mg(self) -> NDArray[np.int16]:
        """A second of it, for a virtual wearer."""
        return np.tile(ONE_G_MG * np.eye(3, dtype=np.int16)[self.axis], (RATE_HZ, 1))


POSES = (
    Pose(2, "Lay the watch flat, with its screen facing the ceiling", "1/3 Lay me flat, face up"),
    Pose(1, "Stand it like a wall clock, with the top of the text uppermost", "2/3 Stand me up, text upright"),
    Pose(0, "Turn it a quarter anticlockwise, so that the text runs upward", "3/3 Turn me so this runs upward >>"),
)


def calibrate(watch: RemoteWatch, wait_for: Callable[[str], object], tell: Callable[[str], None]) -> str:
    """Measure the axes and store them. `wait_for` returns once the wearer has followed an instruction."""

    def strike(pose: Pose) -> None:
        if watch.virtual:
            tell(f"{pose.instruction}. (The virtual wearer does.)")
            watch.virtual.play(pose.held_mg())
        else:
            wait_for(pose.instruction)

    if problem := watch.status()["problem"]:
        raise CompanionError(f"The watch says: {problem}. Run `companion doctor`.")
    tell("The top of the text on the screen is 12 o'clock. If that is not so on your wrist, stop here and")
    tell("turn the picture first, with `companion settings orientation=90` (or 180, 270).")
    axes = measure_axes(watch, strike, tell)
    watch.change_settings({"axes": axes})
    watch.cue("Calibrated", 2)
    return axes


def measure_axes(watch: RemoteWatch, strike: Callable[[Pose], object], tell: Callable[[str], None]) -> str:
    """The `axes` setting, which is not stored. `strike` returns once the watch is in the pose."""
    axes_in_force, orientation = watch.status()["axes"], watch.settings()["orientation"]
    upward: list[str] = []
    try:
        for pose in POSES:
            for tries_left in reversed(range(_TRIES)):
                watch.cue(pose.cue, _CUE_S)
                strike(pose)
                try:
                    upward.append(upward_axis(read_gravity_mg(watch), upward))
                    break
                except CompanionError as error:
                    if not tries_left or isinstance(error, LinkLost | Refused):
                        raise
                    tell(str(error))
    finally:
        watch.cue("", 0)
    return axes_setting(upward, axes_in_force, orientation)


def read_gravity_mg(watch: RemoteWatch) -> NDArray[np.float64]:
    """The mean of the first still second."""
    recent = np.empty((0, 3))
    seen = 0
    deadline = time.monotonic() + _PATIENCE_S
    with watch.stream() as stream:
        while seen < _PATIENCE_S * RATE_HZ and time.monotonic() < deadline:
            if watch.virtual:
                watch.virtual.advance(1)
            for batch in stream.read():
                if isinstance(batch, Batch):
                    seen += len(batch.accel_mg)
                    recent = np.concatenate([recent, batch.accel_mg])[-RATE_HZ:]
                    if len(recent) == RATE_HZ and recent.std(axis=0).max() < _STILL_MG:
                        return recent.mean(axis=0)
    if not seen:
        raise CompanionError("The watch sends no samples. Run `companion doctor`.")
    raise CompanionError("The watch did not keep still for a second. Rest it against something.")


def upward_axis(gravity_mg: NDArray[np.float64], earlier: Sequence[str]) -> str:
    """Such as "-y", in the frame that the watch uses now. `earlier` holds the answers for the poses before."""
    size_mg = float(np.linalg.norm(gravity_mg))
    if not 0.7 * ONE_G_MG < size_mg < 1.3 * ONE_G_MG:
        raise CompanionError(f"The sensor reads {size_mg:.0f} mg at rest, not 1000. Run `companion doctor`.")
    index = int(np.abs(gravity_mg).argmax())
    tilt_degrees = np.degrees(np.arccos(abs(gravity_mg[index]) / size_mg))
    if tilt_degrees > _MOST_TILT_DEGREES:
        raise CompanionError(f"The watch leans by {tilt_degrees:.0f} degrees. Hold it square to the table.")
    axis = "-+"[int(gravity_mg[index] > 0)] + "xyz"[index]
    if any(axis[1] == other[1] for other in earlier):
        raise CompanionError("The same side is up or down as in an earlier pose. Turn the watch as described.")
    return axis


def axes_setting(upward: Sequence[str], axes_in_force: str, orientation: int) -> str:
    """The `axes` setting, from the upward axis in each of POSES."""
    chip_axes = {}
    for pose, (sign, name) in zip(POSES, map(tuple, upward), strict=True):
        at = 2 * "xyz".index(name)
        chip_axes[pose.axis] = ("+" if sign == axes_in_force[at] else "-") + axes_in_force[at + 1]
    axes = turn_axes(chip_axes[0] + chip_axes[1] + chip_axes[2], 360 - orientation)
    try:
        check("axes", axes)
    except SettingError as error:
        raise CompanionError(
            "The poses contradict each other: one was upside down, or the last turn went clockwise. "
            "Nothing was changed. Run `companion calibrate` again."
        ) from error
    return axes
