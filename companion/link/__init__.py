"""Reaching a watch: `with connect(port, ble) as watch: ...`."""

from companion.link.connecting import attend, connect
from companion.link.remote import RemoteWatch
from companion.link.session import LinkLost, Refused

__all__ = ["LinkLost", "Refused", "RemoteWatch", "attend", "connect"]
