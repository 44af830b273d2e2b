"""Serves the labelling page for one recording, to this computer's browser alone."""

import hashlib
import json
import math
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from companion.errors import CompanionError
from companion.files import write_atomically
from companion.recordings import labels
from companion.recordings.formats.opening import on_disk
from companion.recordings.recording import Look, Recording, Span
from shared_spec.frame import RATE_HZ

MAX_BODY_BYTES = 8_000_000
MAX_NAME_CHARS = 200

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class LabelServer(ThreadingHTTPServer):
    """The address holds a random key, which keeps out other users of this computer as well as other sites."""

    def __init__(self, recording: Recording, path: Path, decisions: dict[str, list[Span]], port: int = 0) -> None:
        if on_disk(path) != path:
            raise CompanionError(
                f"Labels cannot be saved inside {on_disk(path)}. Import it first, and label the result."
            )
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise CompanionError(f"Port {port} cannot be used ({error.strerror}). Leave out --http-port.") from None
        self.recording, self.decisions = recording, decisions
        self.labels_path = labels.labels_path(path)
        self.key = secrets.token_urlsafe(12)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.key}/"
        self.saves = 0
        self._revision: str | None = None
        self._unknown = labels.Unknown()
        self._lock = threading.Lock()

    def describe(self) -> dict[str, Any]:
        with self._lock:
            revision = self._catch_up()
            recording, unknown = self.recording, self._unknown
        rows = [
            {"kind": "look", "from_s": look.in_view_s, "to_s": look.until_s, "name": look.scenario}
            | {"source": look.source, "scored": look.scored, "cells": unknown.cells.get(("look", look), [])}
            for look in recording.looks
        ]
        for kind, spans in (("context", recording.contexts), ("scenario", recording.scenarios)):
            rows += [{"kind": kind, **asdict(span), "cells": unknown.cells.get((kind, span), [])} for span in spans]
        return {
            **{name: getattr(recording, name) for name in ("name", "person", "wrist", "duration_s", "run_starts")},
            "all_looks_labelled": recording.all_looks_labelled and not recording.completeness_assumed,
            "rate_hz": RATE_HZ,
            "labels": rows,
            "labels_file": self.labels_path.name,
            "decisions": {title: [asdict(span) for span in spans] for title, spans in self.decisions.items()},
            "revision": revision,
        }

    def _catch_up(self) -> str:
        """Read the label file again if it has changed. Returns its revision."""
        if (revision := self._revision_on_disk()) != self._revision:
            if self.labels_path.exists():
                self.recording = replace(self.recording)
                self._unknown = labels.read_labels(self.recording, self.labels_path)
            self._revision = revision
        return revision

    def save(self, body: Any) -> str:
        """Replace the labels with the page's, unless the file has changed since the page read it."""
        edited, cells = self._with_labels(body)
        with self._lock:
            if body["revision"] != self._catch_up():
                raise _Refusal(HTTPStatus.CONFLICT, "The labels were changed elsewhere. Reload the page to see them.")
            backup = self.labels_path.with_name(self.labels_path.name + ".bak")
            if not self.saves and self.labels_path.exists() and not backup.exists():
                write_atomically(backup, self.labels_path.read_bytes())
            unknown = replace(self._unknown, cells=cells)
            labels.write_labels(edited, self.labels_path, unknown)
            self.recording, self._unknown, self._revision = edited, unknown, self._revision_on_disk()
            self.saves += 1
            return self._revision

    def _with_labels(self, body: Any) -> tuple[Recording, dict[tuple[str, Look | Span], list[str]]]:
        """Also returns each label's cells in the user's own columns, which the page carries along."""
        edited = replace(self.recording, looks=[], contexts=[], scenarios=[], completeness_assumed=False)
        edited.all_looks_labelled = bool(body["all_looks_labelled"])
        cells: dict[tuple[str, Look | Span], list[str]] = {}
        for row in body["labels"]:
            name, from_s, to_s = " ".join(row["name"].split()), round(row["from_s"], 3), round(row["to_s"], 3)
            if not (0 <= from_s < min(to_s, edited.duration_s) and math.isfinite(to_s)):
                raise ValueError("a label must start within the recording, and end after it starts")
            if len(name) > MAX_NAME_CHARS or not (name or row["kind"] == "look"):
                raise ValueError(f"a context or scenario needs a name of up to {MAX_NAME_CHARS} characters")
            label: Look | Span
            if row["kind"] == "look":
                edited.looks.append(label := Look(from_s, to_s, str(row["source"]), bool(row["scored"]), name))
            else:
                spans = {"context": edited.contexts, "scenario": edited.scenarios}[row["kind"]]
                spans.append(label := Span(name, from_s, to_s))
            carried = row.get("cells", self._unknown.cells.get((row["kind"], label), []))
            cells[row["kind"], label] = [str(cell) for cell in carried[: len(self._unknown.columns)]]
        return edited, cells

    def _revision_on_disk(self) -> str:
        return hashlib.sha256(self.labels_path.read_bytes()).hexdigest() if self.labels_path.exists() else ""


class _Handler(BaseHTTPRequestHandler):
    server: LabelServer
    timeout = 30

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_PUT(self) -> None:
        self._answer(self._put)

    def log_message(self, format: str, *args: Any) -> None: ...

    def _answer(self, method: Callable[[str], tuple[str, bytes]]) -> None:
        status, kind = HTTPStatus.OK, "text/plain"
        try:
            kind, body = method(self._checked_name())
        except _Refusal as refusal:
            status, body = refusal.status, str(refusal).encode()
        except (CompanionError, OSError) as error:
            status, body = HTTPStatus.INTERNAL_SERVER_ERROR, str(error).encode(errors="replace")
        with suppress(ConnectionError):  # the tab was closed
            self.send_response(status)
            for name, value in {
                **_HEADERS,
                "Content-Type": f"{kind}; charset=utf-8",
                "Content-Length": len(body),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def _checked_name(self) -> str:
        """A site can point its own name at 127.0.0.1, or post across origins; Host and Origin show both."""
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        hosts = [f"{name}:{self.server.server_port}" for name in ("127.0.0.1", "localhost")]
        key, slash, name = self.path.removeprefix("/").partition("/")
        origins = [f"http://{host}", None] if self.command == "GET" else [f"http://{host}"]
        known = slash and secrets.compare_digest(key.encode(), self.server.key.encode())
        if host not in hosts or origin not in origins or not known:
            raise _Refusal(HTTPStatus.FORBIDDEN, "Open the address that `companion label` printed.")
        return name or "index.html"

    def _get(self, name: str) -> tuple[str, bytes]:
        if name == "recording":
            return "application/json", json.dumps(self.server.describe()).encode()
        if name == "samples":
            return "application/octet-stream", self.server.recording.accel_mg.tobytes()
        if file := next((file for file in _PAGE.iterdir() if file.name == name), None):
            return _TYPES[file.suffix], file.read_bytes()
        raise _Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")

    def _put(self, name: str) -> tuple[str, bytes]:
        if name != "labels":
            raise _Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Labels may take up to {MAX_BODY_BYTES} bytes.")
        try:
            return "text/plain", self.server.save(json.loads(self.rfile.read(int(length)))).encode()
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise _Refusal(HTTPStatus.BAD_REQUEST, f"These labels cannot be saved: {error}.") from None
