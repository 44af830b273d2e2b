"""Starts a probe inside MicroPython and prints its result."""

import gc
import json
import os


def start(module, name, input_count):
    def steps():
        inputs = []
        for number in range(input_count):
            path = "input" + str(number)
            with open(path, "rb") as file:
                inputs.append(file.read(os.stat(path)[6]))  # with no size, megabytes take minutes
        result = getattr(__import__(module, None, None, [name]), name)(*inputs)
        if hasattr(result, "send"):
            result = yield from result
        print("probe result:", json.dumps(result))

    running = steps()

    def step():
        for _ in running:
            gc.collect()
            return True
        return False

    return step
