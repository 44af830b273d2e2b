"""The real host and the real watch code, joined in one process by a line that can fail at any frame."""

import struct

from companion.link import LinkLost, RemoteWatch
from companion.link.session import Session
from companion.models import Model, load_model
from shared_spec import model_file, protocol


def glance_model(threshold_change):
    """A valid model that differs from the shipped one."""
    table = bytearray(load_model().tables[model_file.GLANCE])
    struct.pack_into("<h", table, 2, struct.unpack_from("<h", table, 2)[0] + threshold_change)
    return Model({model_file.GLANCE: bytes(table)})


class WatchEnd:
    def __init__(self, window_bytes, send):
        self.window_bytes, self.send = window_bytes, send
        self.reader = protocol.FrameReader()
        self.arrived = None

    def receive(self):
        data, self.arrived = self.arrived, None
        return data


class Line:
    """Frames are counted in both directions. `cut_at` tears one and ends the link; those in `lost` just vanish."""

    name = "the test line"
    lease_s = 60

    def __init__(self, watch, window_bytes=259, packet_bytes=64):
        self.watch = watch
        self.packet_bytes = packet_bytes
        self.frames = self.bytes_to_watch = self.bytes_to_host = 0
        self.cut_at, self.lost = None, ()
        self._end = WatchEnd(window_bytes, self._to_host)
        self._unread = b""
        watch.link.carriers.append(self._end)

    def connect(self):
        self.cut_at, self.lost, self._unread = None, (), b""
        session = Session(self, reply_timeout_s=0.001, attempts=20)
        remote = RemoteWatch(session, session.greet(0.001))
        self.frames = self.bytes_to_watch = self.bytes_to_host = 0
        return remote

    def write(self, data):
        self._check_whole()
        data = self._pass(data)
        self.bytes_to_watch += len(data)
        for at in range(0, len(data), self.packet_bytes):
            self._end.arrived = data[at : at + self.packet_bytes]
            self.watch.link.poll()

    def read(self, timeout_s):
        if not self._unread:
            self._check_whole()
        data, self._unread = self._unread, b""
        return data

    def _to_host(self, frame):
        frame = self._pass(frame)
        self.bytes_to_host += len(frame)
        self._unread += frame

    def _pass(self, frame):
        number, self.frames = self.frames, self.frames + 1
        if self.cut_at is not None and number >= self.cut_at:
            return frame[: len(frame) // 2] if number == self.cut_at else b""
        return b"" if number in self.lost else frame

    def _check_whole(self):
        if self.cut_at is not None and self.frames > self.cut_at:
            raise LinkLost("The line is cut.")
