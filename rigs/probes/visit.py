"""A host's visit over Bluetooth, from pairing until the watch has forgotten it. The requests are replayed."""

import builtins
import json
import os
from binascii import unhexlify

from companion.virtual.firmware.modules import install
from companion.virtual.firmware.storage import Storage
from companion.virtual.hardware.assembly import Hardware
from rigs.probes import heap, steady

_PEER = b"\x01\x02\x03\x04\x05\x06"
_INBOUND = 16
_DONE = b"\xc0\x80"


class _Visit:
    def __init__(self, script_json):
        script = json.loads(script_json)
        self.mtu = script["mtu"]
        self.stages = [
            (name, [(unhexlify(data), count) for data, count in bursts]) for name, bursts in script["stages"]
        ]
        self.hardware = Hardware(script["board"], pixels=False)
        modules = install(self.hardware).modules
        modules["os"].urandom = lambda count: b"\xff" * count  # this build has none
        self.stack = modules["bluetooth"]
        for path, data in script["files"].items():
            Storage(open, os).write(path, unhexlify(data))
        self.replies = self.last_byte = 0
        self._notify, self.stack.gatts_notify = self.stack.gatts_notify, self.count_replies
        self.watch = None

    # NimBLE's buffers are outside Python's heap, so the fake is given nothing to hold.
    def count_replies(self, peer, handle, data):
        self._notify(peer, handle, b"")
        self.replies += data.count(_DONE) + (self.last_byte == _DONE[0] and data[0] == _DONE[1])
        self.last_byte = data[-1]

    def boot(self):
        self.watch = steady._boot(self.hardware)
        steady._run(self.hardware, self.watch)
        self.hardware.horizon_ms, self.hardware.stopped = 1 << 29, None

    def run(self, duration_ms):
        end_ms = self.hardware.clock.ms + duration_ms
        while self.hardware.clock.ms < end_ms:
            self.watch.step()
            self.watch.rest()

    def pair(self):
        stack = self.stack
        self.watch.notify("on_button", 3)
        self.watch.light()
        self.run(500)
        stack.connect(_PEER)
        stack.exchange_mtu(self.mtu)
        stack.request_pairing()
        stack.ask_passkey()
        self.run(500)
        stack.bond(True, bytes(16))
        stack.encrypt(True, True)
        self.run(500)

    # The worst case: the whole window arrives before the watch looks.
    def send(self, data, count):
        self.replies = 0
        for at in range(0, len(data), self.mtu - 3):
            self.stack.write(_INBOUND, data[at : at + self.mtu - 3])
        for _ in range(2000):
            if self.replies == count:
                return
            self.run(1)
        raise AssertionError((self.replies, count, self.watch.link.answered, self.watch.last_error))

    # Yields whenever garbage should be collected, and each stage's name once it is over.
    def play(self):
        self.pair()
        yield "pairing"
        for name, bursts in self.stages:
            for data, count in bursts:
                self.send(data, count)
                yield
            yield name
        self.stack.disconnect(_PEER)
        self.run(500)
        self.watch.link.radio.close()
        self.run(3000)
        assert not (self.watch.faults or self.watch.link.radio or self.hardware.rules.report()), self.watch.last_error
        yield "leaving"


def modules_used(script_json):
    visit = _Visit(script_json)
    seen, plain_import = set(), builtins.__import__

    def noting_import(*arguments):
        module = plain_import(*arguments)
        seen.update(steady._ours())
        return module

    builtins.__import__ = noting_import
    visit.boot()
    yield from visit.play()
    return list(seen)


# The most that is live in each stage, and what is left afterwards, beyond what the resting watch holds. Names are
# weighed apart, with no fake to share them, so they are interned first.
def peaks(script_json, passing_json):
    import peak

    visit = _Visit(script_json)
    passing = json.loads(passing_json)
    for name in passing:
        __import__(name)
    heap.forget(passing)
    visit.boot()
    found = {name: 0 for name in ["pairing", "leaving", "afterwards"] + [name for name, _ in visit.stages]}
    start, resume, stop, playing = peak.start, peak.resume, peak.stop, visit.play()
    yield
    resting = start()
    for name in playing:
        most = stop()
        if name:
            found[name] = most - resting
        yield
        found["afterwards"] = (start() if name else resume()) - resting
    stop()
    return found


# Proves the measure: a buffer that lives for part of one statement.
def passing_buffer(size):
    import peak

    yield
    before = peak.start()
    for _ in range(5):
        len(bytearray(int(size)))
    return peak.stop() - before
