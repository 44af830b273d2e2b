"""Power cuts, at every program and erase of a real littlefs."""

import json
import subprocess
from binascii import crc32
from contextlib import ExitStack
from pathlib import Path

import pytest
from mpremote.transport import TransportExecError
from mpremote.transport_serial import SerialTransport

from companion.errors import CompanionError
from companion.link.package import library_files
from companion.link.setup import install, library
from companion.link.setup.repl import Repl
from companion.link.setup.update import replace, settle

FEW = ("shared_spec/__init__.py", "shared_spec/portable.py", "wristwake/__init__.py", "wristwake/kernels/trees.py")
THEIRS = {"/lib/wristwake/boards/mine.py": b"pass", "/lib/wristwake/boards/built.mpy": b"M\x06\0\x1f\1\0\x10built.py\0"}
OWN_MAIN = b"from wristwake.watch import Watch\nWatch().run()\n"


class Pipe:
    """Stands where mpremote's transport does."""

    eval = SerialTransport.eval

    def __init__(self, process):
        self._process = process

    def exec(self, code):
        print(json.dumps(code), file=self._process.stdin, flush=True)
        output = ""
        while "\x04" not in output:
            output += self._process.stdout.readline() or "\x04MicroPython ended"
        printed, error = output.split("\x04")
        if error.strip():
            raise TransportExecError(printed.encode(), error)
        return printed.encode()


@pytest.fixture
def board(micropython):
    with ExitStack() as stack:

        def start(files, blocks=64):
            command = [micropython, "-X", "heapsize=16M", Path(__file__).with_name("torn_flash.py"), str(blocks)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            repl = Repl(Pipe(stack.enter_context(subprocess.Popen(command, **pipes))), None)
            for path, content in files.items():
                repl.create(path, content)
            repl.transport.exec("start_recording()")
            return repl

        yield start


@pytest.fixture(autouse=True)
def few_modules(monkeypatch):
    """The cuts take time in proportion to the square of the library's size."""
    for module in (install, library):
        monkeypatch.setattr(module, "library_files", lambda: {name: library_files()[name] for name in FEW})


def sources():
    return {f"/lib/{name}": path.read_bytes() for name, path in install.library_files().items()}


def earlier_release():
    """Every module differs, and a package of modules has since gone."""
    retired = {
        "/lib/wristwake/old/part.mpy": b"M\x06\0\x1f\1\0\x2awristwake/old/part.py\0",
        "/lib/wristwake/face.py": b"",
    }
    return {path: content + b"\0" for path, content in install.build_library("x64").items()} | retired


def checksums(files):
    return {path: crc32(content) for path, content in files.items()}


def outcomes(repl):
    repl.transport.exec("found = outcomes()")
    return repl.transport.eval("found")


@pytest.mark.parametrize("library", [dict, sources, earlier_release])
@pytest.mark.parametrize("own_main", ["none", "kept", "replaced"])
def test_a_cut_at_any_write_leaves_the_old_program_or_the_new(board, library, own_main):
    theirs = THEIRS | ({} if own_main == "none" else {"/main.py": OWN_MAIN})
    main = {"none": install.main_files(None, ()), "kept": {}, "replaced": install.main_files(OWN_MAIN, ())}[own_main]
    old = library() | theirs
    repl = board(old)
    install.install_program(repl, main)
    new = install.build_library(install.processor_of(repl)) | theirs | main
    assert repl.sizes.keys() == new.keys() and not {"/wristwake-update", "/lib/wristwake/old"} & repl.folders
    (before, early_cuts), (after, late_cuts) = outcomes(repl)
    assert (before, after) == (checksums(old), checksums(new))
    assert early_cuts > 30 and late_cuts > 20


def test_neither_package_is_imported_half_changed_and_the_next_install_tidies_up(board):
    old = earlier_release()
    repl = board(old)
    install.install_program(repl, {})
    new = install.build_library(install.processor_of(repl))
    repl.transport.exec("recorded = flash.writes")
    for count in range(0, repl.transport.eval("len(recorded)")):
        cut = f"flash.writes = recorded\ncut_after({count})\n"
        repl.transport.exec(cut + "found = program_after_boot(flash, 'shared_spec')")
        found = repl.transport.eval("found")
        found.pop("/wristwake.py", None)
        assert found in (checksums(old), checksums(new))
        repl.transport.exec(cut)
        settle(Repl(repl.transport, None))
        assert repl.transport.eval("checksums()") in (checksums(old), checksums(new))
        assert "/wristwake-update" not in repl.transport.eval("['/' + name for name in os.listdir('/')]")


def test_one_file_is_replaced_whole(board):
    repl = board(old := {"/main.py": OWN_MAIN})
    replace(repl, "/main.py", new := bytes(5000))
    assert [files for files, _ in outcomes(repl)] == [checksums(old), checksums({"/main.py": new})]


def test_a_long_file_is_copied_and_recognised(board):
    repl = board(files := {"/walk": bytes(range(256)) * 600})
    assert repl.holds(files) == {"/walk"} and repl.read("/walk") == files["/walk"]


def test_an_unchanged_install_writes_nothing(board):
    repl = board({})
    install.install_program(repl, install.main_files(None, ()))
    repl.transport.exec("start_recording()")
    settle(repl)
    install.install_program(repl, install.main_files(None, ()))
    assert repl.transport.eval("flash.writes") == []


def test_a_flash_too_full_for_two_copies_loses_nothing(board):
    refusals = 0
    for blocks in range(26, 50, 2):
        repl = board(old := sources() | {"/walk": bytes(40_000)}, blocks)
        try:
            install.install_program(repl, {})
        except CompanionError as error:
            assert "too full" in str(error) and repl.transport.eval("checksums()") == checksums(old)
            refusals += 1
    assert 0 < refusals < 12 and "/lib/wristwake/__init__.mpy" in repl.sizes


@pytest.mark.parametrize("path", ["/wristwake.py", "/shared_spec/frame.py"])
def test_a_makers_file_that_would_hide_the_library_is_named_and_kept(board, path):
    repl = board({path: b"mine"})
    settle(repl)
    with pytest.raises(CompanionError, match="in place of the library"):
        install.install_program(repl, {})
    assert repl.read(path) == b"mine"


def test_a_backup_holds_all_of_theirs_and_none_of_ours(board, tmp_path):
    stock = install.main_files(None, ())["/main.py"].replace(b"\n", b"\r\n")
    repl = board(earlier_release() | THEIRS | {"/main.py": stock, "/wristwake-update/0": b"half"})
    install.back_up(repl, tmp_path / "saved")
    assert install.read_backup(tmp_path / "saved") == THEIRS
