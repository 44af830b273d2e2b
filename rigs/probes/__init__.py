"""Functions in MicroPython's subset that the harnesses run on each target."""
