"""Gives back what serving a host took."""

from shared_spec.portable import TYPE_CHECKING
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.link import Link


def drop_commands(link: "Link") -> None:
    for name in "checkup examination field model_state models setup transfer upload".split():  # noqa: SIM905
        unload("link." + name)
    unload("message", "shared_spec.model_file")
    if not link.stream:
        unload("link.stream")


# An unfinished upload stays on flash, to be resumed.
def forget_host(link: "Link") -> None:
    upload, link.upload = link.upload, None
    link.answered = link.meter = None
    for carrier in link.carriers:
        carrier.reader = None
    drop_commands(link)
    unload("link.server", "link.leaving", "once")
    if not link.radio:
        unload("shared_spec.protocol")
    if upload:
        upload[0].close()
