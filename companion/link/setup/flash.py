"""Writing MicroPython to a board with esptool."""

import sys
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

from esptool import FatalError, cmds
from esptool.loader import ESPLoader
from serial.tools import list_ports

from companion.boards import board_or_plain
from companion.errors import CompanionError
from companion.link.setup import Dialogue
from companion.link.setup.firmware import Image, fetch_image, generic_build, read_image
from companion.link.setup.install import back_up
from companion.link.setup.repl import NoRepl, open_repl
from companion.link.usb import ESPRESSIF, find_port, virtual_board

_MICROPYTHON_USB = (ESPRESSIF, 0x4001)
_REAPPEAR_S = 10.0
_BY_HAND = "Hold BOOT while you reset or plug in the board, let it go, then run `companion flash` again."


def flash(
    port: str | None, board: str | None, firmware: Path | None, backup: Path, dialogue: Dialogue
) -> tuple[Image, str]:
    """Save the board's files in `backup`, then write MicroPython. Returns the image, and the board's name if known."""
    if virtual_board(port):
        raise CompanionError("A virtual watch has MicroPython already. Go on with `companion install`.")
    if backup.exists():
        raise CompanionError(f"{backup} already exists. Give --backup a new folder.")
    image = read_image(firmware) if firmware else None
    if image and board and (chip := board_or_plain(board).chip):
        refuse_other_chip(image, chip, f"the {board}")
    port = port or find_port()
    running_board = _save_files(port, backup, dialogue)
    board = board or running_board or ("" if image else dialogue.choose_board([]))
    if not image and (build := board_or_plain(board).firmware):
        dialogue.tell(f"Fetching {build}.")
        image = fetch_image(build)
    if not dialogue.agrees(f"Erase everything on the board at {port}?"):
        raise CompanionError("Nothing was erased. Add --yes to flash without the question.")
    try:
        return write_firmware(port, board, image), board
    except CompanionError:
        if backup.exists():  # a second try may find nothing left to save
            restore = f'`companion install --restore "{backup}"`'
            dialogue.tell(f"Keep {backup}. Once the board is flashed, {restore} puts it back.")
        raise


def _save_files(port: str, folder: Path, dialogue: Dialogue) -> str:
    """Returns the board's name, if Wristwake runs on it."""
    dialogue.tell("Looking for files to save.")
    try:
        with open_repl(port) as repl:
            with dialogue.progress("Saving") as on_progress:
                count = back_up(repl, folder, on_progress)
            dialogue.tell(f"Saved {count} files from the board in {folder}.")
            return repl.hello["board"] if repl.hello else ""
    except NoRepl:
        dialogue.tell("MicroPython does not answer, so no file could be saved. That is as expected on a new board.")
        return ""


def refuse_other_chip(image: Image, chip: str, what: str) -> None:
    if image.chip != chip:
        raise CompanionError(
            f"{image.name} is for the {image.chip}, and {what} has an {chip}. Nothing was erased. "
            "Check --board and --firmware."
        )


def write_firmware(port: str, board: str | None, image: Image | None) -> Image:
    """Erase the whole flash and write the image; without one, the plain build for whichever chip answers."""
    port = _loader_port(port)
    try:
        with redirect_stdout(sys.stderr), cmds.detect_chip(port) as chip:
            try:
                image = image or fetch_image(generic_build(chip.CHIP_NAME))
                refuse_other_chip(image, chip.CHIP_NAME, f"the board on {port}")
            except CompanionError:
                _leave_loader(chip)
                raise
            stub = cmds.run_stub(chip)
            if board and (declared := board_or_plain(board)).firmware:
                stub.change_baud(declared.baud)
            cmds.attach_flash(stub)
            cmds.write_flash(stub, [(image.flash_offset, image.content)], erase_all=True)
            _leave_loader(stub)
    except (FatalError, OSError, StopIteration) as error:
        raise CompanionError(f"esptool failed: {str(error).strip().partition(chr(10))[0]} {_BY_HAND}") from error
    return image


def _leave_loader(chip: ESPLoader) -> None:
    """RTS resets only the core of a chip on its own USB, which then still remembers that BOOT was held."""
    with suppress(FatalError, OSError, StopIteration):  # that port vanishes with the reset, perhaps before it answers
        if not chip.uses_usb_jtag_serial():
            return cmds.reset_chip(chip, "hard-reset")
        if hasattr(chip, "RTC_CNTL_OPTION1_REG"):  # set by machine.bootloader(), and cleared only by a "hard-reset"
            chip.write_reg(chip.RTC_CNTL_OPTION1_REG, 0, chip.RTC_CNTL_FORCE_DOWNLOAD_BOOT_MASK)
        cmds.reset_chip(chip, "watchdog-reset")


# With native USB, MicroPython has to step aside, and the ROM loader then appears as another port.
def _loader_port(port: str) -> str:
    before = {found.device: (found.vid, found.pid) for found in list_ports.comports()}
    if before.get(port) != _MICROPYTHON_USB:
        return port
    with open_repl(port) as repl:
        repl.transport.exec_raw_no_follow("import machine, time\ntime.sleep_ms(100)\nmachine.bootloader()")
    deadline = time.monotonic() + _REAPPEAR_S
    while time.monotonic() < deadline:
        time.sleep(0.5)
        for found in list_ports.comports():
            if found.vid == ESPRESSIF and before.get(found.device) != (found.vid, found.pid):
                return found.device
    raise CompanionError(f"The board did not come back as a ROM loader. {_BY_HAND}")
