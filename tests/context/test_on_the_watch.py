from pathlib import Path

import pytest

from companion.link import connect
from companion.link.session import Refused
from companion.models import Model
from companion.parts.context.features import SPECTRAL_INPUTS
from companion.parts.context.follow import follow
from companion.parts.context.rows import read_rows
from companion.recordings.recording import Recording
from rigs.context_models import random_model, table_of
from shared_spec.model_file import CONTEXT

EXAMPLES = Path(__file__).parents[2] / "examples"


def running(virtual_watch, example, board, motion):
    watch = virtual_watch(board, speed=0, files={"/main.py": (EXAMPLES / example).read_bytes()}, usb_power=False)
    watch.play(motion)
    assert b"Traceback" not in watch.console and b"wristwake:" not in watch.console
    return watch.console.decode().splitlines()


@pytest.mark.parametrize("board", ["t-watch-2020-v1", "waveshare-s3-1.28", "m5stickc-plus"])
def test_the_callback_hears_what_replay_shows(virtual_watch, board, shipped, outing):
    heard = [line[4:] for line in running(virtual_watch, "on_context.py", board, outing) if line.startswith("now ")]
    steady = ["walking", "running", "off-wrist"]  # the watch starts with a jump from lying flat, which replay lacks
    for names in heard, [change["name"] for change in follow(Recording("", outing), shipped).changes()]:
        remaining = iter(names)
        assert all(name in remaining for name in steady) and names[-1] == "off-wrist", names


def test_the_sensor_example_prints_a_table_to_train_on(virtual_watch, outing, tmp_path):
    lines = running(virtual_watch, "own_sensor.py", "m5stickc-plus2", outing[:1500])
    (tmp_path / "rows.csv").write_text("\n".join(line for line in lines if line.count(",") > 9))
    rows = read_rows([tmp_path / "rows.csv"])
    assert rows.columns[:3] == ["light", "sun", "feature_36"] and rows.values.shape[0] >= 20
    assert (rows.values[2:] >= 0).all()


def test_a_watch_without_ulab_refuses_a_spectral_model(virtual_watch):
    with connect(virtual_watch(speed=0).port) as watch:
        with pytest.raises(Refused, match="needs ulab"):
            watch.upload(Model({CONTEXT: table_of(random_model(0, SPECTRAL_INPUTS))}))
        assert not watch.model_state()["parts"]["context"]["uploaded"]
