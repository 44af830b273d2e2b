"""The journal of telling moments, from which `companion sync` infers looks."""

import os
from array import array

from shared_spec.journal_file import (
    CHECK_FACTOR,
    CHECK_MODULUS,
    CONFIRMED,
    DROPPED,
    FILE_BYTES,
    MISSED,
    VERSION,
)
from shared_spec.portable import TYPE_CHECKING
from shared_spec.protocol import WANT_SAMPLES
from shared_spec.settings import DATA_FOLDER
from wristwake.kernels.glance import HEAD, RING, STILL_SAMPLES

if TYPE_CHECKING:
    from typing import BinaryIO

    from wristwake.watch import Watch

_JOURNAL = DATA_FOLDER + "/journal"


class Journal:
    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self.file: BinaryIO | None = None
        self._missed = False
        self._woke_at = -1000
        self._row = array("H", bytes(6))
        watch.add_service(self)

    def close(self) -> None:
        file, self.file = self.file, None
        try:
            if file:
                file.close()
        except OSError:
            pass  # each entry was flushed, or counted as a fault

    # The file stays open, since opening one allocates. To rotate is to replace the older of the journal's two files.
    def reopen(self, rotate: bool = False) -> None:
        self.close()
        try:
            if rotate:
                from wristwake.journal_rotation import replace_old

                replace_old(_JOURNAL)
            if "journal" not in os.listdir(DATA_FOLDER):
                os.mkdir(_JOURNAL)
            self.file = open(_JOURNAL + "/new", "ab")  # noqa: SIM115
            self.file.seek(0, 2)
        except OSError:
            pass  # no data folder yet, or no room; the next sync or change of settings tries again

    def on_glance(self) -> None:
        self._woke_at = self.watch.sample_count

    def on_lower(self, timed_out: bool) -> None:
        if not timed_out and 0 <= self.watch.sample_count - self._woke_at <= 25:
            self._write(DROPPED)

    def on_button(self, presses: int) -> None:
        watch = self.watch
        if presses == 3:
            pass  # meant for the radio
        elif not watch.screen.lit:
            self._missed = watch.glance.state[STILL_SAMPLES] < 90
        elif 0 <= watch.sample_count - self._woke_at <= 75:
            self._write(CONFIRMED)
        self._woke_at = -1000

    # Only now, so that the light does not wait for the flash.
    def on_screen(self, _: bool) -> None:
        if self._missed:
            self._missed = False
            self._write(MISSED)

    def _write(self, kind: int) -> None:
        file, row, state = self.file, self._row, self.watch.glance.state
        # Dropped wakes are common, and must not push the presses out.
        if not file or (kind == DROPPED and file.tell() >= FILE_BYTES // 2):
            return
        stream = self.watch.link.stream
        if stream and stream.wanted & WANT_SAMPLES:
            return  # whoever is being recorded over the link need not be the journal's wearer
        row[0] = VERSION
        row[1] = kind
        row[2] = 0 if kind == MISSED else self.watch.sample_count - self._woke_at
        try:
            check = 1
            for step in range(4, 516, 4):
                at = state[HEAD] + step
                for axis in range(3):
                    if step == 512:
                        row[axis] = check if axis == 2 else 0
                    elif step > 4:  # the detector's ring holds running sums
                        row[axis] = (state[RING + axis + (at + 4 & 511)] - state[RING + axis + (at & 511)]) & 0xFFFF
                    check = (check * CHECK_FACTOR + row[axis]) % CHECK_MODULUS
                file.write(row)
            file.flush()
            if file.tell() >= FILE_BYTES:
                self.reopen(True)
        except OSError as error:
            self.watch.fault("storage", error)
            self.reopen()
