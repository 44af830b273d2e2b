"""The diary on real littlefs that something else fills for a while."""

import numpy as np
import pytest

from rigs import diaries
from rigs.probes import diary as probe
from rigs.targets import run


@pytest.mark.parametrize(
    ("full_min", "lived_min", "written_min", "losses", "files_left"),
    [(3, 48, 48, [], 3), (30, 81, 30, [51], 3), (200, 186, 60, [0, 126], 2)],
)
def test_minutes_wait_for_room_and_old_days_go_only_if_none_comes(full_min, lived_min, written_min, losses, files_left):
    minutes = diaries.simulated_minutes(lived_min)
    files = diaries.from_hex(run("viper", probe.on_a_full_flash, minutes, b"3", b"%d" % full_min))
    assert len(diaries.as_rows(files)) == written_min == lived_min - sum(losses)
    assert list(np.frombuffer(files.get("lost", b""), "<u2")) == losses
    assert len([name for name in files if name.isdigit()]) == files_left
