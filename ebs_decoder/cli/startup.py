"""Starting quickly: for one clip, or even a thousand, loading takes longer than decoding."""

import gc
import os
from typing import Any

from .terminal import warn

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def begin_loading() -> None:
    """Call before NumPy is imported."""
    gc.disable()  # imports make many objects and no garbage
    for variable in _THREAD_VARIABLES:  # a clip's matrices are too small to share among threads
        os.environ.setdefault(variable, "1")


def end_loading() -> None:
    """Call before the first kernel runs. It does nothing without `begin_loading`."""
    if not gc.isenabled():
        _announce_compiling()
        _load_kernels_without_compiler()
        gc.freeze()
        gc.enable()


def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        process: int | None = os.getpid()  # forked workers stay quiet

        def on_start(self, _: Any) -> None:
            if self.process == os.getpid():
                self.process = None
                warn("compiling kernels for this machine; later runs start faster")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


def _load_kernels_without_compiler() -> None:
    """Before reading its cache, numba imports all that it can compile, and scipy.linalg with it.

    Cached machine code needs only numba's runtime, unless it hashes strings, which no kernel of ours does.
    On a miss, the compiler does those imports itself.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    if not all(
        hasattr(FunctionCache, name) for name in ("_load_overload", "_guard_against_spurious_io_errors")
    ):
        return

    def load_overload(cache: Any, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    FunctionCache.load_overload = load_overload  # type: ignore[method-assign]
