"""Opens and closes the radio for the wearer. Unloaded in between."""

import errno

from shared_spec.portable import TYPE_CHECKING
from wristwake.link.ble import BleCarrier
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.watch import Watch


def toggle(watch: "Watch") -> None:
    radio = watch.link.radio
    if radio:
        radio.close()
    if radio and radio.may_pair:
        watch.show_message("Bluetooth off", 2)
        return
    try:
        watch.show_message("Bluetooth on\n" + BleCarrier(watch, True).name, 5)
    except (OSError, MemoryError) as error:
        watch.fault("radio", error)
        short = not isinstance(error, OSError) or error.errno == errno.ENOMEM
        watch.show_message("No Bluetooth:\n" + ("too little memory" if short else "it did not start"), 5)
        unload("link.ble", "link.once", "shared_spec.protocol")
