import numpy as np
import pytest

from companion.link import LinkLost, connect
from companion.link.stream import Batch, Event, SampleNumbers
from companion.virtual.wearer import Wearer


def batches_of(items):
    return [item for item in items if isinstance(item, Batch)]


def gaps_in(batches):
    ends = [batch.first_sample + len(batch.accel_mg) for batch in batches]
    return [batch.first_sample - end for batch, end in zip(batches[1:], ends) if batch.first_sample != end]  # noqa: B905


@pytest.mark.parametrize(("board", "has_gyro"), [("t-watch-s3", False), ("m5stickc-plus", True)])
def test_played_motion_arrives_unbroken_with_the_gyroscope_where_there_is_one(joined, board, has_gyro):
    made, watch, line = joined(board)
    remote = line.connect()
    assert remote.info.has_gyro == has_gyro
    with remote.stream(gyro=True) as stream:
        made.play(np.tile([300, -500, 800], (100, 1)), np.tile([160, -320, 480], (100, 1)))
        made.run_steps(watch, 3)
        batches = batches_of(stream.read(0))
    assert not gaps_in(batches) and sum(len(batch.accel_mg) for batch in batches) > 55
    assert np.abs(batches[-1].accel_mg - [300, -500, 800]).max() < 30
    assert np.abs(batches[-1].gyro - [160, -320, 480]).max() < 30 if has_gyro else batches[-1].gyro is None
    assert not watch.imu.gyro_on and watch.link.stream is None


def test_a_lost_frame_and_an_overflow_both_show_as_gaps(joined):
    made, watch, line = joined()
    with line.connect().stream() as stream:
        line.lost = {line.frames + 2}
        made.run_steps(watch, 3)
        made.advance(10)
        made.run_steps(watch, 2)
        dropped, overflowed = gaps_in(batches_of(stream.read(0)))
    assert 0 < dropped <= 20 and 240 <= overflowed <= 270


def test_a_stream_ends_when_its_host_goes_away(joined):
    made, watch, line = joined("m5stickc-plus")
    line.lease_s = 3
    line.connect().stream(gyro=True).__enter__()
    made.run_steps(watch, 2.5)
    assert watch.imu.gyro_on and watch.link.busy
    made.run_steps(watch, 3)
    assert not watch.imu.gyro_on and not watch.link.busy


def test_a_watch_whose_clock_outruns_ours_keeps_streaming(joined):
    made, watch, line = joined()
    line.lease_s = 4
    batches = []
    with line.connect().stream() as stream:
        for _ in range(10):
            made.run_steps(watch, 1)
            batches += batches_of(stream.read(0))
    assert not gaps_in(batches) and sum(len(batch.accel_mg) for batch in batches) > 9 * 25


def test_a_restarted_watch_is_named_after_the_samples_before_it(joined):
    made, watch, line = joined()
    with line.connect().stream() as stream:
        made.run_steps(watch, 3)
        watch.sample_count = 0
        made.run_steps(watch, 1)
        assert stream.read(0)
        with pytest.raises(LinkLost, match="restarted"):
            stream.read(0)


def test_sample_numbers_go_on_rising_where_the_watchs_wrap():
    numbers, wrap = SampleNumbers(), 1 << 29
    assert [numbers.unwrap(n) for n in (wrap - 4, 6, wrap - 1, 9)] == [wrap - 4, wrap + 6, wrap - 1, wrap + 9]


def test_events_cues_and_stray_prints_over_the_serial_port(virtual_watch):
    main = b"from wristwake.watch import Watch\nw = Watch()\nw.on_batch(lambda *_: print('caf\\xe9'))\nw.run()\n"
    virtual, wearer = virtual_watch("m5stickc-plus", speed=0, files={"/main.py": main}), Wearer(1)
    with connect(virtual.port) as watch, watch.stream(events=True) as stream:
        virtual.play(
            np.concatenate(
                [wearer.activity("standing", 12), wearer.look("standing", 2)[0], wearer.activity("standing", 3)]
            )
        )
        assert not virtual.status()["lit"]
        cued_at = watch.cue("Look now", 2)
        assert virtual.status()["lit"]
        items = stream.read(0)
        virtual.pull_cable()
        with pytest.raises(LinkLost, match="Lost the watch"):
            for _ in stream:
                pass
    batches, events = batches_of(items), [item for item in items if isinstance(item, Event)]
    assert not gaps_in(batches) and b"caf\xc3\xa9" in virtual.console
    assert [event.name for event in events if event.name != "context"] == ["battery", "steps", "glance", "lower"]
    assert 0 <= cued_at - (batches[-1].first_sample + len(batches[-1].accel_mg)) <= 20


def test_a_gyroscope_stays_on_for_the_stream_whatever_a_program_asks(joined):
    made, watch, line = joined("m5stickc-plus")
    with line.connect().stream(gyro=True) as stream:
        made.run_steps(watch, 1)
        assert watch.imu.set_gyro(True) and watch.imu.set_gyro(False)
        made.run_steps(watch, 3)
        batches = batches_of(stream.read(0))
    assert not gaps_in(batches) and all(batch.gyro is not None for batch in batches) and not watch.imu.gyro_on
