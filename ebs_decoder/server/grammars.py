"""Decoders for the grammars that clients ask for: compiled out of the way, and cached within a bound."""

import asyncio
import pickle
import reprlib
import sys
from asyncio.subprocess import PIPE, Process
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from weakref import WeakSet

from ..decoding.decoder import Decoder
from ..errors import GrammarError
from ..grammar import Grammar
from ..grammar.bundled import BUNDLED
from ..grammar.lexicon import LexiconSource
from . import compiler
from .limits import Limits
from .requests import Wanted

_COMPILERS = 4
#: A compiler stops by itself at its limit of CPU time. If not, it is killed after this many times that.
_PATIENCE = 3
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {compiler.__name__} import main; main()"


class Grammars:
    """It belongs to one event loop."""

    def __init__(
        self, decoder: Decoder, named: Mapping[str, Grammar], lexicon: LexiconSource, limits: Limits
    ) -> None:
        self._default, self._lexicon, self._limits = decoder, lexicon, limits
        self._named = {name: decoder.with_grammar(grammar) for name, grammar in named.items()}
        self._cache: OrderedDict[Wanted, Decoder] = OrderedDict()
        self._in_use: WeakSet[Decoder] = WeakSet()
        self._compiling: dict[Wanted, asyncio.Task[Decoder]] = {}
        self._idle: list[Process] = []
        self._turns = asyncio.Semaphore(_COMPILERS)

    def __len__(self) -> int:
        return len(self._cache)

    async def decoder(self, wanted: Wanted | None) -> Decoder:
        if wanted is None:
            return self._default
        if wanted in self._cache:
            self._cache.move_to_end(wanted)
            return self._cache[wanted]
        if wanted.kind == "name":
            name = wanted.texts[0]
            if name in self._named:
                return self._named[name]
            if name in BUNDLED:
                self._named[name] = await asyncio.to_thread(self._default.with_grammar, name)
                return self._named[name]
            if not name.startswith("builtin:"):
                names = ", ".join(sorted({*self._named, *BUNDLED}))
                raise GrammarError(f"no grammar is named {reprlib.repr(name)}; there are {names}")
        if (size := sum(map(len, wanted.texts)) + len(wanted.texts) - 1) > self._limits.grammar_characters:
            limit = self._limits.grammar_characters
            raise GrammarError(f"the grammar has {size:,} characters; the limit is {limit:,}")
        if wanted not in self._compiling:
            self._compiling[wanted] = asyncio.create_task(self._add(wanted))
        return await asyncio.shield(self._compiling[wanted])  # others may be waiting for it too

    async def close(self) -> None:
        for task in self._compiling.values():
            task.cancel()
        await asyncio.gather(*self._compiling.values(), return_exceptions=True)
        while self._idle:
            await _end(self._idle.pop())

    async def _add(self, wanted: Wanted) -> Decoder:
        try:
            async with self._turns:
                grammar = await self._compile(wanted)
                if _arcs(self._in_use) + grammar.size.arcs > self._limits.arcs_in_use:
                    raise GrammarError("other clients' grammars fill the server; try again later")
                decoder = await asyncio.to_thread(self._default.with_grammar, grammar)
                self._in_use.add(decoder)
        finally:
            del self._compiling[wanted]
        cache, limits = self._cache, self._limits
        cache[wanted] = decoder
        while len(cache) > limits.cached_grammars or _arcs(cache.values()) > limits.cached_arcs:
            cache.popitem(last=False)
        return decoder

    async def _compile(self, wanted: Wanted) -> Grammar:
        self._idle = [process for process in self._idle if process.returncode is None]
        is_new = not self._idle
        process = await _start() if is_new else self._idle.pop()
        answer = None
        try:
            if is_new:
                await _receive(process)  # its start is not the grammar's time
            assert process.stdin is not None
            process.stdin.write(compiler.framed((wanted, self._lexicon, self._limits)))
            answer = await asyncio.wait_for(_receive(process), _PATIENCE * self._limits.compile_seconds)
        except TimeoutError:
            limit = self._limits.compile_seconds
            raise GrammarError(f"the grammar took too long to compile; the limit is {limit:g} s") from None
        except asyncio.IncompleteReadError:
            raise GrammarError("the compiler stopped, perhaps because the grammar is too large") from None
        finally:
            if answer is None or self._idle:  # one spare is enough
                await _end(process)
            else:
                self._idle.append(process)
        if isinstance(answer, str):
            raise GrammarError(answer)
        return answer


def _arcs(decoders: Iterable[Decoder]) -> int:
    return sum([decoder.grammar.size.arcs for decoder in decoders])


async def _start() -> Process:
    return await asyncio.create_subprocess_exec(
        sys.executable, "-c", _START, *sys.path, stdin=PIPE, stdout=PIPE
    )


async def _receive(process: Process) -> Grammar | str:
    assert process.stdout is not None
    (length,) = compiler.LENGTH.unpack(await process.stdout.readexactly(compiler.LENGTH.size))
    answer: Grammar | str = pickle.loads(await process.stdout.readexactly(length))
    return answer


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.communicate(b"")
