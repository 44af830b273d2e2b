"""What each board draws. No figure was measured under Wristwake; docs/boards.md gives the source of each."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

from companion.errors import CompanionError
from companion.recordings.formats.opening import read_toml


@dataclass(frozen=True)
class Currents:
    """The first five currents are the whole board's, at the battery. A sensor's comes on top."""

    board: str
    battery_mah: float
    sleep_ma: float
    deep_sleep_ma: float
    active_ma: float
    lit_ma: float
    radio_ma: float
    accelerometer_ma: float
    gyroscope_ma: float
    cpu_mhz: float
    cycles_an_instruction: float
    wake_ms: float  # leaving light sleep and entering it again
    check_ms: float  # the start each minute of deep sleep, where the sensor cannot wake the board
    frame_bytes: float  # on the bus for each sample
    drain_bytes: float  # and for each batch, besides its samples
    measured: tuple[str, ...] = ()  # the names that the user gave


_ESP32 = {"active_ma": 25.5, "cpu_mhz": 80, "radio_ma": 65, "wake_ms": 2}
_ESP32_S3 = _ESP32 | {"active_ma": 35.5}
_BMA423 = {"accelerometer_ma": 0.014, "gyroscope_ma": 0, "frame_bytes": 6, "drain_bytes": 9}
_QMI8658 = {"accelerometer_ma": 0.042, "gyroscope_ma": 0.708, "frame_bytes": 6 * 21 / 25, "drain_bytes": 27}
_MPU6886 = {"accelerometer_ma": 0.022, "gyroscope_ma": 2.768, "frame_bytes": 8, "drain_bytes": 10}
_WAKES_ON_MOTION = {"check_ms": 0}


def _memory(mapped_psram_mb: int) -> dict[str, float]:
    """A heap in PSRAM shares the flash's cache with the interpreter. ESP-IDF tests it at each start, 4 MB a second."""
    return {"cycles_an_instruction": 2.5 if mapped_psram_mb else 1.5, "check_ms": 500 + 250 * mapped_psram_mb}


# Battery, light sleep, deep sleep, lit. A classic ESP32 maps at most 4 MB of its PSRAM.
_BOARDS = {
    "t-watch-2020-v1": (350, 2.5, 1.7, 65, _ESP32 | _memory(4) | _BMA423),
    "t-watch-2020-v2": (350, 2.5, 1.7, 67, _ESP32 | _memory(4) | _BMA423),
    "t-watch-2020-v3": (350, 2.5, 1.7, 67, _ESP32 | _memory(4) | _BMA423),
    "t-watch-s3": (470, 2.38, 0.5, 67, _ESP32_S3 | _memory(8) | _BMA423),
    "waveshare-s3-1.28": (400, 2, 0.5, 75, _ESP32_S3 | _memory(2) | _QMI8658 | _WAKES_ON_MOTION),
    "waveshare-s3-1.28-no-touch": (400, 2, 0.5, 75, _ESP32_S3 | _memory(2) | _QMI8658),
    "m5stickc-plus": (120, 5, 4.2, 82, _ESP32 | _memory(0) | _MPU6886 | _WAKES_ON_MOTION),
    "m5stickc-plus2": (200, 1.8, 1, 82, _ESP32 | _memory(2) | _MPU6886),
    "generic": (400, 2, 0.5, 65, _ESP32 | _memory(0) | _MPU6886),
}
FIGURES = [field.name for field in fields(Currents) if field.type is float]


def choose_currents(board: str, path: Path | None = None) -> Currents:
    """The board's published figures, with those in the user's TOML file in their place."""
    if board not in _BOARDS:
        raise CompanionError(f"No board is called {board!r}. Choose from: {', '.join(_BOARDS)}.")
    battery_mah, sleep_ma, deep_sleep_ma, lit_ma, chips = _BOARDS[board]
    currents = Currents(board, battery_mah, sleep_ma, deep_sleep_ma, lit_ma=lit_ma, **chips)  # type: ignore[arg-type]
    return _with_measured(currents, path) if path else currents


def _with_measured(currents: Currents, path: Path) -> Currents:
    measured = read_toml(path, "Write one figure a line, as: sleep_ma = 2.1")
    for name, value in measured.items():
        if name not in FIGURES:
            raise CompanionError(f"{path}: no figure is called {name!r}. Choose from: {', '.join(FIGURES)}.")
        may_be_zero = name in ("accelerometer_ma", "gyroscope_ma", "wake_ms", "check_ms", "frame_bytes", "drain_bytes")
        if type(value) not in (int, float) or not (0 if may_be_zero else 1e-6) <= value < 1e6:
            raise CompanionError(f"{path}: {name} must be a positive number, without quotes or a unit, not {value!r}.")
    currents = replace(currents, **measured, measured=tuple(measured))
    for name in ("active_ma", "lit_ma", "radio_ma"):
        if getattr(currents, name) < currents.sleep_ma:
            raise CompanionError(
                f"{path}: {name} is {getattr(currents, name):g}, less than sleep_ma, {currents.sleep_ma:g}."
                " Give the whole board's current in each state, in mA."
            )
    return replace(currents, deep_sleep_ma=min(currents.deep_sleep_ma, currents.sleep_ma))
