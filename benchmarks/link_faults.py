"""Fuzzes the protocol and cuts the power at every flash write of a model, under real MicroPython with littlefs.

python -m benchmarks.link_faults [INPUTS]
"""

import random
import sys

from companion.models import load_model
from rigs.probes import link as probes
from rigs.targets.interpreters import run_unix
from shared_spec.model_file import CONTEXT, GLANCE
from shared_spec.model_packing import pack


def main(inputs="1000000"):
    def model(seed, *kinds):
        return pack({kind: random.Random(seed + kind).randbytes(6100) for kind in kinds})

    rollback = b""
    steps = [model(0, GLANCE, CONTEXT), rollback, rollback, model(10, GLANCE), model(20, CONTEXT), rollback]
    print("Model at boot after each power cut:", run_unix(probes.power_cuts, steps))
    print(f"{inputs} fuzzed inputs:", run_unix(probes.fuzz, [inputs.encode(), pack(load_model().tables)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
