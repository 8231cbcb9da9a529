"""The one way that kernels are compiled.

numba's cache misses edits to a callee in another file, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])
_DEFAULTS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _OptionalCache(FunctionCache):
    """numba fails the call if a cache file is damaged or the disk is full. Here that costs a compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._emptied_on_failure():
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._emptied_on_failure():
            super().save_overload(signature, compiled)

    @contextmanager
    def _emptied_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # pickle fails in many ways on damaged bytes
            with suppress(OSError):
                self.flush()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """``numba.njit`` on first call, without the GIL, and cached on disk wherever a folder is writable."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(**_DEFAULTS, **options)(function)
        with suppress(RuntimeError):  # read-only install and home: compile in every process
            dispatcher._cache = _OptionalCache(function)  # all that enable_caching does
        return cast(Function, dispatcher)

    return decorate
