"""Any ESP32 with a supported sensor. The settings name its pins, and on_screen() stands in for a panel."""

from wristwake.boards.detect import find_imu
from wristwake.boards.wiring import Wiring


def wire(board: Wiring) -> None:
    settings = board.settings
    i2c = board.open_i2c(settings["sda_pin"], settings["scl_pin"])
    if settings["button_pin"] >= 0:
        board.add_buttons(settings["button_pin"], pull_up=True)
    board.add_imu(find_imu(i2c), settings["interrupt_pin"] if settings["interrupt_pin"] >= 0 else None)
