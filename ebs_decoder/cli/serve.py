"""``ebs serve``."""

import gc
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..errors import OptionError
from . import options as o
from .listen import StreamOptions
from .terminal import warn

if TYPE_CHECKING:
    from ..server import Server

_SPARE_FILES = 256  # for the compilers' pipes, health checks and refusals


def serve(
    *,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines connect.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 2700,
    token: Annotated[
        str | None,
        Option(metavar="TEXT", envvar="EBS_TOKEN", help="Require this of clients. Also EBS_TOKEN."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Let this site's pages connect. May be repeated.")
    ] = None,
    rate: Annotated[int, Option("--rate", "-r", metavar="HZ", help="For clients that state none.")] = 8000,
    vocabulary: o.GrammarOptions,
    offer: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="A grammar that clients may ask for by its file's stem. May be repeated."
        ),
    ] = None,
    live: StreamOptions,
    max_connections: Annotated[int | None, Option(metavar="N", help="500 by default.")] = None,
    max_message: Annotated[int | None, Option(metavar="BYTES", help="1048576 by default.")] = None,
    max_idle: Annotated[float | None, Option(metavar="SECONDS", help="300 by default.")] = None,
    max_compile: Annotated[float | None, Option(metavar="SECONDS", help="5 by default.")] = None,
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam")],
) -> None:
    """Recognise live audio for WebSocket clients, in vosk-server's protocol.

    The grammar and the pauses given here serve clients that ask for no others.
    """
    import asyncio
    import logging

    from ..grammar import Grammar

    try:
        from ..server import Access, Limits, Server
    except ModuleNotFoundError as error:
        if not (error.name or "").startswith("websockets"):
            raise
        raise OptionError("the server needs websockets: pip install 'ebs-decoder[server]'") from None

    access = Access(token, tuple(allow_origin or ()))
    limits = Limits(
        **o.given(
            connections=max_connections,
            message_bytes=max_message,
            idle_seconds=max_idle,
            compile_seconds=max_compile,
        )
    )
    named = {}
    for path in offer or ():
        if path.stem in named:
            raise OptionError(f"two offered grammars are named {path.stem}; rename one")
        is_compiled = path.suffix.lower() == ".ebsg"
        named[path.stem] = Grammar.load(path, lexicon=None if is_compiled else vocabulary.lexicon)
    server = Server(
        decoding.load(vocabulary), host, port, named=named, lexicon=vocabulary.lexicon, access=access,
        limits=limits, sample_rate=rate, spot=live.spot, endpointing=live.endpointing(),
    )  # fmt: skip
    _allow_open_files(limits.connections + _SPARE_FILES)
    logging.basicConfig(format="ebs: %(message)s")
    # It would print a traceback for each port scan.
    logging.getLogger("websockets").addHandler(logging.NullHandler())
    logging.getLogger("websockets").propagate = False
    asyncio.run(_run(server, is_open=token is None))


async def _run(server: "Server", is_open: bool) -> None:
    import asyncio
    import ipaddress

    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    async with server:
        gc.freeze()  # or each full collection would walk numba's objects while calls wait
        for number in signal.Signals:
            if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
        for host, port in server.addresses:
            warn(f"listening on ws://{f'[{host}]' if ':' in host else host}:{port}")
            if is_open and not ipaddress.ip_address(host).is_loopback:
                warn("anyone who can reach this address may connect; EBS_TOKEN requires a token")
        await stop.wait()


def _allow_open_files(count: int) -> None:
    """macOS allows 256 until a process asks for more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
