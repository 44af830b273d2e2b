import io

import pytest
from rich.console import Console

from companion import demo
from companion.errors import CompanionError
from companion.models import read_model
from companion.recordings.read import read_recording


def test_the_demo_records_trains_uploads_and_catches_glances(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "_SHOW_SPEED", 100)
    console = Console(file=io.StringIO(), force_terminal=True, width=80)
    result = demo.run_demo(console, "t-watch-s3", 1, tmp_path, force=False)
    assert result["looks"] == 6 and result["caught"] >= 5 and result["unasked_wakes"] <= 1
    assert len(read_recording(tmp_path / "demo.csv").looks) == result["recorded_looks"] >= 28
    assert read_model(tmp_path / "demo.wwm").tables
    shown = console.file.getvalue()
    assert shown.count(" lit at ") == result["caught"] and "▀" in shown

    with pytest.raises(CompanionError, match="already exists"):
        demo.run_demo(console, "t-watch-s3", 1, tmp_path, force=False)
