import math
import sys
from typing import NamedTuple

import pytest

from ebs_decoder.grammar import Grammar


class Path(NamedTuple):
    text: str
    sounds: str  # symbols, with _ for a pause and | after a word
    tags: tuple  # (word, tags) for each word that has some
    weight: float


def walk(grammar, max_words=6, pauses=False):
    """Every path of the phone graph with up to ``max_words`` words, found without the word graph."""
    graph = grammar.graph
    outgoing = {}
    for arc, source in enumerate(graph.source.tolist()):
        outgoing.setdefault(source, []).append(arc)
    pending = [(0, (), (), (), 0.0)]
    while pending:
        state, words, sounds, tags, weight = pending.pop()
        if graph.final[state] > -math.inf:
            yield Path(" ".join(words), " ".join(sounds), tags, weight + float(graph.final[state]))
        for arc in outgoing.get(state, ()):
            if graph.symbol[arc] < 0:
                pending.append(
                    (int(graph.target[arc]), words, sounds, tags, weight + float(graph.weight[arc]))
                )
                continue
            if graph.pause[arc]:
                if not pauses:
                    continue
                assert sounds[-1:] != ("_",), "two pauses in a row"
            elif len(words) == max_words or len(sounds) > 60:
                continue
            word = (graph.words[graph.word[arc]],) if graph.word[arc] >= 0 else ()
            sound = "_" if graph.pause[arc] else graph.symbols[graph.symbol[arc]] + "|" * len(word)
            tag = ((*word, graph.tags[graph.tag[arc]]),) if graph.tag[arc] >= 0 else ()
            total = weight + float(graph.weight[arc])
            pending.append((int(graph.target[arc]), words + word, (*sounds, sound), tags + tag, total))


@pytest.fixture(scope="session")
def paths():
    return lambda *args, **options: list(walk(*args, **options))


@pytest.fixture(scope="session")
def language():
    """Each sentence's best weight."""

    def best_weights(grammar, max_words=6):
        best = {}
        for path in walk(grammar, max_words):
            best[path.text] = max(path.weight, best.get(path.text, -math.inf))
        return best

    return best_weights


@pytest.fixture(params=["optimised", "plain"])
def both_ways(request, monkeypatch):
    """Run a test with pynini, and as if it were not installed."""
    if request.param == "plain":
        monkeypatch.setitem(sys.modules, "pynini", None)
    else:
        pytest.importorskip("pynini")


@pytest.fixture
def load(tmp_path):
    """Save text or bytes under a file name, and load that."""

    def save_and_load(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Grammar.load(tmp_path / name, **options)

    return save_and_load
