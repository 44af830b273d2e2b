"""Looks to train on: recorded ones in many variations, and simulated ones grafted onto recorded motion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from companion.people import person_of
from companion.recordings.recording import Look, Recording, Samples
from companion.wearer.arm import LYING, Motion, Style, draw_style, graft
from companion.wearer.everyday import reach, resting, vibration
from companion.wearer.sensor import Sensor
from shared_spec.frame import RATE_HZ

LEAD_SAMPLES = 80 * RATE_HZ  # enough motion before a look for the slowest feature to settle
NOBODY = ""  # the person of motion that is simulated throughout

_STRETCH_SAMPLES = LEAD_SAMPLES + 10 * RATE_HZ
_SPLICE_SAMPLES = 12
_ATTEMPTS_A_LOOK = 30
_UPRIGHT = ("seated", "twist", "on foot")
_POSTURES_BY_ACTIVITY = (
    dict.fromkeys(("walking", "stairs", "standing", "brushing teeth", "clapping", "folding clothes"), ("on foot",))
    | dict.fromkeys(("jogging", "running", "kicking", "playing catch", "dribbling"), ("running",))
    | dict.fromkeys(("sitting", "drinking"), ("seated",))
    | dict.fromkeys(("eating soup", "eating chips", "eating pasta", "eating a sandwich"), ("seated",))
    | dict.fromkeys(("typing", "writing"), ("seated", "twist"))
    | {"driving": ("driving",), "asleep": LYING, "awake": LYING}
)


@dataclass(frozen=True)
class Clip:
    """A short stretch of motion with one look in it."""

    accel_mg: Samples
    look: Look
    person: str
    style: Style | None = None  # of a simulated look
    backdrop: str = ""  # whose motion leads into it, if not `person`'s

    @property
    def held_pose_mg(self) -> Motion:
        """Where the arm comes to rest, or was last seen."""
        from_s, to_s = self.look.in_view_s + 0.3, min(self.look.until_s, self.look.in_view_s + 1.2)
        end = min(max(round(to_s * RATE_HZ), 1), len(self.accel_mg))
        return np.median(self.accel_mg[min(round(from_s * RATE_HZ), max(end - 3, 0)) : end], axis=0)

    def as_recording(self) -> Recording:
        dataset = "simulated" if self.style else "varied"
        return Recording("", self.accel_mg, looks=[self.look], person=self.person, dataset=dataset)


def recorded_clips(recordings: Sequence[Recording]) -> Iterator[Clip]:
    for recording in recordings:
        for run, start_s in recording.runs():
            for look in recording.looks:
                at = run.start + round((look.in_view_s - start_s) * RATE_HZ)
                if run.start <= at < run.stop:
                    first = max(run.start, at - LEAD_SAMPLES)
                    first_s = start_s + (first - run.start) / RATE_HZ
                    within = replace(look, in_view_s=look.in_view_s - first_s, until_s=look.until_s - first_s)
                    yield Clip(
                        recording.accel_mg[first : min(run.stop, at + 2 * RATE_HZ)], within, person_of(recording)
                    )


def reversed_lowerings(recordings: Sequence[Recording]) -> Iterator[Clip]:
    """More looks for free. A clip started on the watch begins in a look; played backwards, its lowering is a raise."""
    for recording in recordings:
        if recording.all_looks_labelled:
            continue
        motion = recording.accel_mg[next(recording.runs())[0]][: 24 * RATE_HZ][::-1]
        pose = uniform_filter1d(motion.astype(float), 5, axis=0)
        pose /= np.linalg.norm(pose, axis=1, keepdims=True).clip(1)
        # The rule that labelled the public looks: within this box, after a turn of 30 degrees, and not tilted away.
        hidden = np.flatnonzero((pose[:, 2] < 0.6) | (abs(pose[:, 0]) > 0.6) | (pose[:, 1] < -0.25))
        at = hidden[-1] + 1 if len(hidden) else 0
        if not 40 <= at <= len(motion) - 10 or pose[-3:, 1].mean() < -0.1:
            continue
        if (pose[at - RATE_HZ : at] @ pose[at + 9]).min() < np.cos(np.radians(30)):
            look = Look(at / RATE_HZ, len(motion) / RATE_HZ, "rule", scored=False)
            yield Clip(motion[: at + 2 * RATE_HZ], look, person_of(recording))


class Backgrounds:
    """Stretches of recorded motion without looks, sorted by the kinds of look that could interrupt them."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._stretches: dict[str, dict[str, list[tuple[Samples, str, str]]]] = {}
        for recording in recordings:
            if not recording.all_looks_labelled or recording.looks:
                continue
            # An arm hangs more often than it points up.
            wrist = recording.wrist or ("left" if recording.accel_mg[::50, 0].mean() < 0 else "right")
            spans = [(span.name, span.from_s, span.to_s) for span in recording.scenarios or recording.contexts]
            for run, start_s in recording.runs():
                for name, from_s, to_s in spans or [("", 0, recording.duration_s)]:
                    first, end = (max(round((time_s - start_s) * RATE_HZ), 0) for time_s in (from_s, to_s))
                    motion = recording.accel_mg[run][first:end]
                    for posture in _POSTURES_BY_ACTIVITY.get(name, _UPRIGHT) if len(motion) > _STRETCH_SAMPLES else ():
                        stretches = self._stretches.setdefault(posture, {}).setdefault(recording.dataset, [])
                        stretches.append((motion, wrist, person_of(recording)))

    @property
    def postures(self) -> list[str]:
        return sorted(self._stretches)

    def draw(self, posture: str, rng: np.random.Generator) -> tuple[Samples, str, str]:
        """Motion, wrist and person. Each data set is drawn equally often, however long it is."""
        sets = list(self._stretches[posture].values())
        stretches = sets[rng.integers(len(sets))]
        motion, wrist, person = stretches[rng.integers(len(stretches))]
        first = rng.integers(len(motion) - _STRETCH_SAMPLES)
        return motion[first : first + _STRETCH_SAMPLES], wrist, person

    def simulate(
        self,
        posture: str,
        count: int,
        rng: np.random.Generator,
        draw: Callable[[np.random.Generator, str], Style] = draw_style,
    ) -> Iterator[Clip]:
        for _ in range(count * _ATTEMPTS_A_LOOK):
            motion, wrist, person = self.draw(posture, rng)
            made = graft(motion.astype(float), LEAD_SAMPLES, draw(rng, posture), wrist, rng)
            if made:
                accel_mg = Sensor.draw(rng, turn_deg=0).read(made.accel_mg[: LEAD_SAMPLES + made.style.samples + 25])
                yield Clip(accel_mg, Look(made.in_view_s, made.until_s, "simulated", True, posture), person, made.style)
                count -= 1
                if not count:
                    return

    def lead_into(self, clip: Clip, rng: np.random.Generator) -> Clip:
        """The clip with other motion up to 2 s before its look, so that what led up to the look tells nothing."""
        postures = [posture for posture in self.postures if posture not in LYING]
        if not postures:
            return clip
        motion, _, backdrop = self.draw(postures[rng.integers(len(postures))], rng)
        lead = motion[:LEAD_SAMPLES].astype(float)
        cut = max(round((clip.look.in_view_s - rng.uniform(2, 4)) * RATE_HZ), 0)
        own = clip.accel_mg[cut:]
        lead[:, 0] *= 1 if lead[-RATE_HZ:, 0].mean() * own[:RATE_HZ, 0].mean() > 0 else -1
        lead[-_SPLICE_SAMPLES:] += np.linspace(0, 1, _SPLICE_SAMPLES)[:, None] * (own[0] - lead[-_SPLICE_SAMPLES:])
        return replace(_led_by(lead.astype(np.int16), clip, cut), backdrop=backdrop)


def simulate_from_rest(posture: str, count: int, rng: np.random.Generator) -> Iterator[Clip]:
    """Looks that need no recorded background, from one of `everyday.RESTS`."""
    while count:
        at = draw_rest_samples(rng)
        rest = resting(posture, at + 8 * RATE_HZ, rng)
        if made := graft(rest, at, draw_style(rng, posture), "left", rng):
            shaken = made.accel_mg + vibration(posture, len(rest), rng)
            shaken += reach(posture, len(rest), at, made.style.raise_s, rng)
            look = Look(made.in_view_s, made.until_s, "simulated", True, posture)
            yield Clip(on_either_wrist(shaken, rng), look, NOBODY, made.style)
            count -= 1


def draw_rest_samples(rng: np.random.Generator) -> int:
    """Long and short, so that the slow features are met at every stage of settling."""
    return int(rng.uniform(4, 40) * RATE_HZ)


def on_either_wrist(motion_mg: Motion, rng: np.random.Generator) -> Samples:
    """A left arm's motion, or its mirror image, through a random sensor."""
    return Sensor.draw(rng, turn_deg=0).read(motion_mg * [rng.choice([-1, 1]), 1, 1])


def after_a_rest(clip: Clip, rng: np.random.Generator) -> Clip:
    """The clip with a still arm up to 2 s before its look. Looks on cue follow each other as those of a day do not."""
    cut, rest = max(round((clip.look.in_view_s - rng.uniform(2, 4)) * RATE_HZ), 0), draw_rest_samples(rng)
    lead = np.tile(clip.accel_mg[cut : cut + 3].mean(axis=0).astype(np.int16), (rest, 1))
    return _led_by(lead, clip, cut)


def _led_by(lead_mg: Samples, clip: Clip, cut: int) -> Clip:
    later_s = (len(lead_mg) - cut) / RATE_HZ
    look = replace(clip.look, in_view_s=clip.look.in_view_s + later_s, until_s=clip.look.until_s + later_s)
    return replace(clip, accel_mg=np.vstack([lead_mg, clip.accel_mg[cut:]]), look=look)


def vary(clip: Clip, rng: np.random.Generator, reach: float = 1.0) -> Clip:
    """The same look faster or slower, steadier or shakier, with the strap turned, through another sensor."""
    reach *= rng.uniform(0.6, 1.5)
    motion = clip.accel_mg[rng.integers(2) :].astype(float)
    near = motion[max(round(clip.look.in_view_s * RATE_HZ) - 4 * RATE_HZ, 0) :]
    smooth = gaussian_filter1d(near, 2, axis=0)
    near[:] = smooth + (near - smooth) * np.exp(rng.normal(0, 0.25 * reach))
    near += rng.normal(0, rng.uniform(0, 4 * reach) ** 2, near.shape)
    sensor = Sensor.draw(rng, turn_deg=5.5 * reach)
    # Recorded looks are flatter than most, so lean towards the wearer rather than away.
    sensor = replace(sensor, turn_deg=(rng.triangular(-5, 0, 20) * reach, *sensor.turn_deg[1:]))
    speed = float(np.exp(rng.normal(0, 0.18 * reach)))
    look = replace(clip.look, in_view_s=clip.look.in_view_s / speed, until_s=clip.look.until_s / speed)
    return replace(clip, accel_mg=sensor.read(motion, speed), look=look)
