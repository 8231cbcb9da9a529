"""A transcript's tokens, and the graphs that the search aligns them with."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from ...corpus.transcripts import Turn
from ...errors import GrammarError, OptionError
from ...grammar.lexicon import Guess, Lexicon, LexiconSource
from ...grammar.lexicon.tokens import MARKS, readings, split_tokens
from ...grammar.lexicon.vocabulary import Vocabulary, look_up
from ...grammar.notices import GuessWarning, notify
from ...graphs.phone_graph import NONE, PhoneGraph
from ...phonetics import GARBAGE, GARBAGE_WORD, SILENCE, SYMBOLS

Text: TypeAlias = str | Sequence[Turn]
MAX_TOKENS = 200_000  # more than anyone says in the longest recording

_NAME = "transcript"
_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS)}
_PAUSE, _FILLER = _NUMBERS[SILENCE], _NUMBERS[GARBAGE]
_READY, _SKIPPING = range(2)  # a token's first states: it is next, or it is being skipped
_PAUSE_COST = 1e-3  # so that one pause beats two in a row
_Arc = tuple[int, int, int, int, int, float]  # source, target, symbol, word, pause, weight


class Costs(NamedTuple):
    """On the scale of the scores."""

    filler: float  # of beginning a stretch of untranscribed speech
    skip: float  # of beginning a run of unspoken tokens
    skipped_token: float


class Transcript:
    """Text as people type it, or the turns of one recording. Its tokens are numbered through all turns.

    In its graphs, the ``tag`` beside each word is the number of that word's token.
    """

    def __init__(self, text: Text, lexicon: LexiconSource = None) -> None:
        turns = _checked(text)
        typed = [split_tokens(turn.text, prose=True) for turn in turns]
        if sum(map(len, typed)) > MAX_TOKENS:
            raise GrammarError(f"{_NAME}: it has more than {MAX_TOKENS:,} words; split the recording")
        self._readings, self.lexicon, self.guesses = _read(list(chain(*typed)), Lexicon(lexicon))
        self.tokens: list[str] = []
        self.turns: list[tuple[Turn, range]] = []
        for turn, tokens in zip(turns, typed, strict=True):
            first = len(self.tokens)
            self.tokens += [token for token in tokens if any(self._readings[token])]
            self.turns.append((turn, range(first, len(self.tokens))))
        if not self.tokens:
            raise GrammarError(f"{_NAME}: there are no words to listen for")
        self._numbers: dict[str, int] = {}
        self._spellings = {token: self._spell(token) for token in dict.fromkeys(self.tokens)}
        self.words = tuple(self._numbers)
        notes = {token for token, ways in self._readings.items() if () in ways or (GARBAGE_WORD,) in ways}
        #: The tokens that somebody has to say: not ``[noise]`` or ``(laughs)``.
        self.spoken = {number for number, token in enumerate(self.tokens) if token not in notes}

    def warn_of_guesses(self) -> None:
        if self.guesses:
            notify(GuessWarning("\n".join(f"{_NAME}: {guess}" for guess in self.guesses)))

    def graph(
        self, tokens: Sequence[int], costs: Costs, *, rough: bool, whole: bool, anywhere: bool = False
    ) -> PhoneGraph:
        """These tokens in order, with optional pauses, and if ``rough`` with fillers and skips.

        A path may end after any token. If the ``whole`` text is due, it pays for the rest as for a skip.
        With ``anywhere`` it may also begin at any token, and the earlier of two equal places wins.
        """
        gap: list[_Arc] = [(_READY, _READY, _PAUSE, NONE, 1, -_PAUSE_COST)]
        if rough:
            gap += [(_READY, _READY, _FILLER, NONE, 1, -costs.filler), (_SKIPPING, _READY, NONE, NONE, 0, 0)]
        spellings = [self._spellings[self.tokens[number]] for number in tokens]
        sizes = np.array([*(size for size, _ in spellings), _SKIPPING + 1])
        starts = np.cumsum(sizes) - sizes
        owner = np.arange(len(spellings)).repeat([len(arcs) for _, arcs in spellings])
        parts = [np.concatenate([np.empty((0, 6)), *(arcs for _, arcs in spellings)])]
        parts[0][:, :2] += starts[owner, None]
        parts.append(np.tile(gap, (len(starts), 1)))
        parts[1][:, :2] += starts.repeat(len(gap))[:, None]
        if rough:
            parts.append(
                _jumps(starts[:-1] + _READY, starts[1:] + _SKIPPING, costs.skip + costs.skipped_token)
            )
            parts.append(_jumps(starts[:-1] + _SKIPPING, starts[1:] + _SKIPPING, costs.skipped_token))
        if anywhere:
            later = np.arange(1, len(starts))
            parts.append(_jumps(0 * later, starts[later] + _READY, costs.skipped_token * np.log1p(later)))
        arcs = np.concatenate(parts)
        tag = np.full(len(arcs), NONE, np.int32)
        tag[: len(owner)] = np.where(arcs[: len(owner), 3] == NONE, NONE, np.array(tokens, int)[owner])
        order = np.argsort(arcs[:, 0], kind="stable")
        source, target, symbol, word, pause = np.ascontiguousarray(arcs[order, :5].T, np.int32)
        final = np.full(sizes.sum(), -np.inf, np.float32)
        left = np.arange(len(starts))[::-1]
        final[starts + _READY] = -np.where(left, costs.skip + costs.skipped_token * left, 0) if whole else 0
        return PhoneGraph(
            SYMBOLS, self.words, (), source, target, symbol, word, tag[order], pause.astype(bool),
            arcs[order, 5].astype(np.float32), final,
        )  # fmt: skip

    def _spell(self, token: str) -> tuple[int, np.ndarray]:
        """A token's number of states, and its arcs. The state after its last is the next token's first."""
        arcs: list[_Arc] = []
        size, end = _SKIPPING + 1, NONE
        for reading in self._readings[token]:
            start = _READY
            if not reading:
                arcs.append((start, end, NONE, NONE, 0, 0))
            for left, word in zip(range(len(reading), 0, -1), reading, strict=True):
                target, size = (size, size + 1) if left > 1 else (end, size)
                for symbols, weight in self.lexicon.pronunciations(word):
                    states = [start, *range(size, size + len(symbols) - 1), target]
                    size += len(symbols) - 1
                    arcs += _chain(
                        states, symbols, self._numbers.setdefault(word, len(self._numbers)), weight
                    )
                if left > 1:
                    arcs.append((target, target, _PAUSE, NONE, 1, -_PAUSE_COST))
                start = target
        table = np.array(arcs, float)
        table[table[:, 1] == end, 1] = size
        return size, table


def _read(tokens: list[str], lexicon: Lexicon) -> Vocabulary:
    """A word that cannot even be guessed, such as a name in another script, stands for any sound."""
    if any("\x1b" in token for token in tokens):
        raise GrammarError(f"{_NAME}: it holds a terminal's colour codes; save it as plain text")
    try:
        return look_up(dict.fromkeys(tokens, _NAME), lexicon, _NAME, prose=True)
    except GrammarError:
        readable = _readable(tokens, lexicon)
        if 2 * len(readable) <= len(tokens):
            raise
    found = look_up(dict.fromkeys(readable, _NAME), lexicon, _NAME, prose=True)
    others = [token for token in dict.fromkeys(tokens) if token not in found.readings]
    found.readings.update((token, [(GARBAGE_WORD,)]) for token in others)
    guesses = (Guess(token.strip(MARKS), (("spn", 1.0),)) for token in others)
    return found._replace(guesses=(*found.guesses, *guesses))


def _readable(tokens: Iterable[str], lexicon: Lexicon) -> list[str]:
    """The tokens that are known or can be guessed; none if guessing is off."""
    return [token for token in tokens if lexicon.guess and readings(token, lexicon, True, unknown=True)]


def guess_for_all(texts: Iterable[str], lexicon: Lexicon) -> tuple[Guess, ...]:
    """Guess a corpus's unknown words at once, which is many times as fast as a transcript at a time."""
    tokens = {
        token: None
        for text in texts
        # In a text of capitals, they are no sign of an acronym.
        for token in split_tokens(text.lower() if text.isupper() else text, prose=True)
    }
    return look_up(dict.fromkeys(_readable(tokens, lexicon), _NAME), lexicon, _NAME, prose=True).guesses


def _chain(states: list[int], symbols: tuple[str, ...], word: int, weight: float) -> Iterator[_Arc]:
    for place, symbol in enumerate(symbols):
        label = word if place == len(symbols) - 1 else NONE
        yield states[place], states[place + 1], _NUMBERS[symbol], label, 0, 0 if place else weight


def _jumps(source: np.ndarray, target: np.ndarray, cost: float | np.ndarray) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(source, target, NONE, NONE, 0, -cost))


def _checked(text: Text) -> list[Turn]:
    """The turns, speaker by speaker and in time order."""
    if isinstance(text, str):
        return [Turn(text)]
    turns = [turn for turn in text if isinstance(turn, Turn)] if isinstance(text, Sequence) else None
    if turns is None or len(turns) < len(text):
        raise GrammarError(f"a transcript is one string or a list of Turn, not this {type(text).__name__}")
    speakers = list(dict.fromkeys(turn.speaker for turn in turns))
    turns.sort(key=lambda turn: (speakers.index(turn.speaker), turn.start))
    for before, turn in zip([None, *turns], turns, strict=False):
        if not 0 <= turn.start < turn.end or math.isinf(turn.start):
            raise OptionError(f"a turn cannot run from {turn.start:g} s to {turn.end:g} s")
        if before and before.speaker == turn.speaker and turn.start < before.end - 1e-6:
            raise OptionError(f"two turns of one speaker overlap at {turn.start:g} s")
    return turns
