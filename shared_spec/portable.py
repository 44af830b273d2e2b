"""The names that MicroPython's compiler treats specially, so that the same source also imports under CPython."""

import sys

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, TypeAlias, TypeVar

    micropython: Any
    ptr8: TypeAlias = Any
    ptr16: TypeAlias = Any
    ptr32: TypeAlias = Any

    _Constant = TypeVar("_Constant", int, str)

    def const(value: _Constant) -> _Constant: ...

else:
    # Annotations only: a kernel takes its pointers as arguments and never casts.
    ptr8 = ptr16 = ptr32 = object

    if sys.implementation.name == "micropython":
        import micropython

        const = micropython.const
    else:

        def const(value):
            return value

        class micropython:
            viper = native = staticmethod(const)
