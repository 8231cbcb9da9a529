"""The commands, and how a run starts and ends."""

import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from ..errors import EbsError, OptionError
from . import align, compile, decode, evaluate, listen, plot, pronounce, serve, spot, train
from .groups import with_groups
from .signals import stopping_cleanly
from .startup import begin_loading, finish_compiling
from .terminal import warn

# Plain help, because importing rich takes longer than everything else that --help does.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _command in (
    decode.decode, decode.segment, spot.spot, align.align, listen.listen, compile.compile, plot.plot,
    evaluate.evaluate, pronounce.pronounce, serve.serve, train.train,
):  # fmt: skip
    app.command()(with_groups(_command))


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
    """Set up the process, and run its command line."""
    if sys.argv[1:2] != ["train"]:
        begin_loading()
    # A stream that was closed, as by >&-, is None. Writing to a file opened for reading fails as it should.
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with stopping_cleanly():
            try:
                run()
            except SystemExit as end:
                if not end.code:
                    finish_compiling()
                raise
    finally:
        gc.freeze()  # or Python would walk all of numba's objects on the way out


def run(arguments: list[str] | None = None) -> None:
    """Exit with 0; with 1 if an input failed; with 2 for a bad command line."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="ebs")
    except EbsError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        sys.exit(1)
    except MemoryError:
        warn("out of memory")
        sys.exit(1)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    for line in str(message).splitlines():
        warn(line)
