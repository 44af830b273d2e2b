"""Commands for the report of `companion doctor` and for its guided test. Each loads its code only while it runs."""

import os
from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

import machine

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.link import Link

_RESULTS = DATA_FOLDER + "/checkup.json"
_REPLY_MS = const(500)


# The payload names a section, since all of them would not fit one reply.
def details(link: "Link", section: bytes) -> object:
    from wristwake.link.details import SECTIONS

    unload("link.details")
    if section not in SECTIONS:
        raise ValueError("it does not know that section; run `companion install` to update it")
    return SECTIONS[section](link.watch)


# Shows the test picture for the payload's number of minutes, or until the next cue.
def picture(link: "Link", minutes: bytes) -> None:
    from wristwake.link.card import draw

    unload("link.card")
    if not link.watch.board.panel:
        raise ValueError("it has no screen")
    link.watch.show_message("", 60 * minutes[0])
    draw(link.watch.screen.canvas)


# Stops the trial under way and removes its results. A plan then starts another.
def trial(link: "Link", plan: bytes) -> None:
    if link.trial:
        link.trial.end()
    try:
        os.remove(_RESULTS)
    except OSError:
        pass  # there were none
    if plan:
        from wristwake.link.trial import Trial

        unload("link.trial", "link.trial_steps", "link.trial_wakes")
        Trial(link, plan, _RESULTS)


# Within two seconds, once the reply has got out.
def restart(link: "Link", _: bytes) -> None:
    asked_ms = ticks_ms()
    link.watch.on_second(lambda: ticks_diff(ticks_ms(), asked_ms) > _REPLY_MS and machine.reset())


COMMANDS = {protocol.DETAILS: details, protocol.PICTURE: picture, protocol.TRIAL: trial, protocol.RESTART: restart}
