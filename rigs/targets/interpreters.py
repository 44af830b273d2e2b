"""Runs a probe in real MicroPython: the unix port, which has viper, or WebAssembly, which has 31-bit integers."""

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from companion.link.setup.shorten import module_name
from companion.virtual.interpreter import find_micropython
from rigs.targets.compiled import ROOT, cross_compile, device_sources, installed_source

WASM_PACKAGE = Path(__file__).parent / "node_modules/@micropython/micropython-webassembly-pyscript"

_PACKAGES = {
    "wristwake": "device/wristwake",
    "shared_spec": "shared_spec",
    "companion/virtual/hardware": "companion/virtual/hardware",
    "companion/virtual/firmware": "companion/virtual/firmware",
    "rigs/probes": "rigs/probes",
}
_RUNNER = Path(__file__).with_name("run_wasm.mjs")
_MARK = "probe result: "


def unix_port_with_viper():
    return find_micropython() if platform.machine() in ("x86_64", "AMD64") else None


def run_unix(probe, inputs, wrapper=(), rewrite=lambda source: source, heap="512M", as_installed=False):
    """`wrapper` is a command to run the interpreter under, such as valgrind."""
    with tempfile.TemporaryDirectory() as folder:
        _stage(Path(folder), probe, inputs, rewrite, as_installed)
        command = [
            *wrapper,
            unix_port_with_viper(),
            "-X",
            f"heapsize={heap}",
            "-c",
            "import job\nwhile job.step(): pass",
        ]
        return _result(command, folder)


def run_wasm(probe, inputs, ulab=False, precompile=False, rewrite=lambda source: source, runner=_RUNNER):
    """There is no viper here, so kernels run as bytecode, where any value past 31 bits allocates.

    This build collects garbage only between calls from JavaScript. A probe that needs a collection yields.
    """
    with tempfile.TemporaryDirectory() as folder:
        _stage(Path(folder), probe, inputs, lambda source: without_emitters(rewrite(source)), precompile)
        for name in ("wristwake", "shared_spec") if precompile else ():
            for path in list(Path(folder, name).rglob("*.py")):
                path.with_suffix(".mpy").write_bytes(
                    cross_compile(path.read_text(), "-s", module_name(path.relative_to(folder).as_posix()))
                )
                path.unlink()
        binary = WASM_PACKAGE / ("micropython-ulab.wasm" if ulab else "micropython.wasm")
        return _result(["node", runner, binary], folder)


def without_emitters(source):
    return re.sub(r"@micropython\.(viper|native)\b", "", source)


def _stage(folder, probe, inputs, rewrite, as_installed):
    for name, source in _PACKAGES.items():
        if (ROOT / source).exists():
            shutil.copytree(ROOT / source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for module, source in device_sources().items() if as_installed else ():
        (folder / source.relative_to(ROOT).as_posix().removeprefix("device/")).write_text(installed_source(module))
    for path in folder.rglob("*.py"):
        path.write_text(rewrite(path.read_text()))
    for number, content in enumerate(inputs):
        (folder / f"input{number}").write_bytes(content)
    job = Path(__file__).with_name("job.py").read_text()
    (folder / "job.py").write_text(f"{job}\nstep = start({probe.__module__!r}, {probe.__name__!r}, {len(inputs)})\n")


def _result(command, folder):
    environment = os.environ | {"MICROPYPATH": f"{folder}:.frozen"}
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert _MARK in finished.stdout, (finished.stdout + finished.stderr)[-4000:]
    return json.loads(finished.stdout.rpartition(_MARK)[2])
