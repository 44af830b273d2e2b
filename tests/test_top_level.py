import ast
import subprocess
import sys
from pathlib import Path

import pytest

import companion


def test_each_name_comes_from_the_home_that_type_checkers_are_told():
    nodes = [node for node in ast.walk(ast.parse(Path(companion.__file__).read_text())) if type(node) is ast.ImportFrom]
    homes = {node.names[0].name: node.module for node in nodes if node.module.startswith("companion.")}
    assert sorted(homes) == dir(companion)
    assert all(getattr(companion, name) is getattr(sys.modules[home], name) for name, home in homes.items())


def test_a_name_loads_only_what_it_needs():
    script = "import sys; from companion import load_model; assert not {'numpy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unknown_name_is_an_import_error():
    with pytest.raises(ImportError, match="train_everything"):
        from companion import train_everything  # noqa: F401
