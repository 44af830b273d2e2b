"""The host's end of the virtual watch's process: carries calls and serial bytes, and paces the virtual clock."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from companion.errors import CompanionError

_IDLE_STEP_MS = 50
_LONGEST_LAG_MS = 1000
_UNRESPONSIVE_S = 3.0
_CALL_TIMEOUT_S = 120.0


@dataclass
class _Call:
    at_ms: int
    message: dict[str, Any]
    payload: bytes


@dataclass
class _Pace:
    """Maps the desktop's time to the watch's."""

    speed: float
    origin_ms: float = 0.0
    origin_s: float = field(default_factory=time.monotonic)

    def due_ms(self) -> int:
        return int(self.origin_ms + (time.monotonic() - self.origin_s) * 1000 * self.speed)

    def follow(self, now_ms: int) -> None:
        """The watch may have run ahead of us, or be too slow to keep up."""
        due_ms = self.due_ms()
        if not now_ms <= due_ms <= now_ms + _LONGEST_LAG_MS:
            self.origin_ms, self.origin_s = min(max(due_ms, now_ms), now_ms + _LONGEST_LAG_MS), time.monotonic()


class Bridge:
    def __init__(self, command: list[str], options: dict[str, Any], speed: float, log: Path) -> None:
        self.now_ms = 0
        # Called on the bridge's thread with (value, payload): "serial", "tick", and whatever the guest notifies.
        self.listeners: dict[str, Callable[[Any, bytes], None]] = {}
        self._pace, self._log = _Pace(speed), log
        self._changed = threading.Condition()
        self._calls: deque[_Call] = deque()
        self._replies: dict[int, tuple[dict[str, Any], bytes]] = {}
        self._ids = itertools.count()
        self._turns = 0
        self._ended = self._closing = False
        with log.open("wb") as errors:
            # In a session of its own (on Windows, a group), so that Ctrl-C at our terminal does not reach it.
            self._process: Any = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self._send(options)
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def start(self) -> None:
        """Calls posted before this are made before the watch boots."""
        self._thread.start()

    def post(self, name: str, *arguments: Any, payload: bytes = b"", call_id: int | None = None) -> None:
        """Make a call without waiting for it."""
        message = {"call": name, "arguments": arguments, "id": call_id}
        with self._changed:
            at_ms = min(self._pace.due_ms(), self.now_ms + _LONGEST_LAG_MS) if self._turns else 0
            self._calls.append(_Call(at_ms, message, payload))
            self._changed.notify_all()

    def call(self, name: str, *arguments: Any, payload: bytes = b"") -> Any:
        call_id = next(self._ids)
        self.post(name, *arguments, payload=payload, call_id=call_id)
        self._wait_for(lambda: call_id in self._replies)
        reply, data = self._replies.pop(call_id)
        if "error" in reply:
            raise CompanionError(f"The virtual watch refused {name}: {reply['error']}.")
        return reply.get("value", data)

    def wait_until(self, ms: int) -> None:
        self._wait_for(lambda: self.now_ms >= ms)

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        with self._changed:
            while not condition():
                if self._ended:
                    raise CompanionError(f"The virtual watch has stopped. {self._log.read_text()[-2000:]}".strip())
                if not self._changed.wait(_CALL_TIMEOUT_S):
                    raise CompanionError("The virtual watch's code is stuck in a loop that never waits. Restart it.")

    def interrupt_if_stuck(self) -> None:
        """Code that touches no hardware never takes its turn with us, so only a signal can bring it a Ctrl-C."""
        turns = self._turns

        def check() -> None:
            if self._turns == turns and not self._closing and os.name == "posix":
                self._process.send_signal(signal.SIGINT)

        timer = threading.Timer(_UNRESPONSIVE_S, check)
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._process.kill()
        self._process.wait()
        if self._thread.ident:
            self._thread.join()
        self._process.stdout.close()
        with suppress(OSError):
            self._process.stdin.close()

    def _send(self, message: Any, payload: bytes = b"") -> None:
        text = json.dumps(message, ensure_ascii=False).encode()
        self._process.stdin.write(b"%08x%08x" % (len(text), len(payload)) + text + payload)
        self._process.stdin.flush()

    def _receive(self) -> tuple[dict[str, Any], bytes]:
        while line := self._process.stdout.readline():
            printed, mark, header = line.partition(b"\x1e")
            if printed:  # help() and mem_info() write straight to stdout
                self.listeners["serial"](None, printed.replace(b"\n", b"\r\n"))
            if mark:
                message, size = json.loads(header)
                payload = self._process.stdout.read(size)
                if "notice" not in message:
                    return message, payload
                self.listeners[message["notice"]](message["value"], payload)
        raise BrokenPipeError

    def _serve(self) -> None:
        try:
            with suppress(OSError):
                while not self._closing:
                    self._take_turn()
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _take_turn(self) -> None:
        state, output = self._receive()
        if output:
            self.listeners["serial"](None, output)
        now_ms = state["now_ms"]
        self.listeners["tick"](now_ms, b"")
        with self._changed:
            self.now_ms = now_ms
            self._turns += 1
            self._pace.follow(now_ms)
            self._changed.notify_all()
            if not state["busy"]:
                self._idle()
            due = []
            # A call takes effect at the moment it was made, which matters to a watch that hears only while awake.
            while self._calls and (self._calls[0].at_ms <= now_ms or state["busy"]):
                due.append(self._calls.popleft())
            until_ms = now_ms if due or state["busy"] else self._calls[0].at_ms if self._calls else self._pace.due_ms()
        for call in due:
            self._send(call.message, call.payload)
            if call.message["id"] is not None:
                reply = self._receive()
                with self._changed:
                    self._replies[call.message["id"]] = reply
                    self._changed.notify_all()
        self._send({"until_ms": until_ms})

    def _idle(self) -> None:
        speed = self._pace.speed
        behind_ms = self._pace.due_ms() - self.now_ms
        timeout_s = max(0, _IDLE_STEP_MS - behind_ms) / 1000 / speed if speed else None
        self._changed.wait_for(lambda: self._calls or self._closing, timeout_s)
