"""Odd contents under a right checksum: a watch's stream and its list of wearers, and the labelling page's saves."""

import io
import json
import struct
import tempfile
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from companion.field import learnt
from companion.field.archive import Archive
from companion.field.wearers import Wearers
from companion.labelling.label_file import LabelFile
from companion.labelling.server import LabelServer
from companion.link.stream import Batch, Event, SampleNumbers, Stream
from companion.recordings import labels
from companion.recordings.recording import Recording
from rigs.fuzzers.damage import ODD_CELLS, mutate, odd_json, odd_value, tally
from shared_spec import protocol
from wristwake.telling import LAYOUT

_TURNS = {"version": 1, "person": "ben", "handed_to": True, "earlier": [{"person": "ana", "logs": ["1.wwl"]}]}
_LOOK = {"kind": "look", "from_s": 1, "to_s": 2.5, "name": "desk", "source": "cue", "scored": True, "cells": ["a"]}
_SAVE = {"labels": [_LOOK, {"kind": "gesture", "from_s": 3, "to_s": 4, "name": "knock"}], "all_looks_labelled": True}
_STILL = Recording("still", np.zeros((250, 3), np.int16))


def _odd_frame(rng):
    kind = rng.choice((protocol.SAMPLES, protocol.EVENT, protocol.JUDGEMENT, protocol.READING, protocol.READING))
    if kind == protocol.EVENT:
        return kind, odd_json(["gesture", "shake", 70, 25], rng)
    if kind == protocol.SAMPLES:
        return kind, mutate(struct.pack("<IB", 70, 2) + bytes(rng.choice((12, 24))), rng)
    if kind == protocol.JUDGEMENT:
        return kind, mutate(bytes(struct.calcsize(LAYOUT)), rng)
    reading = b"F\0\0\0" + f"40,{rng.choice(ODD_CELLS)},None,0.5\n{rng.choice(ODD_CELLS)}".encode()
    return kind, mutate(reading, rng) if rng.random() < 0.5 else reading


def stream(inputs, seed=0):
    session = SimpleNamespace(pushed=deque(), request=lambda *_: b"", carrier=SimpleNamespace(lease_s=0))

    def read(frame):
        session.pushed = deque([frame])
        listening = Stream(session, SampleNumbers(), 0)
        for item in listening.read():
            if isinstance(item, Batch):
                assert item.gyro is None or item.gyro.shape == item.accel_mg.shape
            elif isinstance(item, Event):
                assert isinstance(item.name, str) and isinstance(item.sample, int) and 0 <= item.age_s < 1e9
        assert all(each.name.isprintable() for each in listening.readings)

    return tally(inputs, seed, _odd_frame, read)


def wearers(inputs, seed=0):
    """A damaged list names nobody, with a warning. A name that is read must do for a folder and a recording."""
    watch, archive = SimpleNamespace(list_files=lambda _: {"turns": 1}), Archive(Path("synced"), "watch")
    names = set()

    def read(data):
        watch.download = lambda _: data
        found = Wearers.read(watch)
        for name in {found.person, *(turn.person for turn in found.earlier)} - names:
            names.add(name)
            assert archive.wearer_folder(name).parent == archive.folder and name.encode() is not None
        return "names nobody" if found == Wearers(handed_to=True) else None

    return tally(inputs, seed, lambda rng: odd_json(_TURNS, rng), read)


def learnt_notes(inputs, seed=0):
    """A damaged note counts every uploaded table as learnt."""
    state = {"parts": {"glance": {"uploaded": True, "crc32": -5}}}
    watch = SimpleNamespace(list_files=lambda _: {"learnt": 1}, model_state=lambda: state)

    def read(data):
        watch.download = lambda _: data
        return "all counts as learnt" if learnt._read(watch) == {"glance": [-5]} else None

    return tally(inputs, seed, lambda rng: odd_json({"version": 1, "parts": {"glance": [7, 8]}}, rng), read)


def label_edits(inputs, seed=0):
    """The check of a save's rows, without the server or the file."""
    file = LabelFile(_STILL, Path("still.labels.csv"))

    def read(body):
        try:
            edited, _ = file._edited(body)
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            OverflowError,
        ):  # which the server answers with a reason
            return "refused"
        spans = [span for spans in labels.spans_by_kind(edited).values() for span in spans]
        assert all(0 <= span.from_s < span.to_s and span.name for span in spans)
        assert all(0 <= look.in_view_s < look.until_s for look in edited.looks)

    return tally(inputs, seed, lambda rng: odd_value(odd_value(_SAVE, rng) if rng.random() < 0.3 else _SAVE, rng), read)


def _reply(server, request):
    """The server's own handler, with memory in place of a socket."""
    sent = []
    connection = SimpleNamespace(makefile=lambda *_: io.BytesIO(request), sendall=sent.append, settimeout=id)
    server.finish_request(connection, ("127.0.0.1", 0))
    head, _, said = b"".join(sent).partition(b"\r\n\r\n")
    return head[9:12], said


def label_requests(inputs, seed=0):
    """Whole requests. A refusal leaves the file as it was, and a save leaves one that opens."""

    def make(rng):
        body, name = odd_json(_SAVE | {"revision": "<revision>"}, rng), "labels"
        length = rng.choice(("", "-1", "²", "9" * 5000, "0", "1")) if rng.random() < 0.05 else "<length>"
        if rng.random() < 0.1:
            name = rng.choice(("", "recording", "revision", "samples", "..", "%00", "labels/", "index.html?a"))
        head = f"{rng.choice(('PUT',) * 9 + ('GET',))} /<key>/{name} HTTP/1.1\r\n"
        head = f"{head}Host: <host>\r\nOrigin: http://<host>\r\nContent-Length: {length}".encode("latin-1")
        return mutate(head, rng) if rng.random() < 0.1 else head, body

    def read(request):
        head, body = request
        before = server.file.revision()
        body = body.replace(b"<revision>", before.encode())
        fields = {"key": server.address.key, "host": f"127.0.0.1:{server.server_port}", "length": len(body)}
        for name, value in fields.items():
            head = head.replace(f"<{name}>".encode(), str(value).encode())
        status, said = _reply(server, head + b"\r\n\r\n" + body)
        assert status != b"500", said
        if status != b"200":
            assert server.file.revision() == before
            return "refused"
        if head.split()[0] == b"PUT":
            assert len(json.loads(said)["labels"]) == len(json.loads(body)["labels"])

    with tempfile.TemporaryDirectory() as folder, LabelServer(_STILL, Path(folder, "still.csv"), None) as server:
        return tally(inputs, seed, make, read, skip_repeats=True)
