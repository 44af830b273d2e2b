"""Reading a traceback that a watch has printed."""

import re

_FRAME = re.compile(r'^ +File "(.+)", line (\d+)', re.MULTILINE)
_LIBRARY = re.compile(r"(^|/)(wristwake|shared_spec)[./]")


def last_line(traceback: str) -> str:
    """The error's type and message, without the REPL's banner that may follow."""
    after_frames = traceback[traceback.rfind('  File "') :].splitlines()
    return after_frames[1].strip() if len(after_frames) > 1 else traceback.strip()


def own_place(traceback: str) -> str | None:
    """The innermost line that is not Wristwake's, as "line 7 of main.py"."""
    own = [(file, line) for file, line in _FRAME.findall(traceback) if not _LIBRARY.search(file)]
    return f"line {own[-1][1]} of {own[-1][0].removeprefix('/')}" if own else None
