"""Opens and closes the radio for the wearer or their program. Unloaded in between."""

import errno

from shared_spec.portable import TYPE_CHECKING
from wristwake.link.ble import BleCarrier
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.watch import Watch


def toggle(watch: "Watch") -> None:
    radio = watch.link.radio
    set_radio(watch, not (radio and radio.may_pair))


# Opens a window in which a computer may pair, or closes any. Returns whether the radio is now on.
def set_radio(watch: "Watch", on: bool) -> bool:
    radio = watch.link.radio
    if radio and not (on and radio.may_pair):
        radio.close()
    try:
        if on:
            watch.show_message("Bluetooth on\n" + (watch.link.radio or BleCarrier(watch, True)).name, 5)
            return True
        if radio:
            watch.show_message("Bluetooth off", 2)
    except (OSError, MemoryError) as error:
        watch.fault("radio", error)
        short = not isinstance(error, OSError) or error.errno == errno.ENOMEM
        watch.show_message("No Bluetooth:\n" + ("too little memory" if short else "it did not start"), 5)
        unload("shared_spec.protocol")
    unload("link.ble", "once")
    return False
