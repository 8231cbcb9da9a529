"""The one way that kernels are compiled.

numba's cache misses edits to a callee in another file, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
_DEFAULTS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """``numba.njit`` on first call, without the GIL, and cached on disk wherever a folder is writable."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(**_DEFAULTS, **options)(function)
        with suppress(RuntimeError):  # read-only install and home: compile in every process
            dispatcher.enable_caching()
        return cast(Function, dispatcher)

    return decorate
