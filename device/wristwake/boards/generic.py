"""Any ESP32 with a supported sensor. The settings name its pins, and on_screen() stands in for a panel."""

# /// board
# name = "generic"
#
# [detection]
# chip = "ESP32"
# i2c = [21, 22]
# all_of = [[0x68, 0x75, 0x19]]  # so that a bare MPU6886 is not taken for a StickC Plus2
# none_of = [[0x34], [0x35], [0x51]]
#
# [energy]
# sensor = "mpu6886"
# psram_mb = 0
# battery_mah = 400
# sleep_ma = 2
# deep_sleep_ma = 0.5
# lit_ma = 65
# ///

import os

from wristwake.boards.wiring import Wiring
from wristwake.drivers.identities import find_imu


def wire(board: Wiring) -> None:
    settings = board.settings
    pins = settings["sda_pin"], settings["scl_pin"]
    if pins == (21, 22) and "C3" in os.uname().machine:
        pins = 8, 9  # it has no pin 22, and these are MicroPython's choice
    i2c = board.open_i2c(*pins)
    if settings["button_pin"] >= 0:
        board.add_buttons(settings["button_pin"], pull_up=True)
    board.add_imu(find_imu(i2c), settings["interrupt_pin"] if settings["interrupt_pin"] >= 0 else None)
