"""Rewrites a device module for mpy-cross, without what only a reader or a type checker needs.

MicroPython folds a const() only within its own module. Elsewhere the name costs a lookup at each use, and heap for as
long as the watch runs. So every constant is replaced by its value, and only those for programs keep their names.
"""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from companion.link.setup.shorten import DOCUMENTED_MODULES, shorten
from shared_spec.settings import default_settings

# On the heap at its peak, where a board without PSRAM has no room for their line numbers.
_WITHOUT_LINES = """
boards.board canvas context context_parts context_table diary diary_files face glance glance_table hooks journal
kernels.detector kernels.pace kernels.window link link.ble link.checksums link.field link.leaving link.model_files
link.model_state link.models link.server link.setup link.transfer link.usb link.window model_places once parts pedometer
sensing sensor_schedule settings settings_file shared_spec.model_file shared_spec.model_layout shared_spec.model_packing
shared_spec.protocol shared_spec.settings shared_spec.settings_form unload
"""
# mpy-cross gives each module its own copy of a string of over 10 letters, unless it has met it as a name. So these are
# put after a name that it folds away.
_LONG_SETTINGS = {name for name in default_settings() if len(name) > 10}
_PACKAGES = ("wristwake", "shared_spec")
_FOR_THE_COMPILER = {"TYPE_CHECKING", "const", "micropython", "ptr8", "ptr16", "ptr32"}

_Edit = tuple[ast.stmt | ast.expr, str]  # a node, and one line of text to stand in its place


def optimisation(module: str, lean: bool) -> str:
    """mpy-cross's option for it. At -O3, each frame of a traceback says line 1."""
    return "-O3" if lean and module.removeprefix("wristwake.") in _WITHOUT_LINES.split() else "-O2"


def condense(source: str, module: str) -> str:
    """`module` is the source's dotted name. Whatever remains stays on its line, so tracebacks lead to the source."""
    tree = ast.parse(source)
    folded = _rewrite(source, _folds(tree, _known_values(tree), keep_public=module in DOCUMENTED_MODULES))
    return shorten(_rewrite(folded, _trimmed_imports(ast.parse(folded))), module)


def _rewrite(source: str, edits: Iterable[_Edit]) -> str:
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
    for node, text in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        head, tail = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        lines[first : last + 1] = [head + text.encode() + tail, *[b"\n"] * (last - first)]
    return b"".join(lines).decode()


def _folds(node: ast.AST, values: dict[str, int | str], keep_public: bool) -> Iterator[_Edit]:
    def definition(name: str) -> str:
        return f"{name} = {values[name]!r}" if keep_public and not name.startswith("_") else "pass"

    match node:
        case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if ast.unparse(node) in values:
            yield node, f"({values[ast.unparse(node)]!r})"
        case ast.BinOp(op=ast.Add(), right=ast.Constant(value=str(tail))) if ast.unparse(node.left) in values:
            yield node, f"({f'{values[ast.unparse(node.left)]}{tail}'!r})"  # one string on the heap, not three
        case ast.Constant(value=str(name)) if name in _LONG_SETTINGS:
            yield node, f"(0 and {name} or {name!r})"
        case ast.Assign() if _constant_name(node) in values:
            yield node, definition(_constant_name(node))
        case ast.ImportFrom():
            # `import NAME as NAME` offers a constant to others.
            offered = [alias for alias in node.names if alias.asname == alias.name and alias.name in values]
            if offered:
                yield node, "; ".join([_import_without(node, offered), *(definition(alias.name) for alias in offered)])
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            yield node, "pass"
        case ast.Name(id="TYPE_CHECKING", ctx=ast.Load()):
            yield node, "False"
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _folds(child, values, keep_public)


def _trimmed_imports(tree: ast.Module) -> Iterator[_Edit]:
    used = _names_used_when_running(tree)
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and (spent := [name for name in node.names if _is_spent(node, name, used)]):
            yield node, _import_without(node, spent)


def _import_without(node: ast.ImportFrom, dropped: list[ast.alias]) -> str:
    names = [alias for alias in node.names if alias not in dropped]
    return ast.unparse(ast.ImportFrom(node.module, names, node.level)) if names else "pass"


def _constant_name(node: ast.AST) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id="const"))):
            return name
    return ""


def _known_values(tree: ast.Module) -> dict[str, int | str]:
    """Each constant that the module defines or imports, by its spelling there: NAME or module.NAME."""
    values: dict[str, int | str] = {}
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                local = alias.asname or alias.name
                if alias.name in (constants := _constants(str(node.module))):
                    values[local] = constants[alias.name]
                values |= {f"{local}.{name}": value for name, value in _constants(_path(node, alias)).items()}
        elif isinstance(node, ast.Assign) and (name := _constant_name(node)):
            values[name] = eval(ast.unparse(node.value), {"const": lambda value: value}, values)
    return values


@cache
def _constants(module: str) -> dict[str, int | str]:
    """Empty for anything but a module of ours."""
    package, *rest = module.split(".")
    spec = find_spec(package) if package in _PACKAGES else None
    if not spec or not rest:
        return {}
    path = Path(str(spec.origin)).parent.joinpath(*rest).with_suffix(".py")
    return _known_values(ast.parse(path.read_text(encoding="utf-8"))) if path.exists() else {}


def _path(node: ast.ImportFrom, alias: ast.alias) -> str:
    return f"{node.module}.{alias.name}"


def _is_spent(node: ast.ImportFrom, alias: ast.alias, used: set[str]) -> bool:
    if (alias.asname or alias.name) in used:
        return False
    if node.module == "shared_spec.portable":
        return alias.name in _FOR_THE_COMPILER
    return alias.name in _constants(str(node.module)) or bool(_constants(_path(node, alias)))


def _names_used_when_running(node: ast.AST) -> set[str]:
    """MicroPython evaluates neither annotations nor the decorators that choose an emitter."""
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, ast.Attribute) and ast.unparse(node) in ("micropython.viper", "micropython.native"):
        return set()
    hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
    return set().union(*(_names_used_when_running(child) for child in ast.iter_child_nodes(node) if child not in hints))
