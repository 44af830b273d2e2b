"""Time to upload a 12 kB model, counted from the bytes and round trips of the real host and watch code.

python -m benchmarks.transfer
"""

import math
import random
from collections import deque

from companion.link.ble import PIECE_BYTES
from companion.link.usb import open_port
from companion.models import load_model
from companion.virtual.simulation import Simulation
from companion.virtual.watch import VirtualWatch
from rigs.line import Line
from shared_spec import model_file
from shared_spec.model_packing import pack

MODEL_BYTES = 12 * 1024
BYTE_S = 10 / 115200
USB_ROUND_TRIP_S = 0.016
BLE_INTERVAL_S = 0.030
BLE_WINDOW_BYTES = 2048


class TimedLine(Line):
    """Keeps the host's clock. A reply is read only when it would have arrived, so the window has its real effect."""

    def __init__(self, watch, window_bytes, uplink, downlink):
        super().__init__(watch, window_bytes, packet_bytes=window_bytes)
        self.now_s = self._arrived_s = 0.0
        self._uplink, self._downlink = uplink, downlink
        self._replies = deque()

    def write(self, data):
        self._arrived_s = self._uplink.carry(self.now_s, len(data))
        super().write(data)
        reply = super().read(0)
        self._replies.append((self._downlink.carry(self._arrived_s, len(reply)), reply))

    def read(self, timeout_s):
        arrival_s, reply = self._replies.popleft()
        self.now_s = max(self.now_s, arrival_s)
        return reply


class Uart:
    """One direction: half the round trip, then the bytes in turn."""

    free_s = 0.0

    def carry(self, sent_s, count):
        self.free_s = max(self.free_s, sent_s + USB_ROUND_TRIP_S / 2) + count * BYTE_S
        return self.free_s


class Radio:
    """One direction: each frame starts a packet, which waits for a later connection event with room."""

    def __init__(self, mtu, packets_an_event):
        self._packet_bytes, self._room = mtu - 3, packets_an_event
        self._next_slot = 0

    def carry(self, sent_s, count):
        first_slot = max(self._next_slot, (round(sent_s / BLE_INTERVAL_S) + 1) * self._room)
        self._next_slot = first_slot + math.ceil(count / self._packet_bytes)
        return (self._next_slot - 1) // self._room * BLE_INTERVAL_S


def model_of_12_kb():
    """The shipped glance table, and noise for the rest."""
    glance = load_model().tables[model_file.GLANCE]
    rest = MODEL_BYTES - len(pack({model_file.GLANCE: glance})) - 4
    return pack({model_file.GLANCE: glance, model_file.NOTES: random.Random(1).randbytes(rest)})


def time_upload(data, window_bytes, uplink, downlink):
    """Seconds from the first request to the commit's reply, the bytes sent, and the requests."""
    with Simulation(usb_power=True) as simulation:
        line = TimedLine(simulation.load("wristwake.watch").Watch(), window_bytes, uplink, downlink)
        remote = line.connect()
        remote.session.piece_bytes = PIECE_BYTES  # which a serial window is too small for anyway
        start_s = line.now_s
        remote.upload_file(data)
        return line.now_s - start_s, line.bytes_to_watch, line.frames // 2


def time_mpremote_cp(data):
    """A floor: two round trips for each piece of code that it runs, and no wait for flow control or for its polling."""
    with VirtualWatch(installed=False, speed=0) as virtual, open_port(virtual.port) as transport:
        transport.enter_raw_repl()
        pieces, run = [], transport.exec_raw_no_follow
        transport.exec_raw_no_follow = lambda code: (pieces.append(len(code)), run(code))
        transport.fs_writefile("model.wwm", data)
        assert virtual.read_file("/model.wwm") == data
    return sum(pieces) * BYTE_S + 2 * len(pieces) * USB_ROUND_TRIP_S, sum(pieces), len(pieces)


def main():
    data = model_of_12_kb()
    rows = {
        "USB, the line's own limit": (len(data) * BYTE_S, len(data), 0),
        "USB, companion upload": time_upload(data, 259, Uart(), Uart()),
        "USB, mpremote cp (at least)": time_mpremote_cp(data),
    }
    for mtu, packets in ((247, 1), (247, 4), (23, 4)):
        name = f"BLE, MTU {mtu}, {packets} packets an interval"
        rows[name] = time_upload(data, BLE_WINDOW_BYTES, Radio(mtu, packets), Radio(mtu, packets))
    print(f"{len(data)} bytes{'seconds':>37}{'bytes':>8}{'requests':>10}")
    for name, (seconds, sent_bytes, requests) in rows.items():
        print(f"{name:<40}{seconds:8.2f}{sent_bytes:8}{requests:10}")


if __name__ == "__main__":
    main()
