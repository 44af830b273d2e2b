"""What a user may say about a motion file that does not say it itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Anything left as None is worked out from the file."""

    columns: str | None = None  # the accelerometer's "X,Y,Z", by name or by number from 1
    time_column: str | None = None
    time_unit: str | None = None  # s, ms, us, ns or days
    rate_hz: float | None = None  # evenly spaced rows; any time column is ignored
    units: str | None = None  # g, mg, m/s2, or a number of counts per g
    axes: str | None = None  # the file's axes that give the watch's X, Y and Z, such as "-y,x,z"
    gyro_columns: str | None = None
    gyro_units: str | None = None  # dps or rad/s
    offset: str | None = None  # what the accelerometer's columns read at 0 g: one number, or "X,Y,Z"
    label_column: str | None = None  # of contexts
    look_column: str | None = None
    person_column: str | None = None
