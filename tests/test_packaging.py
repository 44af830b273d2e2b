"""What a user gets who installs the wheel, far from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from companion.link.package import library_files

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def companion(folder, *arguments, **environment):
    """The current folder comes first on the path, so this is the wheel's code."""
    command = [sys.executable, "-m", "companion", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


def test_the_wheel_holds_the_device_code_the_models_and_every_resource(unpacked):
    resources = [path for path in (ROOT / "companion").rglob("*.*") if "__pycache__" not in path.parts]
    wanted = [*library_files(), "wristwake/main.py", *(path.relative_to(ROOT) for path in resources)]
    assert "wristwake/defaults/glance.wwm" in wanted
    assert [name for name in wanted if not (unpacked / name).exists()] == []


def test_the_wheel_installs_on_a_blank_board(unpacked, micropython):
    result = companion(unpacked, "install", "--port", "virtual:t-watch-s3", "--yes")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("typed", "offered"), [("re", "replay"), ("evaluate g", "glance"), ("replay --se", "--sensitivity")]
)
def test_the_shell_completes_commands_and_options(unpacked, typed, offered):
    words = {"COMP_WORDS": f"companion {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert offered in companion(unpacked, _COMPANION_COMPLETE="complete_bash", **words).stdout.split()
