"""The `companion` entry point."""

import atexit
import errno
import gc
import importlib
import pkgutil
import sys
import warnings

from companion import cli
from companion.cli.app import app
from companion.cli.terminal import tell
from companion.errors import CompanionError
from shared_spec.model_file import ModelError

for module in pkgutil.iter_modules(cli.__path__):
    importlib.import_module(f"{cli.__name__}.{module.name}")


def main() -> None:
    # Collecting over all that numba and polars import would be a fifth of a short command's time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Windows redirects in a legacy encoding, which cannot spell every name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="companion")
    except CompanionError as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except ModelError as error:
        tell(f"Error: The model cannot be used: {error}. Make it again with `companion train`.")
        sys.exit(1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        advice = "Free some space" if error.errno == errno.ENOSPC else "Check the path and its permissions"
        tell(f"Error: {where}{error.strerror or error}. {advice}.")
        sys.exit(1)
