"""A link to the watch that can be made again, after the cable was out or the watch has reset."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Self

from companion.errors import CompanionError
from companion.link.connecting import PATIENCE_S, connect, greet_over_serial
from companion.link.remote import RemoteWatch, Virtual
from companion.link.session import LinkLost
from shared_spec import protocol

_TRY_S = 3.0


class Bench:
    """`virtual` is the watch behind a serial `port`, if it is a virtual one."""

    watch: RemoteWatch

    def __init__(self, port: str | None, ble: bool = False, virtual: Virtual | None = None) -> None:
        self.ble, self.virtual = ble, virtual
        self._port = port
        self._link = ExitStack()
        self._dropped = False
        self._radio = ExitStack()  # holds the adapter, and any virtual watch behind it, through reconnections

    def __enter__(self) -> Self:
        self.watch = (self._radio if self.ble else self._link).enter_context(connect(self._port, self.ble, PATIENCE_S))
        self.virtual = self.watch.virtual = self.virtual or self.watch.virtual
        return self

    def __exit__(self, *_: object) -> None:
        with self._radio:
            self._link.close()

    @property
    def simulated(self) -> bool:
        """Also of a virtual watch in another process. Its id is a locally administered address, which no chip has."""
        return self.watch.info.id.startswith("02")

    def details(self, section: str) -> Any:
        return self.watch.session.request_json(protocol.DETAILS, section.encode())

    def regain(self, keep_trying: Callable[[], bool]) -> None:
        """Raises LinkLost once `keep_trying` says no."""
        while keep_trying():
            with suppress(CompanionError):
                found = self._over_radio() if self.ble else self._over_cable()
                if found.info.id == self.watch.info.id:
                    self.watch, found.virtual = found, self.virtual
                    return
                self._drop_link()  # another board has taken the port's name
        raise LinkLost("The watch did not come back. Plug it in, reset it, and run `companion doctor`.")

    def _over_cable(self) -> RemoteWatch:
        carrier: Any = self.watch.session.carrier
        if self._port_is_open():  # so keep it: opening it can reset the watch
            return greet_over_serial(carrier, _TRY_S)
        self._drop_link()
        with ExitStack() as attempt:
            found = attempt.enter_context(connect(self._port))
            self._link, self._dropped = attempt.pop_all(), False
        return found

    def _port_is_open(self) -> bool:
        if self._dropped:
            return False
        try:
            self.watch.session.listen(0)
        except LinkLost:
            return False
        return True

    def _drop_link(self) -> None:
        self._dropped = True
        with suppress(OSError):  # a port that has vanished may not close cleanly
            self._link.close()

    def _over_radio(self) -> RemoteWatch:
        from companion.link.ble import over_adapter

        carrier: Any = self.watch.session.carrier
        carrier.close()
        return self._link.enter_context(over_adapter(carrier.adapter, carrier.name, _TRY_S))
