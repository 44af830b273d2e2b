import ast
import re
from importlib import import_module

import pytest
from mpremote.transport import TransportExecError

from companion.link.setup import library
from companion.link.setup.condense import _constants, condense
from companion.link.setup.install import install_program
from companion.link.setup.library import build_library
from companion.link.setup.repl import open_repl
from companion.link.setup.shorten import DOCUMENTED_MODULES, private_names, shorten
from rigs.targets.compiled import device_sources, installed_source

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


def test_only_documented_constants_keep_their_names_and_values_stay_the_same():
    plain = names_after(SOURCE)
    assert names_after(condense(SOURCE, "wristwake.glance")) == {
        name: plain[name] for name in ("RAISED", "WHOLE", "found")
    }
    assert list(names_after(condense(SOURCE, "wristwake.own"))) == ["found"]


@pytest.mark.parametrize("module", [name for name in device_sources() if ".kernels." in name])
def test_the_values_put_in_are_those_of_the_imported_kernel(module):
    assert _constants(module).items() <= vars(import_module(module)).items()


# Such as by an import inside a function, which is not rewritten.
def test_no_installed_module_asks_for_a_constant_that_has_lost_its_name():
    gone = {name for module in device_sources() if module not in DOCUMENTED_MODULES for name in _constants(module)}
    assert len(gone) > 100
    for module in device_sources():
        for node in ast.walk(ast.parse(installed_source(module))):
            assert getattr(node, "attr", None) not in gone and getattr(node, "name", None) not in gone, module


def test_private_names_that_meet_in_a_class_stay_apart():
    short = private_names()
    assert len(set(short.values())) < len(short) / 4
    classes = {}
    for path in device_sources().values():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef):
                names = {getattr(each, "attr", getattr(each, "name", None)) for each in ast.walk(node)}
                classes[node.name] = names & set(short), [ast.unparse(base) for base in node.bases]

    def members(name):
        own, bases = classes.get(name, (set(), []))
        return own.union(*map(members, bases))

    assert {"_views", "_byte", "_gyro_plan"} <= members("Qmi8658")
    for name in classes:
        assert len({short[member] for member in members(name)}) == len(members(name)), name


def test_shortened_arguments_hide_nothing():
    source = """
_views = 100
def total(first_part, second_part, third_part=_views, *, scale=1):
    def bump():
        nonlocal third_part
        third_part += 1
    bump()
    return "é", [first_part + second_part for second_part in (second_part, _views)], third_part * scale
"""
    shortened = shorten(source, "wristwake.own")
    assert "first_part" not in shortened and "_views" not in shortened
    assert names_after(shortened)["total"](1, 2, scale=2) == ("é", [3, 101], 202)
    assert names_after(shorten(source, "wristwake.canvas"))["total"](second_part=2, first_part=1)[1] == [3, 101]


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
    frames = re.findall(r'File "((?:wristwake|shared_spec)\.\w+)", line (\d+)', virtual.console.decode())
    lines = [device_sources()[module].read_text().splitlines()[int(number) - 1] for module, number in frames]
    assert frames[-1][0] == "shared_spec.settings"
    assert all(text in line for text, line in zip(["_check(", "check(name", "raise "], lines, strict=True))


@pytest.mark.parametrize(("board", "has_lines"), [("t-watch-s3", True), ("m5stickc-plus", False)])
def test_only_a_board_without_psram_goes_without_some_line_numbers(virtual_watch, monkeypatch, board, has_lines):
    few = {f"wristwake/{name}.py": device_sources()["wristwake"].with_stem(name) for name in ("hooks", "unload")}
    monkeypatch.setattr(library, "library_files", lambda: few)
    virtual = virtual_watch(board, installed=False, speed=0)
    with open_repl(virtual.port) as repl:
        install_program(repl, {})
        # Its one class has a shortened name.
        repl.transport.exec("from wristwake import hooks\nnamed = hooks.__dict__.values()")
        with pytest.raises(TransportExecError) as failure:
            repl.transport.exec("[each().notify('no such hook') for each in named if type(each) is type]")
    assert ('"wristwake.hooks", line 1,' not in failure.value.error_output) == has_lines
    assert '"wristwake.hooks", line' in failure.value.error_output


def test_long_settings_and_paths_keep_their_values():
    source = "from shared_spec.settings import DATA_FOLDER\nfound = {'sensitivity': DATA_FOLDER + '/journal'}"
    assert names_after(condense(source, "wristwake.own")) == {"found": {"sensitivity": "/wristwake-data/journal"}}
