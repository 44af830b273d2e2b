"""Tells boards apart by the chips on their I2C buses, as each board's file declares them.

The declarations are read as text. Importing every board would leave its names and its drivers' machine code behind.
"""

import os

from machine import I2C, Pin

from shared_spec.portable import TYPE_CHECKING
from wristwake.boards.probe import open_soft, read_register
from wristwake.drivers.touch import reset_touch

if TYPE_CHECKING:
    from typing import Any

_FOLDER = __file__.rsplit("/", 1)[0]


# The boards that this one could be.
def candidates() -> "list[str]":
    chip = os.uname().machine.split()[-1].replace("-", "")  # a build may add its package, as in ESP32-S3-FN8
    chip = chip[:7] if chip[5:6].isalpha() and chip[6:7].isdigit() and chip[5] != "D" else "ESP32"
    boards = [board for board in _declared().values() if board.get("chip", "").replace("-", "") == chip]
    # Those whose own chips drive pins come first, so that no other's probe is tried against them.
    boards.sort(key=lambda board: ("driven_pins" not in board, board["name"] == "generic", board["name"]))
    at_risk = [pin for board in boards for pin in board.get("driven_pins", ())]
    names, driven = [], []
    for board in boards:
        if any(pin in driven for pin in board["i2c"] + [board.get("reset_pin")]):
            continue
        # An idle bus is high. A low line gives away a board that failed to answer its own probe.
        if all(Pin(pin, Pin.IN, Pin.PULL_UP).value() for pin in board["i2c"] if pin in at_risk) and _fits(board):
            names.append(board["name"])
            driven += board.get("driven_pins", [])
    return names


def only_candidate() -> str:
    names = candidates()
    if len(names) != 1:
        guess = "it is a " + " or a ".join(names) if names else "it is not one that Wristwake knows"
        raise OSError(guess + "; name it with `companion settings board=NAME`, then reset")
    return names[0]


# By name. Compiling drops comments, so `companion install` gathers them in a .txt file.
def _declared() -> "dict[str, dict[str, Any]]":
    boards: dict[str, dict[str, Any]] = {}
    for name in os.listdir(_FOLDER):
        if name.endswith(".py") or name.endswith(".txt"):
            with open(_FOLDER + "/" + name) as file:
                _read(file, boards)
    return boards


# A name, and each line under [detection], is Python as well as TOML.
def _read(file: "Any", boards: "dict[str, dict[str, Any]]") -> None:
    section = None
    for line in file:
        if line.startswith("# ///"):
            section, board = "" if line.split()[-1] == "board" else None, {}
        elif section is not None and line.startswith("# ["):
            section = line.split()[1]
        elif (section == "[detection]" or (section == "" and line.startswith("# name"))) and "=" in line.split("#")[1]:
            key, value = line[1:].split("=", 1)
            board[key.strip()] = eval(value.strip())
            if section:
                boards[board["name"]] = board


def _fits(board: "dict[str, Any]") -> bool:
    i2c = open_soft(*board["i2c"])
    if "any_of" in board and not any(_answers(i2c, chip) for chip in board["any_of"]):
        return False
    if "reset_pin" in board:
        reset_touch(board["reset_pin"])
    fits = all(_answers(i2c, chip) for chip in board.get("all_of", ()))
    fits = fits and not any(_answers(i2c, chip) for chip in board.get("none_of", ()))
    if "reset_pin" in board:
        Pin(board["reset_pin"], Pin.IN, hold=False)  # it may be the maker's
    return fits


# `chip` is an address alone, or with a register and the value that it holds.
def _answers(i2c: I2C, chip: "list[int]") -> bool:
    if len(chip) > 1:
        return read_register(i2c, chip[0], chip[1]) == chip[2]
    try:
        i2c.writeto(chip[0], b"")
        return True
    except OSError:
        return False
