"""Runs the same device code on every target that can be had without a board.

A probe is a function in MicroPython's subset, in a module under `probes/`. It takes bytes and returns anything that
JSON can hold. `run(target, probe, *inputs)` gives its result on one of `TARGETS`, or on "wasm-ulab".
"""

import json
import os
import shutil

import pytest

from rigs.targets import interpreters, riscv, xtensa

TARGETS = ("cpython", "viper", "wasm", "xtensa", "riscv")
PROCESSORS = {"xtensa": xtensa.Processor, "riscv": riscv.Processor}


def run(target, probe, *inputs):
    require(target)
    inputs = [bytes(each) for each in inputs]
    if target == "viper":
        return interpreters.run_unix(probe, inputs)
    if target in ("wasm", "wasm-ulab"):
        return interpreters.run_wasm(probe, inputs, ulab=target == "wasm-ulab")
    if target in PROCESSORS:
        with PROCESSORS[target]() as processor, processor.running_kernels():
            return json.loads(json.dumps(probe(*inputs)))
    return json.loads(json.dumps(probe(*inputs)))


def require(target):
    """Skip the test if the target's tools are missing, except in CI, where that is a failure."""
    if target in PROCESSORS and not shutil.which(qemu := PROCESSORS[target].qemu[0]):
        missing = f"{qemu}: install Debian's qemu-user"
    elif target.startswith("wasm") and not (shutil.which("node") and interpreters.WASM_PACKAGE.exists()):
        missing = "MicroPython's WebAssembly build: install Node.js and run `npm ci --prefix rigs/targets`"
    elif target == "viper" and not interpreters.unix_port_with_viper():
        missing = "MicroPython's unix port on x86-64"
    else:
        return
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"Needs {missing}.")
