import pytest

from rigs.probes.visit import passing_buffer
from rigs.targets import link_peak, require
from rigs.targets.interpreters import run_wasm


def test_the_measure_sees_a_buffer_that_lives_for_part_of_a_statement_and_no_garbage():
    require("wasm")
    assert run_wasm(passing_buffer, [b"10000"], runner=link_peak.RUNNER) == pytest.approx(10_100, abs=200)


def test_a_sync_and_an_upload_over_bluetooth_fit_the_stickc_plus():
    live = link_peak.live_bytes("m5stickc-plus")
    assert live["resting"] + 8000 < max(live.values()) <= link_peak.PEAK_LIMIT_BYTES, live
    assert live["afterwards"] < live["resting"] + 6000, live
