"""Connections: who gets one, how long it lasts, and how it ends."""

import asyncio
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from ..decoding.decoder import Decoder
from ..decoding.endpointing import Endpointing
from ..decoding.stream import warm_up
from ..errors import EbsError
from ..grammar import Grammar
from ..grammar.lexicon import LexiconSource
from . import replies
from .access import Access
from .call import Call
from .grammars import Grammars
from .limits import Limits
from .requests import Config, parse

_HANDSHAKE_SECONDS = 5
_GOODBYE_SECONDS = 2  # for a client to take its last reply, and again to confirm the close
_STOP_SECONDS = 0.3  # for audio that is already on its way when the server stops
_READ_BYTES = 1 << 14
_LONGEST_REASON = 123  # bytes that a close frame has room for
_log = logging.getLogger(__package__)


@dataclass(eq=False)
class _Watch:
    deadline: asyncio.Timeout
    last_message: float


class _Connection(ServerConnection):
    def connection_made(self, transport: Any) -> None:
        # All that one read brings is parsed at once, so a flood of tiny messages would hold up the loop.
        transport.max_size = _READ_BYTES
        super().connection_made(transport)


class Server:
    """Serves within ``async with``. Leaving sends each open stream its final result.

    ``decoder`` gives the model, the search's settings and the grammar of clients that name none. Clients may
    ask for the ``named`` grammars, and ``lexicon`` serves those that they send. The other keywords are a
    connection's settings until it changes them. With ``port=0``, `addresses` tells which was chosen.
    """

    def __init__(
        self,
        decoder: Decoder,
        host: str = "127.0.0.1",
        port: int = 2700,
        *,
        named: Mapping[str, Grammar] | None = None,
        lexicon: LexiconSource = None,
        access: Access | None = None,
        limits: Limits | None = None,
        sample_rate: int = Config.sample_rate,
        spot: bool = False,
        endpointing: Endpointing | None = None,
    ) -> None:
        self._decoder, self._host, self._port = decoder, host, port
        self._access, self._limits = access or Access(), limits or Limits()
        self._config = Config(sample_rate, spot=spot, endpointing=endpointing or Endpointing())
        self._grammars = Grammars(decoder, named or {}, lexicon, self._limits)
        self._admitted: set[ServerConnection] = set()
        self._watches: set[_Watch] = set()
        self._stop_at: float | None = None

    @property
    def addresses(self) -> list[tuple[str, int]]:
        return [socket.getsockname()[:2] for socket in self._server.sockets]

    async def __aenter__(self) -> Self:
        self._decoder.stream(self._config.sample_rate)  # a bad rate is refused now
        warm_up(self._decoder, self._config.spot)
        warm_up(self._decoder.with_grammar("yes-no"), spot=True)  # any client may ask for that
        self._server = await serve(
            self._serve, self._host, self._port, create_connection=_Connection, process_request=self._admit,
            select_subprotocol=_first_offered, compression=None, server_header=None,
            open_timeout=_HANDSHAKE_SECONDS, close_timeout=_GOODBYE_SECONDS, backlog=self._limits.connections,
            max_size=self._limits.message_bytes, max_queue=2,
            ping_interval=None,  # Asterisk reads only while it sends audio, so it would miss them
        )  # fmt: skip
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watching.cancel()
        self._stop_at = asyncio.get_running_loop().time() + _STOP_SECONDS
        self._server.close(close_connections=False)
        for watch in self._watches:
            if not watch.deadline.expired():
                watch.deadline.reschedule(self._stop_at)
        await self._server.wait_closed()
        await self._grammars.close()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        if request.path.partition("?")[0] == "/health":
            state = {"status": "ok", "connections": len(self._admitted), "grammars": len(self._grammars)}
            response = connection.respond(HTTPStatus.OK, json.dumps(state) + "\n")
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "application/json"
            return response
        refusal = self._access.refusal(request)
        if refusal is None and len(self._admitted) >= self._limits.connections:
            limit = self._limits.connections
            refusal = HTTPStatus.SERVICE_UNAVAILABLE, f"the server is at its limit of {limit} connections"
        if refusal is not None:
            _log.warning("%s: refused: %s", _peer(connection), refusal[1])
            return connection.respond(refusal[0], refusal[1] + "\n")
        self._admitted.add(connection)
        task = asyncio.current_task()  # which ends with the connection, even if the handshake fails
        assert task is not None
        task.add_done_callback(lambda _: self._admitted.discard(connection))
        return None

    async def _watch(self) -> None:
        """One timer for all connections costs less than one for each message."""
        loop, idle = asyncio.get_running_loop(), self._limits.idle_seconds
        while True:
            await asyncio.sleep(min(idle / 4, 1))
            for watch in self._watches:
                if loop.time() - watch.last_message > idle and not watch.deadline.expired():
                    watch.deadline.reschedule(loop.time())

    async def _serve(self, connection: ServerConnection) -> None:
        call = Call(self._decoder, self._config)
        code, reason = CloseCode.NORMAL_CLOSURE, ""
        try:
            await self._converse(connection, call)
        except ConnectionClosed:
            return
        except EbsError as error:
            code, reason = CloseCode.POLICY_VIOLATION, str(error)
            _log.warning("%s: %r", _peer(connection), reason[:300])
        except TimeoutError:
            code, reason = CloseCode.GOING_AWAY, "the server is stopping"
            if self._stop_at is None:
                reason = f"idle for the limit of {self._limits.idle_seconds:g} s"
        except Exception:
            _log.exception("%s: internal error", _peer(connection))
            raise
        last = await call.finish()
        if code == CloseCode.POLICY_VIOLATION:
            last = replies.with_error(last, reason)
        try:
            async with asyncio.timeout(2 * _GOODBYE_SECONDS):
                await connection.send(last)
                await connection.close(
                    code, reason.encode(errors="replace")[:_LONGEST_REASON].decode(errors="ignore")
                )
        except (ConnectionClosed, TimeoutError):
            connection.transport.abort()

    async def _converse(self, connection: ServerConnection, call: Call) -> None:
        """Answer messages until ``eof``. Raises ``TimeoutError`` if the server stops or the client idles."""
        now = asyncio.get_running_loop().time
        async with asyncio.timeout_at(self._stop_at) as deadline:
            watch = _Watch(deadline, now())
            self._watches.add(watch)
            try:
                while True:
                    message = await connection.recv()
                    watch.last_message = now()
                    if isinstance(message, bytes):
                        await connection.send(await call.hear(message))
                    elif isinstance(request := parse(message, call.config), Config):
                        await call.configure(await self._grammars.decoder(request.grammar), request)
                    elif request == "reset":
                        await connection.send(await call.finish())
                    else:
                        return
                    await asyncio.sleep(0)  # recv does not yield while this client has more to read
            finally:
                self._watches.remove(watch)


def _first_offered(_: ServerConnection, offered: Sequence[Subprotocol]) -> Subprotocol | None:
    """Asterisk asks for one named "ws"."""
    return offered[0] if offered else None


def _peer(connection: ServerConnection) -> str:
    return (connection.remote_address or ["a client"])[0]
