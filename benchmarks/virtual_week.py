"""A simulated week on the wrist, under MicroPython, with something going wrong every twenty minutes.

uv run python -m benchmarks.virtual_week [--days N] [BOARD...]
"""

import argparse

from companion.boards import board_names
from rigs.mishaps import wear


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=7)
    parser.add_argument("boards", nargs="*", default=board_names()[:-1])
    arguments = parser.parse_args()
    for board in arguments.boards:
        diary = wear(board, arguments.days)
        failures = diary.status["crashes"] + diary.status["broken_rules"] + diary.status["resets"][1:]
        growth = " ".join(f"{size - diary.heap_bytes[0]:+d}" for size in diary.heap_bytes[1:])
        hang = "outlived" if diary.outlived_hang else "FATAL"
        print(f"{board}, {diary.status['time_s'] / 86400:.1f} days")
        print(f"  recovered from {diary.recoveries} of {diary.mishaps} mishaps; the hang was {hang}")
        print(f"  crashes, resets and broken rules: {'; '.join(failures) or 'none'}")
        print(f"  heap against day 1, in bytes: {growth}")
        print(f"  the watch counted {diary.counted}", flush=True)


if __name__ == "__main__":
    main()
