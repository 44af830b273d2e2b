"""What each board draws. No figure was measured under Wristwake; docs/boards.md gives the source of each."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

from companion import boards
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


FIGURES = [field.name for field in fields(Currents) if field.type is float]

_ESP32 = {"active_ma": 25.5, "cpu_mhz": 80, "radio_ma": 65, "wake_ms": 2}
_CHIPS = {"ESP32-S3": _ESP32 | {"active_ma": 35.5}}
_ESP32_MAPS_MB = 4  # of its PSRAM


def choose_currents(board: str, path: Path | None = None) -> Currents:
    """The figures in the board's file, or else generic's, with those in the user's TOML file in their place."""
    declared = boards.find_board(board)
    figures = boards.find_board("generic").energy | declared.energy
    driver = boards.FOLDER.with_name("drivers") / f"{figures.pop('sensor')}.py"
    psram_mb = figures.pop("psram_mb")
    memory = _memory(min(psram_mb, _ESP32_MAPS_MB) if declared.chip == "ESP32" else psram_mb)
    sensor = boards.read_declaration(driver, "energy") if driver.exists() else {}
    figures = _CHIPS.get(declared.chip, _ESP32) | memory | sensor | figures
    if wrong := figures.keys() ^ FIGURES:
        raise CompanionError(
            f"The {board}'s file lacks or misnames these figures: {', '.join(sorted(wrong))}. Correct its [energy]."
        )
    currents = Currents(board, **figures)
    return _with_measured(currents, path) if path else currents


def _memory(mapped_psram_mb: int) -> dict[str, float]:
    """A heap in PSRAM shares the flash's cache with the interpreter. ESP-IDF tests it at each start, 4 MB a second."""
    return {"cycles_an_instruction": 2.5 if mapped_psram_mb else 1.5, "check_ms": 500 + 250 * mapped_psram_mb}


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
