"""What happens once in a Bluetooth window: it opens, a peer comes, pairs or goes, it closes. Unloaded in between."""

from time import ticks_add, ticks_ms  # type: ignore[attr-defined]

from shared_spec.ble import ADVERTISE_US
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.once import call_once
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.link.ble import BleCarrier

_BUTTON_WINDOW_MS = const(120_000)
_PERIODIC_WINDOW_MS = const(5000)
_GRACE_MS = const(4000)  # added once, for a peer that connects as the window ends
_OWN_IDENTITY = const(10)


def start(carrier: "BleCarrier") -> None:
    watch = carrier.watch
    carrier.secrets = call_once("link.bonds", "load")
    started = call_once("link.radio_start", "switch_on", watch.link, carrier.on_event)
    carrier.radio, carrier.name, carrier.inbound, carrier.outbound = started
    carrier.settled = carrier.saved = carrier.secrets
    carrier.paired = False  # that was the watch's own identity
    carrier.grace_ms = _GRACE_MS
    carrier.closes_ms = ticks_add(ticks_ms(), _BUTTON_WINDOW_MS if carrier.may_pair else _PERIODIC_WINDOW_MS)
    watch.link.radio = carrier
    watch.link.carriers.append(carrier)
    watch.add_service(carrier)
    watch.stay_awake(4000)


# Acts on what the stack's handler has noted.
def attend(carrier: "BleCarrier") -> None:
    watch = carrier.watch
    carrier.has_news = False
    carrier.closes_ms = ticks_add(carrier.closes_ms, carrier.grace_ms)
    carrier.grace_ms = 0
    if carrier.hung_up:
        carrier.hung_up = False
        _end_session(carrier)
        try:
            if carrier.peer is None:  # the stack can take a failed connection up again by itself
                carrier.radio.gap_advertise(ADVERTISE_US)
        except OSError as error:
            watch.fault("radio", error)
    passkey, carrier.passkey = carrier.passkey, -1
    if passkey >= 0:
        watch.show_message("Passkey\n%06d" % passkey, 30)
        if not watch.board.panel:
            print("wristwake: passkey %06d" % passkey)
    _keep_bond(carrier)


# The peer that is connected may finish, but will not be known again.
def forget(carrier: "BleCarrier") -> None:
    own = [entry for entry in carrier.settled if entry[0] == _OWN_IDENTITY]
    carrier.secrets = carrier.settled = carrier.saved = own


def close(carrier: "BleCarrier") -> None:
    watch, link = carrier.watch, carrier.watch.link
    carrier.radio.active(False)
    carrier.radio.irq(None)
    _end_session(carrier)
    watch.remove_service(carrier)
    link.carriers.remove(carrier)
    watch.link.radio = None
    _keep_bond(carrier)
    if link.carrier is carrier:
        link.carrier = link.carriers[0]
        call_once("link.leaving", "forget_host", link)
    elif not link.carrier.reader:  # the cable has no host either
        unload("shared_spec.protocol")
    unload("link.ble", "once")


def _keep_bond(carrier: "BleCarrier") -> None:
    if carrier.saved is not carrier.settled:
        carrier.saved = carrier.settled
        try:
            call_once("link.bonds", "save", carrier.saved)
            carrier.watch.show_message("Paired", 2)
        except OSError as error:
            carrier.watch.fault("storage", error)


def _end_session(carrier: "BleCarrier") -> None:
    carrier.unread.clear()
    carrier.unsent = b""
    carrier.reader = None
    carrier.told_events = False
    stream = carrier.stream()
    if stream:
        stream.stop()
