"""One connection's audio and settings, and the replies that they earn."""

import asyncio
from collections.abc import Callable

import numpy as np

from ..decoding.decoder import Decoder
from ..decoding.stream import Heard
from . import replies
from .requests import Config

#: A larger grammar is searched in a thread, so that other calls do not wait for it.
_MOST_INLINE_ARCS = 2000
#: A long message is decoded in pieces, and other calls have a turn between them.
_PIECE_SECONDS = 1
#: How often the words so far are renewed. In between, the stream may hold audio back and score it together.
_PARTIAL_SECONDS = 0.2


class Call:
    """Any method may be cancelled: what was heard until then comes with the next `finish`."""

    def __init__(self, decoder: Decoder, config: Config) -> None:
        self._heard: list[replies.Timed] = []
        self._odd_byte = b""
        self._offset, self._samples = 0.0, 0  # seconds before the stream began, and samples since
        self._onsets: list[float] = []
        self._work: asyncio.Future[None] | None = None
        self._is_heavy = False
        self._open(decoder, config)
        self._adopt(decoder, config)

    async def configure(self, decoder: Decoder, config: Config) -> None:
        self._is_heavy = self._is_heavy or _is_heavy(decoder, config)
        await self._run(self._change, decoder, config)

    async def hear(self, data: bytes) -> str:
        """Take 16-bit samples, and give the reply."""
        data = self._odd_byte + data
        samples, self._odd_byte = np.frombuffer(data, "<i2", len(data) // 2), data[len(data) // 2 * 2 :]
        size = _PIECE_SECONDS * self.config.sample_rate
        for start in range(0, len(samples), size):
            if start:
                await asyncio.sleep(0)
            await self._run(self._feed, samples[start : start + size])
        if self._heard:
            return await self._final()
        speech_start = self._onsets[-1] + self._offset if self._onsets else None
        self._onsets.clear()
        return replies.partial(self._partial, speech_start)

    async def finish(self) -> str:
        """End the utterance, and give the reply. More audio may follow."""
        if self._work is not None:
            await asyncio.wait([self._work])
        await self._run(self._flush)
        return await self._final()

    def _change(self, decoder: Decoder, config: Config) -> None:
        if config.sample_rate != self.config.sample_rate:
            self._flush()
            self._open(decoder, config)
        self._adopt(decoder, config)

    def _open(self, decoder: Decoder, config: Config) -> None:
        self._stream = decoder.stream(config.sample_rate, on_speech=self._onsets.append)
        self._partial, self._partial_due = "", 0.0

    def _adopt(self, decoder: Decoder, config: Config) -> None:
        n_best = max(config.max_alternatives, 1)
        self._stream.switch(decoder, spot=config.spot, n_best=n_best, endpointing=config.endpointing)
        self.config, self._is_heavy = config, _is_heavy(decoder, config)

    async def _run(self, work: Callable[..., None], *arguments: object) -> None:
        if not self._is_heavy:
            return work(*arguments)
        self._work = asyncio.get_running_loop().run_in_executor(None, work, *arguments)
        await asyncio.shield(self._work)

    async def _final(self) -> str:
        rules = self.config.grammar is not None and self.config.grammar.kind == "rules"
        if self._is_heavy or rules:  # a client's rules may be slow to give a value
            reply = await asyncio.to_thread(replies.final, self._heard, self.config)
        else:
            reply = replies.final(self._heard, self.config)
        self._heard = []
        if not self._stream.speaking:
            self._onsets.clear()
        return reply

    def _feed(self, samples: np.ndarray) -> None:
        self._samples += len(samples)
        self._keep(self._stream.feed(samples))
        if self._heard or self._samples >= self._partial_due:
            self._partial = self._stream.partial
            self._partial_due = self._samples + _PARTIAL_SECONDS * self.config.sample_rate

    def _flush(self) -> None:
        self._keep(self._stream.finish())
        self._offset += self._samples / self.config.sample_rate
        self._samples, self._odd_byte, self._partial, self._partial_due = 0, b"", "", 0.0

    def _keep(self, results: list[Heard]) -> None:
        for result in results:
            self._heard.append(replies.Timed(result, self._offset))


def _is_heavy(decoder: Decoder, config: Config) -> bool:
    return config.max_alternatives > 1 or decoder.grammar.size.arcs > _MOST_INLINE_ARCS
