"""The process that compiles clients' grammars, so that one which takes too long can be killed.

It reads pickled requests from standard input and writes pickled answers, each after its length.
"""

import math
import os
import pickle
import signal
import struct
import sys
import warnings
from contextlib import suppress

from ..errors import EbsError
from ..grammar import Grammar, compile_untrusted
from ..grammar.compile.compiler import compile_tokens
from ..grammar.lexicon import Lexicon, LexiconSource
from ..grammar.limits import tightened, too_large
from ..grammar.readers.word_list import alternatives
from .limits import Limits
from .requests import Wanted

LENGTH = struct.Struct("<Q")
_MEMORY_BYTES = 2 << 30
#: How likely a word of a ``phrase_list`` is by itself, beside a whole phrase.
_STRAY_WORD_WEIGHT = math.log(0.05)


def compile_grammar(wanted: Wanted, lexicon: LexiconSource, limits: Limits) -> Grammar:
    if wanted.kind == "phrase_list":
        with tightened(limits.grammar_arcs, limits.compile_seconds):
            grammar = _phrase_loop(wanted.texts, lexicon)
    else:
        grammar = compile_untrusted(
            wanted.texts if wanted.kind == "choice" else wanted.texts[0], lexicon=lexicon,
            max_arcs=limits.grammar_arcs, seconds=limits.compile_seconds,
            max_characters=sys.maxsize,  # the server has counted them
        )  # fmt: skip
    if grammar.size.arcs > limits.grammar_arcs:
        raise too_large("grammar", limits.grammar_arcs, "arcs")
    return grammar


def _phrase_loop(phrases: tuple[str, ...], lexicon: LexiconSource) -> Grammar:
    """As in Vosk, the words may come in any order: its clients list the ten digits as one phrase."""
    tokens = alternatives([("phrase_list", phrase) for phrase in phrases], "phrase_list")
    (end,) = tokens.final
    for token in dict.fromkeys([arc.label for arc in tokens.arcs if (arc.source, arc.target) != (0, end)]):
        tokens.add_arc(0, end, token, _STRAY_WORD_WEIGHT)
    tokens.add_arc(end, 0)
    return Grammar(*compile_tokens(tokens, Lexicon(lexicon)))


def framed(value: object) -> bytes:
    data = pickle.dumps(value)
    return LENGTH.pack(len(data)) + data


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    warnings.simplefilter("ignore")
    Grammar.from_jsgf("public <a> = ready;")  # loads the parser, the dictionary and pynini
    if sys.platform != "win32":
        import resource

        os.nice(5)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    answer: Grammar | str = "ready"
    while True:
        sink.write(framed(answer))
        sink.flush()
        if not (length := source.read(LENGTH.size)):
            return
        try:
            answer = compile_grammar(*pickle.loads(source.read(*LENGTH.unpack(length))))
        except EbsError as error:
            answer = str(error)
