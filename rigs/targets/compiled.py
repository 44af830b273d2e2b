"""What mpy-cross makes of the device's source."""

import ast
import io
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import mpy_cross

from companion.link.setup.condense import condense, optimisation

ROOT = Path(__file__).parents[2]

_VIPER = 2
_BYTECODE = 0


def device_sources():
    """Each module that runs on the watch, by its dotted name."""
    found = {}
    for folder, package in ((ROOT / "device", "wristwake"), (ROOT, "shared_spec")):
        for path in sorted((folder / package).rglob("*.py")):
            found[".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")] = path
    return found


@cache
def installed_source(module):
    """The text that `companion install` compiles."""
    return condense(device_sources()[module].read_text(), module)


@cache
def cross_compile(source, *options):
    """As for a board without PSRAM, where the heap is short."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.py").write_text(source)
        module = options[options.index("-s") + 1] if "-s" in options else ""
        command = [mpy_cross.mpy_cross, optimisation(module, lean=True), *options, "module.py"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert Path(folder, "module.mpy").exists(), result.stdout + result.stderr
        return Path(folder, "module.mpy").read_bytes()


def viper_functions(source):
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    decorated = [node for node in functions if "micropython.viper" in map(ast.unparse, node.decorator_list)]
    return sorted(decorated, key=lambda node: node.lineno)


def kernels(source, architecture):
    """The machine code of each viper function, by name."""
    if "@micropython.viper" not in source:
        return {}
    names = [node.name for node in viper_functions(source)]
    code = [body for kind, body in _functions(cross_compile(source, f"-march={architecture}")) if kind == _VIPER]
    return dict(zip(names, code, strict=True))


def xtensa_bytes(source):
    """All the machine code, native functions included, that loading the module puts in instruction RAM."""
    if "@micropython." not in source:
        return 0
    return sum(len(body) for kind, body in _functions(cross_compile(source, "-march=xtensawin")) if kind != _BYTECODE)


def _functions(mpy):
    """The kind and body of each function in an .mpy file of version 6, in the order of definition."""
    file = io.BytesIO(mpy)
    assert file.read(4)[:2] == b"M\x06"

    def number():
        value = 0
        while True:
            (byte,) = file.read(1)
            value = value << 7 | byte & 127
            if byte < 128:
                return value

    def skip_constant():
        (kind,) = file.read(1)
        if kind == 10:  # a tuple
            for _ in range(number()):
                skip_constant()
        elif kind >= 5:  # text and bytes, which end in a zero, and numbers in writing
            file.read(number() + (kind <= 6))

    def function():
        header = number()
        kind = header & 3
        yield kind, file.read(header >> 3)
        if kind != _BYTECODE:
            number()  # viper's flags, or where a native function's prelude starts
        for _ in range(number() if header & 4 else 0):
            yield from function()

    names, constants = number(), number()
    for _ in range(names):
        length = number()
        file.read(0 if length & 1 else (length >> 1) + 1)
    for _ in range(constants):
        skip_constant()
    return list(function())
