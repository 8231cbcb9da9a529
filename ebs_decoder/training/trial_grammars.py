"""Made-up grammars for calibration, which hold what was said about half of the time."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..decoding.rivals import common_spellings, spell_out
from ..grammar import Grammar, Lexicon
from ..grammar.lexicon import cmu
from ..graphs.word_graph import WordGraph
from ..phonetics import PHONES, SILENCE, VOWELS
from .trial_audio import pick

SHORT_PHONES = 4
_CONSONANTS = tuple(phone for phone in PHONES if phone not in (*VOWELS, SILENCE))


class _Spellings(dict[str, list[tuple[str, ...]]]):
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def __missing__(self, word: str) -> list[tuple[str, ...]]:
        self[word] = [way.symbols for way in self._lexicon.pronunciations(word)]
        return self[word]


class Grammars:
    """They are spelled out directly, as thousands are needed and each is used once or twice."""

    def __init__(self, lexicon: Lexicon, random: np.random.Generator) -> None:
        self._spellings, self._random = _Spellings(lexicon), random
        self._common = [word for word in common_spellings() if word in lexicon]
        self._short = [word for word in self._common if self.length([word]) <= SHORT_PHONES]
        self._dictionary = [word for word in cmu.index() if word.isalpha()]

    def length(self, words: Iterable[str]) -> int:
        """In phones."""
        return sum(len(self._spellings[word][0]) for word in words)

    def sounds(self, words: Iterable[str]) -> str:
        """The phones, spaced so that one string of them can be looked for in another."""
        return "".join(f" {phone}" for word in words for phone in self._spellings[word][0]) + " "

    def others(self, count: int) -> list[str]:
        """Words to fill a vocabulary with. Small ones are mostly of short, everyday words."""
        pools = [self._short, self._short, self._common, self._dictionary]
        pool = pick(self._random, pools[0 if count <= 30 else 2 if count <= 300 else 3 :])
        return [pool[i] for i in self._random.integers(len(pool), size=count)]

    def near_miss(self, word: str) -> str:
        """A made-up word that differs by one phone."""
        random, phones = self._random, list(self._spellings[word][0])
        place, change = pick(random, [0, len(phones) - 1, int(random.integers(len(phones)))]), random.random()
        if change < 0.35 and phones[place] not in VOWELS and len(phones) > 1:
            del phones[place]
        elif change < 0.5:
            phones.insert(pick(random, [0, len(phones)]), pick(random, _CONSONANTS))
        else:
            phones[place] = pick(random, VOWELS if phones[place] in VOWELS else _CONSONANTS)
        if tuple(phones) in self._spellings[word]:
            return pick(random, self._short)
        self._spellings["-".join(phones)] = [tuple(phones)]
        return "-".join(phones)

    def one_of(self, phrases: Iterable[Sequence[str]]) -> Grammar:
        arcs: list[tuple[int, int, str]] = []
        first = 2
        for phrase in dict.fromkeys(map(tuple, phrases)):
            states = [0, *range(first, first + len(phrase) - 1), 1]
            arcs += zip(states[:-1], states[1:], phrase, strict=True)
            first += len(phrase) - 1
        return self._grammar(arcs, 1)

    def string_of(self, words: Sequence[str]) -> Grammar:
        return self._grammar([(state, 1, word) for state in (0, 1) for word in dict.fromkeys(words)], 1)

    def around(self, said: list[str], unsaid: list[str]) -> Grammar:
        """A grammar of slots, a loop or a list, for a sentence that was ``said``."""
        kind = self._random.random()
        if kind < 0.45:
            return self._slots(said, unsaid)
        if kind < 0.85:
            return self._loop(said)
        phrases = [self.others(len(said)) for _ in range(pick(self._random, [3, 10, 40]))]
        return self.one_of([*phrases, said if self._random.random() < 0.5 else unsaid])

    def _slots(self, said: list[str], unsaid: list[str]) -> Grammar:
        """A fixed number of words, each from a few. One may be lacking, or one too many, or all be others."""
        random = self._random
        slots, fault, place = [[word] for word in said], random.random(), int(random.integers(len(said)))
        if fault < 0.2 and self.length(slots[place]) > 2:
            slots[place] = self.others(1)
        elif 0.2 <= fault < 0.35:
            slots.insert(place, self.others(10))
        elif 0.35 <= fault < 0.5:
            slots = [[word] for word in unsaid]
        for slot in slots:
            slot += self.others(
                pick(random, [0, 0, 0, 1] if self.length(slot[:1]) <= 2 else [0, 0, 1, 3, 10])
            )
        arcs = [(i, i + 1, word) for i, slot in enumerate(slots) for word in dict.fromkeys(slot)]
        return self._grammar(arcs, len(slots))

    def _loop(self, said: list[str]) -> Grammar:
        """Any string of a few words, which may lack one of those said, or all."""
        fault, size = self._random.random(), pick(self._random, [11, 11, 11, 30, 200])
        lacking = {pick(self._random, said)} if fault < 0.35 else set(said) if fault < 0.6 else set()
        kept = [word for word in said if word not in lacking]
        return self.string_of([*kept, *self.others(max(size - len(kept), 2))])

    def _grammar(self, arcs: list[tuple[int, int, str]], final: int) -> Grammar:
        sounds = spell_out(arcs, [final], self._spellings)
        numbers = {word: number for number, word in enumerate(sounds.words)}
        source, target, word = np.array(sorted((s, t, numbers[w]) for s, t, w in arcs), np.int32).T
        ends = np.where(np.arange(target.max() + 1) == final, np.float32(0), np.float32(-np.inf))
        return Grammar(
            sounds, WordGraph(sounds.words, source, target, word, np.zeros(len(arcs), np.float32), ends)
        )
