"""The commands, and how a run starts and ends."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from ..errors import EbsError, OptionError
from . import align, compile, decode, evaluate, listen, plot, train
from .terminal import warn

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# Plain help, because importing rich takes longer than everything else that --help does.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _command in (
    decode.decode, decode.segment, align.align, listen.listen, compile.compile, plot.plot, evaluate.evaluate,
    train.train,
):  # fmt: skip
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ebs-decoder {version('ebs-decoder')}")
        raise typer.Exit


@app.callback()
def _ebs(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Decode speech under a grammar, from a hierarchy of phonetic-feature SVMs."""


def main() -> None:
    """Exit with 0; 1 if an input failed; 2 for a bad command line; 130 on Ctrl-C."""
    _prepare_process()
    try:
        app(prog_name="ebs")
    except EbsError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        sys.exit(1)
    except MemoryError:
        warn("out of memory")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would walk all of numba's objects on the way out


def _prepare_process() -> None:
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    if sys.argv[1:2] != ["train"]:  # a clip's matrices are too small to share among threads
        for variable in _THREAD_VARIABLES:
            os.environ.setdefault(variable, "1")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # removes half-written files
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
