import ast
import re
from importlib import import_module

import pytest

from companion.link.condense import _constants, condense
from companion.link.install import build_library
from companion.link.package import library_files
from tests.targets.compiled import device_sources, installed_source

SOURCE = """
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels import window
from wristwake.kernels.glance import RAISED as RAISED
from wristwake.kernels.network import UNSURE

if TYPE_CHECKING:
    import absent

_HALF = const(3)
WHOLE = const(2 * _HALF)
found = (UNSURE**2, window.WINDOW_SAMPLES, WHOLE - _HALF)
"""


def names_after(source):
    names = {}
    exec(source, names)
    return {name: value for name, value in names.items() if name != "__builtins__"}


def test_only_public_constants_keep_their_names_and_values_stay_the_same():
    plain = names_after(SOURCE)
    assert names_after(condense(SOURCE, "wristwake.own")) == {
        name: plain[name] for name in ("RAISED", "WHOLE", "found")
    }
    assert list(names_after(condense(SOURCE, "wristwake.kernels.own"))) == ["found"]


@pytest.mark.parametrize("module", [name for name in device_sources() if ".kernels." in name])
def test_the_values_put_in_are_those_of_the_imported_kernel(module):
    assert _constants(module).items() <= vars(import_module(module)).items()


# Such as by an import inside a function, which is not rewritten.
def test_no_installed_module_asks_for_a_kernels_constant_by_name():
    gone = {name for module in device_sources() if ".kernels." in module for name in _constants(module)}
    assert len(gone) > 100
    for module in device_sources():
        for node in ast.walk(ast.parse(installed_source(module))):
            if isinstance(node, ast.ImportFrom) and ".kernels." in node.module:
                assert not gone & {alias.name for alias in node.names}, module


def test_every_call_and_raise_stays_on_its_line():
    def places(source):
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call | ast.Raise)]
        return {(type(node), node.lineno) for node in nodes}

    for module, path in device_sources().items():
        source = path.read_text()
        assert places(installed_source(module)) <= places(source), module
        assert installed_source(module).count("\n") == source.count("\n"), module


def test_a_traceback_from_the_compiled_library_leads_to_the_source(virtual_watch):
    main = b"from wristwake.settings import Settings\nSettings().update({'sensitivity': 'much'})"
    virtual = virtual_watch(installed=False, speed=0, strict=False, files=build_library("x64") | {"/main.py": main})
    frames = re.findall(r'File "(\w+/.+)", line (\d+), in (\w+)', virtual.console.decode())
    assert {name.partition("/")[0] for name, _, _ in frames} == {"wristwake", "shared_spec"}
    wanted = [function + "(" for _, _, function in frames[1:]] + ["raise "]
    for (name, number, _), text in zip(frames, wanted, strict=True):
        assert text in library_files()[name].read_text().splitlines()[int(number) - 1]
