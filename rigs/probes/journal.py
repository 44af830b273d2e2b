"""The journal and the event queue at work in the steady loop. For WebAssembly only, whose files are its own."""

import os

from rigs.probes.steady import allocation
from shared_spec import settings, settings_form


def journal_allocation(motion):
    os.mkdir(settings.DATA_FOLDER)
    with open(settings_form.PATH, "w") as file:
        file.write(settings_form.encode({"radio_every_min": 60}))
    result = allocation(b"t-watch-s3", motion, b"40")
    return dict(result, journal_bytes=os.stat(settings.DATA_FOLDER + "/journal/new")[6])
