"""What a day is made of. The figures are our estimates, rounded and then adjusted on people left out of training."""

from typing import NamedTuple

from companion.parts.context.names import ACTIVE, ASLEEP, DRIVING, OFF_WRIST
from companion.parts.context.table import HOLD, UNSURE_BELOW, ContextSpec


class Typical(NamedTuple):
    share: float  # of a day
    minutes: float  # at a time
    # Added to its log odds. Ordinary days hold walking and the like, which training there counts against them; and a
    # false `eating` or `off-wrist` does more harm than a miss.
    lean: float = 0.0

    @property
    def weight(self) -> float:
        """In training. With the shares themselves, the rare contexts would hardly be learned."""
        return float(self.share**0.5)


TYPICAL = {
    "walking": Typical(0.06, 1, 1.5),
    "running": Typical(0.005, 1, 1.5),
    "still": Typical(0.22, 5, 0.4),
    "desk": Typical(0.13, 5),
    "eating": Typical(0.035, 25, -0.4),
    "sport": Typical(0.01, 3, 0.6),
    "chores": Typical(0.03, 3, 0.4),
    ASLEEP: Typical(0.3, 10),  # between turns and wakings
    DRIVING: Typical(0.04, 40),
    OFF_WRIST: Typical(0.02, 10, -1.0),
    ACTIVE: Typical(0.12, 5),
}
ANY_OTHER = Typical(0.03, 1)


def spec_of(name: str, has_active: bool) -> ContextSpec:
    """The longer a context lasts, the more evidence a change takes. With `active` there is no need for `unknown`."""
    hold = HOLD * TYPICAL.get(name, ANY_OTHER).minutes ** 0.5
    needs = () if name == OFF_WRIST else ("accel",)
    return ContextSpec(name, needs, threshold=0 if has_active else UNSURE_BELOW, hold=hold)
