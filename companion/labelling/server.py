"""Serves the labelling page for one recording, to this computer's browser alone."""

import json
import secrets
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from companion.errors import CompanionError
from companion.labelling.address import Address
from companion.labelling.label_file import ChangedElsewhere, LabelFile
from companion.labelling.review import questions
from companion.recordings import labels
from companion.recordings.formats.opening import on_disk
from companion.recordings.recording import Recording, Span
from shared_spec.frame import RATE_HZ

MAX_BODY_BYTES = 8_000_000

_ZONES_CHANGE_EVERY_S = 1800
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
    """The address holds a random key, which keeps out other users of this computer as well as other sites.

    With no `decisions` the page is blind.
    """

    def __init__(
        self, recording: Recording, path: Path, decisions: dict[str, list[Span]] | None, port: int = 0
    ) -> None:
        if on_disk(path) != path:
            raise CompanionError(
                f"Labels cannot be saved inside {on_disk(path)}. Import it first, and label the result."
            )
        self.recording, self.decisions = recording, decisions
        self.shows = f"{zlib.crc32(repr(decisions).encode()):08x}"  # tells a page left open that it is out of date
        self.file = LabelFile(recording, labels.labels_path(path))
        self.address = Address(recording, self.file.path)
        super().__init__(("127.0.0.1", port or self.address.port), _Handler, bind_and_activate=False)
        try:
            self.server_bind()
        except OSError as error:
            if port:
                self.socket.close()
                raise CompanionError(f"Port {port} cannot be used ({error.strerror}). Leave out --http-port.") from None
            warnings.warn(f"Port {self.address.port} is in use, so this page has a new address.", stacklevel=2)
            self.server_address = ("127.0.0.1", 0)
            self.server_bind()
        else:
            self.address.port = self.server_port
        self.server_activate()
        self.address.keep()
        self.url = f"http://127.0.0.1:{self.server_port}/{self.address.key}/"

    def server_close(self) -> None:
        super().server_close()
        self.address.keep()

    def describe(self) -> dict[str, Any]:
        """All that editing does not change."""
        recording, decisions = self.recording, self.decisions or {}
        return {
            **{name: getattr(recording, name) for name in ("name", "person", "wrist", "run_starts")},
            "duration_s": round(recording.duration_s, 3),
            "rate_hz": RATE_HZ,
            "clock": list(_clock(recording)),
            "identity": self.address.identity,
            "labels_file": self.file.path.name,
            "shows": self.shows,
            "blind": self.decisions is None,
            "decisions": {title: [asdict(span) for span in spans] for title, spans in decisions.items()},
            "questions": questions(recording, decisions),
        }


def _clock(recording: Recording) -> Iterator[tuple[float, float | None, str]]:
    """Wherever the wall clock jumps: the time in the file, the clock's seconds since 1970 if known, and its zone."""
    starts_s = [0.0, *(at_s for at_s, _ in recording.clock_changes)]
    for at_s, end_s in zip(starts_s, [*starts_s[1:], recording.duration_s], strict=True):
        zone = None
        while at_s < end_s and (moment := recording.time_at(at_s)):
            shown_s = moment.replace(tzinfo=UTC).timestamp()
            if zone != (zone := moment.tzname() or ""):
                yield at_s, shown_s, zone
            at_s += _ZONES_CHANGE_EVERY_S - round(shown_s, 3) % _ZONES_CHANGE_EVERY_S
        if zone is None:
            yield at_s, None, ""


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
        known = slash and secrets.compare_digest(key.encode(), self.server.address.key.encode())
        if host not in hosts or origin not in origins or not known:
            raise _Refusal(HTTPStatus.FORBIDDEN, "Open the address that `companion label` printed.")
        return name or "index.html"

    def _get(self, name: str) -> tuple[str, bytes]:
        if name == "recording":
            return "application/json", json.dumps(self.server.describe()).encode()
        if name == "labels":
            return "application/json", json.dumps(self.server.file.read()).encode()
        if name == "revision":
            return "application/json", json.dumps([self.server.file.revision(), self.server.shows]).encode()
        if name == "samples":
            return "application/octet-stream", self.server.recording.accel_mg.tobytes()
        if file := next((file for file in _PAGE.iterdir() if file.name == name), None):
            return _TYPES[file.suffix], file.read_bytes()
        raise _Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")

    def _put(self, name: str) -> tuple[str, bytes]:
        if name != "labels":
            raise _Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 20 or int(length) > MAX_BODY_BYTES:
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Labels may take up to {MAX_BODY_BYTES} bytes.")
        try:
            saved = self.server.file.save(json.loads(self.rfile.read(int(length))))
        except ChangedElsewhere:
            raise _Refusal(HTTPStatus.CONFLICT, "The labels were changed elsewhere.") from None
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise _Refusal(HTTPStatus.BAD_REQUEST, f"These labels cannot be saved: {error}.") from None
        return "application/json", json.dumps(saved).encode()
