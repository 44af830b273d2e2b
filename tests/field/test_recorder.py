import json

import numpy as np
import pytest

from companion.errors import CompanionError
from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.plan import encode_plan, load_plan
from companion.link import connect
from companion.recordings.sequences import Sequence, context_sequence, load_sequences
from companion.virtual.wearer import Wearer
from rigs.field_logs import press, press_in
from shared_spec.log_file import KEPT_FREE_BYTES


def answer_cues(simulation, watch, wearer, scenario):
    """Looks half a second after each time the screen says so. Returns all that it said, and when each look began."""
    said, began_s = [], []
    while watch.recorder and watch.recorder.log:
        simulation.play(wearer.activity(scenario, 0.2))
        simulation.run_steps(watch, 0.2)
        if watch.screen.message and watch.screen.message not in said:
            said.append(watch.screen.message)
            if said[-1].startswith("Look,"):
                motion = np.concatenate([wearer.activity(scenario, 0.4), wearer.look(scenario, 3.7)[0]])
                began_s.append(simulation.play(motion))
                simulation.run_steps(watch, len(motion) / 25)
                said.append(watch.screen.message)
    return said, began_s


def test_the_watch_cues_the_wearer_and_sync_labels_the_looks(joined, tmp_path):
    made, watch, line = joined("m5stickc-plus")
    remote = line.connect()
    plan = [Sequence("standing", activity="Stand up.", looks=2, seconds=3), context_sequence("cycling", 4)]
    load_plan(remote, plan, person="Zoë", gyro=True)
    assert watch.screen.message == "1/2 Stand up.\nPress twice to start"
    made.hardware.set_usb_power(False)
    press_in(made, watch, 2)
    said, began_s = answer_cues(made, watch, Wearer(1), "standing")
    assert "Look, and keep looking\n0:15 left" in said and said[-1].startswith("Done. Next:\n2/2 Carry on")
    press_in(made, watch, 2, then_s=11)
    assert watch.screen.message.startswith("Recording done") and not watch.imu.gyro_on and not watch.faults

    looks, context = (each.recording for each in collect(remote, Archive(tmp_path, "w")) if each.kind == "logs")
    first_s, second_s = (look.in_view_s for look in looks.looks)  # a cue waits for a batch, so its time varies
    assert 3.4 < first_s < 5 and second_s - first_s == pytest.approx(began_s[1] - began_s[0], abs=0.3)
    assert (looks.person, len(looks.run_starts), looks.gyro.shape) == ("Zoë", 1, looks.accel_mg.shape)
    assert [span.name for span in context.contexts] == ["cycling"] and not context.all_looks_labelled
    assert context.recorded_s == pytest.approx(4, abs=0.6) and remote.list_files("plan") == {}


def test_the_log_holds_exactly_what_the_sensor_gave(joined, tmp_path):
    made, watch, line = joined("waveshare-s3-1.28")
    remote, given = line.connect(), []
    load_plan(remote, [context_sequence("dancing", 60)])
    watch.on_batch(lambda samples, count: given.append(samples[: 3 * count].tobytes()))
    made.play(Wearer(0).activity("dancing", 20))
    press_in(made, watch, 2, then_s=12)
    assert not [each for each in collect(remote, Archive(tmp_path, "w")) if each.kind == "logs"], "it is still open"
    press_in(made, watch, 1)
    assert "0:5" in watch.screen.message or "0:4" in watch.screen.message
    press_in(made, watch, 2)
    [fetched] = [each for each in collect(remote, Archive(tmp_path, "w")) if each.kind == "logs"]
    assert fetched.recording.recorded_s > 9 and fetched.recording.accel_mg.tobytes() in b"".join(given)


@pytest.mark.parametrize("suddenly", [False, True])
def test_a_full_flash_ends_the_log_cleanly(virtual_watch, tmp_path, suddenly):
    virtual = virtual_watch(speed=0, pixels=False, flash_bytes=5 << 18)
    with connect(virtual.port) as remote:
        load_plan(remote, [context_sequence("running", 3600)])
        if not suddenly:
            virtual.write_file("/other", bytes(remote.status()["flash_free_bytes"] - KEPT_FREE_BYTES - 12_000))
        press(virtual, 2)
        virtual.play(Wearer(0).activity("running", 30))
        if suddenly:
            virtual.inject("full_filesystem")
        virtual.play(Wearer(0).activity("running", 150))
        assert remote.act()["open_log"] is None
        if suddenly:
            virtual.inject("full_filesystem", 0)
        else:
            assert remote.status()["flash_free_bytes"] > 140_000 and not remote.status()["faults"]
        with pytest.warns(UserWarning, match="ends early"):
            [fetched] = [each for each in collect(remote, Archive(tmp_path, "w")) if each.kind == "logs"]
    assert 20 < fetched.recording.recorded_s < 170 and len(fetched.recording.run_starts) == 1


def test_a_plan_under_way_is_replaced_only_by_force(joined):
    made, watch, line = joined()
    remote = line.connect()
    load_plan(remote, load_sequences())
    with pytest.raises(CompanionError, match="--force"):
        load_plan(remote, [context_sequence("rowing", 9)])
    load_plan(remote, [context_sequence("rowing", 9)], force=True)
    press_in(made, watch, 3)
    assert (remote.act()["next"], remote.act()["open_log"]) == ("rowing", None), "three presses are for the radio"
    assert remote.act("cancel plan")["next"] is None


def test_a_plan_that_cannot_fit_is_refused_at_once():
    with pytest.raises(CompanionError, match="holds about"):
        encode_plan(load_sequences() * 10, {})
    with pytest.raises(CompanionError, match="too long"):
        encode_plan(load_sequences(), {"person": "x" * 2000})


def test_the_command_loads_a_plan(companion, micropython):
    code, out, _ = companion("record", "--offline", "--context", "rowing", "--port", "virtual:t-watch-s3", "--json")
    assert code == 0 and json.loads(out)["sequences"] == 1 and json.loads(out)["room_s"] > 35 * 3600
