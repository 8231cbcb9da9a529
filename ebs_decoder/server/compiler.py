"""The process that compiles clients' grammars, so that one which takes too long can be killed.

It reads pickled requests from standard input and writes pickled answers, each after its length.
"""

import os
import pickle
import signal
import struct
import sys
import warnings
from contextlib import suppress

from ..errors import EbsError, GrammarError
from ..grammar import Grammar, compile_untrusted
from ..grammar.lexicon import LexiconSource
from ..grammar.limits import too_large
from .limits import Limits
from .requests import Wanted

LENGTH = struct.Struct("<Q")
_MEMORY_BYTES = 2 << 30
#: How likely a word of a ``phrase_list`` is by itself, beside a whole phrase.
_STRAY_WORD_WEIGHT = 0.05


def compile_grammar(wanted: Wanted, lexicon: LexiconSource, limits: Limits) -> Grammar:
    kind, texts = wanted
    source = texts if kind == "choice" else _phrase_loop(texts) if kind == "phrase_list" else texts[0]
    grammar = compile_untrusted(
        source, lexicon=lexicon, max_arcs=limits.grammar_arcs, seconds=limits.compile_seconds,
        max_characters=sys.maxsize,  # the server has counted what the client wrote
    )  # fmt: skip
    if grammar.size.arcs > limits.grammar_arcs:
        raise too_large("grammar", limits.grammar_arcs, "arcs")
    return grammar


def _phrase_loop(texts: tuple[str, ...]) -> str:
    """As in Vosk, the words may come in any order: its clients list the ten digits as one phrase."""
    phrases = [" ".join(text.split()) for text in texts if text.strip()]
    if not phrases:
        raise GrammarError("phrase_list: there are no words to listen for")
    weights = {word: _STRAY_WORD_WEIGHT for phrase in phrases for word in phrase.split()}
    weights |= dict.fromkeys(phrases, 1.0)
    quoted = {text.replace("\\", "\\\\").replace('"', '\\"'): weight for text, weight in weights.items()}
    choices = " | ".join([f'/{weight}/ "{text}"' for text, weight in quoted.items()])
    return f"public <phrase_list> = ({choices})+;"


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
