"""The one way that kernels are compiled.

numba's cache misses edits to a callee in another file, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])
_DEFAULTS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
uncached: list[str] = []  # an entry for each kernel that could not be saved


class _OptionalCache(FunctionCache):
    """numba fails the call if a cache file is damaged or the disk is full. Here that costs a compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # pickle fails in many ways on damaged bytes
            self._empty()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            uncached.append(self.cache_path)
            self._empty()

    def _empty(self) -> None:
        with suppress(OSError):
            self.flush()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """``numba.njit`` on first call, without the GIL, and cached on disk wherever a folder is writable."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(**_DEFAULTS, **options)(function)
        try:
            dispatcher._cache = _OptionalCache(function)  # all that enable_caching does
        except RuntimeError:  # read-only install and home: compile in every process
            uncached.append(function.__name__)
        return cast(Function, dispatcher)

    return decorate
