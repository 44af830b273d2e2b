"""What the clock needs only when it is set, or its zone changes. Unloaded between uses."""

from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
    from wristwake.boards.board import Board

_TRIES = const(3)


# `date` is as clock.date_of gives it. A chip that does not answer gives way to the ESP32's own clock.
def set_chip(board: "Board", unix_s: int, date: int) -> None:
    if not 20 <= date >> 9 < 100:
        raise ValueError("the clock runs from 2020 to 2099; check the computer's date")
    if not board.rtc.has_crystal:
        return
    time_of_day = (unix_s % 60, unix_s // 60 % 60, unix_s // 3600 % 24)
    fields = bytearray(time_of_day + (date & 31, (unix_s // 86400 + 4) % 7, date >> 5 & 15, date >> 9))
    for _ in range(_TRIES):
        try:
            board.rtc.write_time(fields)
            return
        except OSError:
            pass
    from wristwake.drivers.system_clock import SystemClock

    board.left_out["clock"] = "the clock chip does not answer"
    board.rtc = SystemClock()


# The ESP32's clock outlives a reset, and a board with no other then needs to know how far it is from UTC.
def note_zone(zone_min: int) -> None:
    try:
        with open(DATA_FOLDER + "/clock-zone", "w") as file:
            file.write(str(zone_min))
    except OSError:
        pass  # a full flash must not stop the clock
