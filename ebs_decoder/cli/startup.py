"""Starting quickly: for one clip, or even a thousand, loading takes longer than decoding."""

import gc
import os
import threading
from contextlib import suppress
from typing import Any

from ..errors import EbsError
from .signals import hold, release
from .terminal import warn

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_compiled = threading.Event()


def begin_loading() -> None:
    """Call before NumPy is imported."""
    gc.disable()  # imports make many objects and no garbage
    for variable in _THREAD_VARIABLES:  # a clip's matrices are too small to share among threads
        os.environ.setdefault(variable, "1")


def end_loading() -> None:
    """Call before the first kernel runs. It does nothing without `begin_loading`."""
    if not gc.isenabled():
        _watch_numba()
        gc.freeze()
        gc.enable()


def finish_compiling() -> None:
    """Call once the results are out. If this run had to compile, it does so for the other commands too."""
    if not _compiled.is_set():
        return
    from .._base.jit import uncached
    from .first_run import run_every_kernel

    if uncached:
        warn(
            "the kernels could not be saved; set NUMBA_CACHE_DIR to a folder with room that you can write to"
        )
    else:
        with suppress(EbsError, MemoryError):  # the command itself has succeeded
            run_every_kernel()


def _watch_numba() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        process = os.getpid()  # forked workers stay quiet

        def on_start(self, _: Any) -> None:
            if self.process == os.getpid() and not _compiled.is_set():
                _compiled.set()
                warn("compiling kernels for this machine; later runs start faster")

        def on_end(self, _: Any) -> None:
            pass

    class Shield(event.Listener):
        """An exception in one of LLVM's callbacks crashes the process, so Ctrl-C must wait."""

        on_start, on_end = hold, release

    event.register("numba:compile", Announcer())
    event.register("numba:llvm_lock", Shield())
