"""ARPA n-gram models, as automata with a state for each history and an arc for each back-off."""

import math
import re
from collections.abc import Iterator

from ...errors import GrammarError
from ..automaton import Automaton
from ..lexicon.tokens import label_as_token
from ..limits import MAX_NGRAMS, MAX_WEIGHT, too_large

START, END = "<s>", "</s>"
Words = tuple[str, ...]
Model = dict[Words, tuple[float, float, int]]  # log10 probability, log10 back-off weight, and line

_DATA = re.compile(r"^[ \t]*\\data\\[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COUNT = re.compile(r"ngram\s+([1-9])\s*=\s*([0-9]{1,18})", re.IGNORECASE)
_SECTION = re.compile(r"\\([1-9])-grams:", re.IGNORECASE)
_MARKERS = {"<S>": START, "</S>": END}
_IMPOSSIBLE = -99  # how the format writes the logarithm of 0


def looks_like_arpa(text: str) -> bool:
    return bool(_DATA.search(text))


def read_arpa(text: str, name: str, weight: float) -> Automaton:
    """Every log probability is multiplied by ``weight``."""
    model = _parse(text, name)
    scale = weight * math.log(10)
    tokens = Automaton(name, limit=2 * MAX_NGRAMS)
    start = (START,) if (START,) in model else ()
    histories = dict.fromkeys([start, (), *(words[:-1] for words in model)])
    states = {history: tokens.add_state() if history != start else 0 for history in histories}

    def add(source: int, label: str | None, log10: float, history: Words) -> None:
        # A history that no n-gram continues can only back off, so it needs no state.
        while history not in states:
            log10 += model[history][1] if history in model else 0.0
            history = history[1:]
        if log10 > -math.inf:
            tokens.add_arc(source, states[history], label, scale * log10)

    labels = {words[0]: label_as_token(words[0]) or None for words in model if len(words) == 1}
    for words, (log10, _, line) in model.items():
        source, word = states[words[:-1]], words[-1]
        if word == END:
            if log10 > -math.inf:
                tokens.final[source] = scale * log10
        elif word != START:
            add(source, labels[word], log10, words)
            if len(words) == 1 and (label := labels[word]):
                tokens.places.setdefault(label, f"{name}:{line}")
    for history, state in states.items():
        if history:
            add(state, None, model[history][1], history[1:])
    if END not in labels:
        tokens.final = dict.fromkeys(states.values(), 0.0)
    return tokens


def _parse(text: str, name: str) -> Model:
    counts: dict[int, int] = {}
    model: Model = {}
    vocabulary: dict[str, str] = {}
    order = listed = 0
    for number, fields in _rows(text, name):
        try:
            if fields[0].startswith("\\"):
                heading = " ".join(fields)
                if listed != counts.get(order, 0):
                    raise ValueError(
                        f"the header says ngram {order}={counts[order]}, but {listed} are listed above"
                    )
                order, listed = order + 1, 0
                if heading.lower() == "\\end\\" and not any(counts[n] for n in counts if n >= order):
                    return model
                if not (section := _SECTION.fullmatch(heading)) or not int(section[1]) == order in counts:
                    expected = (
                        f"\\{order}-grams:" if order in counts else "\\end\\" if counts else "ngram 1=COUNT"
                    )
                    raise ValueError(f"expected {expected}, not {heading[:40]}")
            elif order:
                words = _words(fields, order, vocabulary)
                if words in model:
                    raise ValueError(f"{' '.join(words)!r} is listed twice")
                if order > 1 and words[:-1] not in model:
                    _restore(words[:-1], model, number)
                back_off = _logarithm(fields[-1]) if len(fields) > order + 1 else 0.0
                model[words] = _logarithm(fields[0]), back_off if order + 1 in counts else 0.0, number
                listed += 1
            elif count := _COUNT.fullmatch(" ".join(fields)):
                counts[int(count[1])] = int(count[2])
                if sum(counts.values()) > MAX_NGRAMS:
                    raise too_large(name, MAX_NGRAMS, "n-grams; prune the model")
            else:
                raise ValueError(f"expected a line such as ngram 1=500, not {' '.join(fields)[:40]!r}")
        except ValueError as error:
            raise GrammarError(f"{name}:{number}: {error}") from None
        if listed > counts.get(order, 0):
            raise GrammarError(
                f"{name}:{number}: the header says ngram {order}={counts[order]}, but there are more"
            )
    raise GrammarError(f"{name}: there is no \\end\\ line; is this a whole ARPA file?")


def _restore(history: Words, model: Model, line: int) -> None:
    """Pruning may drop a history and keep its continuations. It then has the probability of backing off."""
    if len(model) >= MAX_NGRAMS:
        raise ValueError(f"with the histories that it lacks, it passes the limit of {MAX_NGRAMS:,} n-grams")
    if history[:-1] not in model:
        _restore(history[:-1], model, line)
    log10, shorter = 0.0, history
    while shorter not in model:
        log10 += model[shorter[:-1]][1] if shorter[:-1] in model else 0.0
        shorter = shorter[1:]
    model[history] = log10 + model[shorter][0], 0.0, line


def _rows(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Whatever comes before ``\\data\\`` is a comment."""
    if not (data := _DATA.search(text)):
        raise GrammarError(f"{name}: there is no \\data\\ line; is this an ARPA file?")
    for number, line in enumerate(text[data.end() :].split("\n"), text.count("\n", 0, data.end()) + 1):
        if fields := line.split():
            yield number, fields


def _words(fields: list[str], order: int, vocabulary: dict[str, str]) -> Words:
    if not order < len(fields) <= order + 2:
        raise ValueError(
            f"expected a log probability, {order} word{'s' * (order > 1)} and at most a back-off weight"
        )
    if order == 1:
        vocabulary[fields[1]] = _MARKERS.get(fields[1], fields[1])
    try:
        return tuple([vocabulary[word] for word in fields[1 : order + 1]])
    except KeyError as error:
        raise ValueError(f"{error.args[0][:40]!r} is not among the 1-grams") from None


def _logarithm(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not value < MAX_WEIGHT:
        raise ValueError(f"expected a logarithm, such as -2.5, not {text[:40]!r}")
    return value if value > _IMPOSSIBLE else -math.inf
