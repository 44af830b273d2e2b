from companion.link import connect
from companion.link.setup.repl import open_repl
from shared_spec.protocol import RELEASE
from shared_spec.settings_form import PATH

THEIRS = {"/lib/wristwake/boards/mine.py": b"pass", "/lib/other.py": b"pass", "/main-1.py": b"print('mine')"}
LOG = {"/wristwake-data/logs/walk.wwl": b"steps"}


def listing(virtual):
    with open_repl(virtual.port) as repl:
        return set(repl.sizes), repl.folders


def test_version(companion):
    assert companion("--version")[:2] == (0, f"Wristwake {RELEASE}\n")


def test_uninstall_keeps_all_but_our_code_unless_told_otherwise(virtual_watch, companion):
    virtual = virtual_watch("generic", speed=0, files=THEIRS | LOG, settings={"sensitivity": 61, "journal": "off"})
    stored = virtual.read_file(PATH)
    code, _, err = companion("uninstall", "--erase-data", "--port", virtual.port)
    assert code == 1 and "Nothing was removed" in err
    with connect(virtual.port) as watch:
        assert watch.settings()["sensitivity"] == 61

    code, out, _ = companion("uninstall", "--port", virtual.port)
    assert code == 0 and "Kept the wearer's data" in out and "/main-1.py" in out
    assert {path for path in listing(virtual)[0] if not path.startswith("/wristwake-data/")} == set(THEIRS)
    assert all(virtual.read_file(path) == content for path, content in (LOG | {PATH: stored}).items())

    code, out, _ = companion("uninstall", "--erase-data", "--yes", "--port", virtual.port)
    assert code == 0 and "was not on the board" in out and "Erased" in out
    assert listing(virtual) == (set(THEIRS), {"/", "/lib", "/lib/wristwake", "/lib/wristwake/boards"})


def test_uninstall_keeps_a_makers_main_and_needs_no_free_flash(virtual_watch, companion):
    main = b"import wristwake\n"
    virtual = virtual_watch("generic", speed=0, strict=False, files={"/main.py": main}, flash_bytes=1 << 20)
    virtual.inject("full_filesystem")
    code, out, err = companion("uninstall", "--port", virtual.port)
    assert code == 0 and "Kept your main.py" in out, err
    assert virtual.read_file("/main.py") == main and "/lib/wristwake" not in listing(virtual)[1]
