"""The one frame, rate and unit.

X points to 3 o'clock, Y to 12 and Z out of the face: face up at rest reads (0, 0, +1000) mg.
A batch is an array("h") of x, y, z, x, y, z, ... and a count of samples.
"""

from shared_spec.portable import const

RATE_HZ = const(25)
SAMPLE_MS = const(40)
ONE_G_MG = const(1000)
RANGE_MG = const(4000)
GYRO_COUNTS_PER_DPS = const(16)
COUNT_MASK = const(0x1FFFFFFF)  # a count of samples wraps here, so that it stays a small integer


# The axes that apply once the picture, and so 12 o'clock, is turned clockwise on the glass.
def turn_axes(axes: str, degrees: int) -> str:
    for _ in range(degrees // 90 % 4):
        axes = ("-" if axes[2] == "+" else "+") + axes[3] + axes[:2] + axes[4:]
    return axes
