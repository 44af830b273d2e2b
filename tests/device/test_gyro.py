"""The gyroscope is on while anyone wants it."""

import pytest

CONTEXT, STREAM = 2, 4


@pytest.mark.parametrize("board", ["m5stickc-plus", "waveshare-s3-1.28"])
def test_it_goes_off_with_the_last_who_asked(started, board):
    sim, watch = started(board)
    assert watch.imu.set_gyro(True) and watch.imu.ask_gyro(CONTEXT, True) and watch.imu.ask_gyro(CONTEXT, False)
    sim.run_steps(watch, 6)
    assert watch.imu.gyro_ready and not watch.imu.set_gyro(False) and not watch.faults


def test_the_context_waits_while_a_stream_needs_every_sample(started):
    _, watch = started("m5stickc-plus")
    watch.imu.ask_gyro(STREAM, False, True)
    assert not watch.imu.ask_gyro(CONTEXT, True)
    assert watch.imu.ask_gyro(STREAM, False)
