"""Trials for calibration: made-up grammars that hold what was said about half of the time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..audio import SAMPLE_RATE
from ..decoding.choices import Choices
from ..decoding.inventory import Inventory
from ..decoding.measures import FREEDOM, Measured, measure
from ..decoding.rivals import common_spellings, spell_out
from ..decoding.spotting import spotting_graph
from ..grammar import Grammar, Lexicon
from ..grammar.lexicon import cmu
from ..graphs.word_graph import WordGraph
from ..phonetics import PHONES, SILENCE, VOWELS
from ..results.evidence import Evidence
from ..search import NoPathError, StatePath, search
from .trial_audio import Heard, Speech, Studio, moved

Item = TypeVar("Item")
Arcs = list[tuple[int, int, str]]

#: For each size of vocabulary, how many clips of one word are heard under it, at the full effort.
_LONE_WORDS = {2: 900, 4: 1200, 10: 5000, 30: 1500, 100: 1200, 300: 1000, 1000: 800, 4000: 300, 20_000: 160}
_SENTENCES, _STRINGS, _STRINGS_A_GRAMMAR = 2400, 2000, 10
_SPOTTED_CLIPS, _SPOTTED_GRAMMARS, _SPOTTED_PHRASES = 3000, 30, 10
_SHORTEST_LONE_SECONDS = 0.28
#: The spotting threshold is set for phrases of this length or more.
SHORTEST_SPOTTED_PHONES = 6
_NEAR_MISSES = 0.15
_CONSONANTS = tuple(phone for phone in PHONES if phone not in (*VOWELS, SILENCE))


class Trial(NamedTuple):
    path: StatePath
    evidence: Evidence
    measured: Measured
    right: list[bool]  # for each measured span
    long_phrases: int = 0  # where false alarms in talk are counted: how many phrases were listened for


class _Spellings(dict[str, list[tuple[str, ...]]]):
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def __missing__(self, word: str) -> list[tuple[str, ...]]:
        self[word] = [way.symbols for way in self._lexicon.pronunciations(word)]
        return self[word]


class Trials:
    """``effort`` is the share of the full number of trials to make."""

    def __init__(
        self, speech: Sequence[Speech], studio: Studio, inventory: Inventory, lexicon: Lexicon,
        random: np.random.Generator,
    ) -> None:  # fmt: skip
        self._speech, self._studio, self._inventory, self._random = speech, studio, inventory, random
        self._spellings = _Spellings(lexicon)
        self._sentences = [each for each in speech if len(each.words) > 1]
        self._isolated = [each for each in speech if len(each.words) == 1]
        places: dict[str, list[tuple[Speech, int]]] = {}
        for each in speech:
            for i, (word, start, end) in enumerate(each.words):
                if end - start >= _SHORTEST_LONE_SECONDS:
                    places.setdefault(word, []).append((each, i))
        self._places = list(places.values())
        self._short_places = [ways for word, ways in places.items() if self._length([word]) <= 4]
        self._common = [word for word in common_spellings() if word in lexicon]
        self._short = [word for word in self._common if self._length([word]) <= 4]
        self._dictionary = [word for word in cmu.index() if word.isalpha()]

    def words(self, effort: float) -> Iterator[Trial]:
        if not self._places:
            return
        for size, clips in _LONE_WORDS.items():
            batch = min(size, 80 if size > 1000 else 20)
            for _ in range(round(effort * clips / 2 / batch)):
                yield from self._lone_words(size, batch)
        for _ in range(round(effort * _SENTENCES) if self._sentences else 0):
            heard = self._studio.alone(self._phrase(2, 10))
            said = [spoken.word for spoken in heard.words]
            for kind in self._random.choice(3, 2, p=[0.45, 0.4, 0.15]):
                yield from self._decode((self._slots, self._loop, self._listed)[kind](said), [heard])
        for _ in range(round(effort * _STRINGS / _STRINGS_A_GRAMMAR)):
            yield from self._strings()

    def phrases(self, effort: float) -> Iterator[Trial]:
        """Spotting, in whole sentences and in phrases that are said alone."""
        if not self._sentences or not self._places:
            return
        chosen = self._random.permutation(len(self._sentences))[: round(effort * len(self._sentences))]
        talk = [self._studio.hear(self._sentences[i]) for i in chosen]
        alone = [
            self._studio.alone(self._lone_word() if i % 3 == 0 else self._phrase(1, 3))
            if i % 20
            else self._studio.background()
            for i in range(round(effort * _SPOTTED_CLIPS))
        ]
        for heard in talk:
            words = [spoken.word for spoken in heard.words]
            cuts = np.unique(np.cumsum(self._random.integers(1, 4, len(words))).clip(max=len(words)))
            parts = [words[first:stop] for first, stop in zip([0, *cuts], cuts, strict=False)]
            yield from self._spot(parts[self._random.integers(2) :: 2], [heard])
        for first in range(0, len(alone), _SPOTTED_PHRASES):
            clips = alone[first : first + _SPOTTED_PHRASES]
            yield from self._spot(
                [[spoken.word for spoken in clip.words] for clip in clips], [_joined(clips)]
            )
        tapes = [
            [_joined(clips[first : first + size]) for first in range(0, len(clips), size)]
            for clips, size in ((talk, 5), (alone[::3], 25))
        ]
        del talk, alone
        for _ in range(_SPOTTED_GRAMMARS):
            phrases = [
                [spoken.word for spoken in self._phrase(1, 3).words] for _ in range(4 * _SPOTTED_PHRASES)
            ]
            phrases = [phrase for phrase in phrases if 4 <= self._length(phrase) <= 10][:_SPOTTED_PHRASES]
            count = sum(self._length(phrase) >= SHORTEST_SPOTTED_PHONES for phrase in phrases)
            yield from (trial._replace(long_phrases=count) for trial in self._spot(phrases, tapes[0]))
            yield from self._spot(phrases, tapes[1])

    def _pick(self, items: Sequence[Item]) -> Item:
        return items[self._random.integers(len(items))]

    def _length(self, words: Sequence[str]) -> int:
        return sum(len(self._spellings[word][0]) for word in words)

    def _others(self, count: int) -> list[str]:
        """Words to fill a vocabulary with. Small ones are mostly of short, everyday words."""
        pools = [self._short, self._short, self._common, self._dictionary]
        pool = self._pick(pools[0 if count <= 30 else 2 if count <= 300 else 3 :])
        return [pool[i] for i in self._random.integers(len(pool), size=count)]

    def _near_miss(self, word: str) -> str:
        """A made-up word that differs by one phone."""
        phones = list(self._spellings[word][0])
        place, change = (
            self._pick([0, len(phones) - 1, int(self._random.integers(len(phones)))]),
            self._random.random(),
        )
        if change < 0.35 and phones[place] not in VOWELS and len(phones) > 1:
            del phones[place]
        elif change < 0.5:
            phones.insert(self._pick([0, len(phones)]), self._pick(_CONSONANTS))
        else:
            phones[place] = self._pick(VOWELS if phones[place] in VOWELS else _CONSONANTS)
        if tuple(phones) in self._spellings[word]:
            return self._pick(self._short)
        self._spellings["-".join(phones)] = [tuple(phones)]
        return "-".join(phones)

    def _lone_word(self) -> Speech:
        draw = self._random.random()
        if self._isolated and draw < 0.3:
            return self._pick(self._isolated).cut(0, 1)
        speech, i = self._pick(
            self._pick(self._short_places if self._short_places and draw < 0.7 else self._places)
        )
        return speech.cut(i, i + 1)

    def _phrase(self, fewest: int, most: int) -> Speech:
        speech = self._pick(self._sentences)
        count = min(int(self._random.integers(fewest, most + 1)), len(speech.words))
        first = int(self._random.integers(len(speech.words) - count + 1))
        return speech.cut(first, first + count)

    def _with_aside(self, speech: Speech) -> Speech:
        """With a word or two of something else before or after it."""
        aside, gap = self._phrase(1, 2).samples, round(max(self._random.uniform(-0.2, 0.3), 0) * SAMPLE_RATE)
        aside = aside * (speech.samples.std() / (aside.std() + 1e-9))
        if self._random.random() < 0.5:
            return Speech(np.append(speech.samples, np.pad(aside, (gap, 0))), speech.words)
        words = moved(speech.words, (len(aside) + gap) / SAMPLE_RATE)
        return Speech(np.append(np.pad(aside, (0, gap)), speech.samples), words)

    def _lone_words(self, size: int, batch: int) -> Iterator[Trial]:
        """Two batches of clips, each heard under its own vocabulary and under the other's."""
        said = [self._lone_word() for _ in range(2 * batch)]
        has_aside = self._random.random(len(said)) < 0.15 * bool(self._sentences)
        clips = [
            self._studio.alone(self._with_aside(speech) if aside else speech)
            for speech, aside in zip(said, has_aside, strict=True)
        ]
        clips += [self._studio.background() for _ in range(self._random.binomial(batch, 0.1))]
        words = [speech.words[0].word for speech in said]
        for own, other in ((words[:batch], words[batch:]), (words[batch:], words[:batch])):
            near = [self._near_miss(word) for word in other if self._random.random() < _NEAR_MISSES]
            vocabulary = dict.fromkeys([*own, *near, *self._others(size - batch)])
            yield from self._decode(([(0, 1, word) for word in vocabulary], [1]), clips)

    def _strings(self) -> Iterator[Trial]:
        """Strings of a few words, said one by one as digits are. Half have a stray word at one end."""
        said = [self._lone_word() for _ in range(18)]
        own = [self._studio.alone(speech) for speech in said[:10]]
        strays = [self._studio.alone(speech) for speech in said[10:]]
        near = [self._near_miss(speech.words[0].word) for speech in said[10:12]]
        strings = []
        for _ in range(_STRINGS_A_GRAMMAR):
            clips = [
                _tight(self._pick(own)) if self._random.random() < 0.7 else self._pick(own)
                for _ in range(self._random.integers(2, 6))
            ]
            if self._random.random() < 0.7:
                clips.insert(self._pick([0, len(clips)]), self._pick(strays))
            strings.append(_joined(clips))
        vocabulary = dict.fromkeys([*(speech.words[0].word for speech in said[:10]), *near])
        yield from self._decode(([(state, 1, word) for state in (0, 1) for word in vocabulary], [1]), strings)

    def _slots(self, said: list[str]) -> tuple[Arcs, list[int]]:
        """A fixed number of words, each from a few. One may be lacking, or one too many, or all be others."""
        slots, fault = [[word] for word in said], self._random.random()
        place = int(self._random.integers(len(said)))
        if fault < 0.2 and self._length([said[place]]) > 2:
            slots[place] = self._others(1)
        elif 0.2 <= fault < 0.35:
            slots.insert(place, self._others(10))
        elif 0.35 <= fault < 0.5:
            slots = [[spoken.word] for spoken in self._phrase(max(len(said) - 3, 1), len(said)).words]
        for slot in slots:
            slot += self._others(
                self._pick([0, 0, 0, 1] if self._length(slot[:1]) <= 2 else [0, 0, 1, 3, 10])
            )
        return [(i, i + 1, word) for i, slot in enumerate(slots) for word in dict.fromkeys(slot)], [
            len(slots)
        ]

    def _loop(self, said: list[str]) -> tuple[Arcs, list[int]]:
        """Any string of a few words, which may lack one of those said, or all."""
        fault = self._random.random()
        lacking = {self._pick(said)} if fault < 0.35 else set(said) if fault < 0.6 else set()
        kept = [word for word in said if word not in lacking]
        vocabulary = dict.fromkeys(
            [*kept, *self._others(max(self._pick([11, 11, 11, 30, 200]) - len(kept), 2))]
        )
        return [(state, 1, word) for state in (0, 1) for word in vocabulary], [1]

    def _listed(self, said: list[str]) -> tuple[Arcs, list[int]]:
        """One of some phrases."""
        phrases = [self._others(len(said)) for _ in range(self._pick([3, 10, 40]))]
        return _phrase_arcs([*phrases, said] if self._random.random() < 0.5 else phrases), [1]

    def _grammar(self, arcs: Arcs, final: list[int]) -> Grammar:
        """Much quicker than the compiler, for the thousands that are needed."""
        return Grammar(spell_out(arcs, final, self._spellings), _word_graph(arcs, final))

    def _decode(self, language: tuple[Arcs, list[int]], clips: Sequence[Heard]) -> Iterator[Trial]:
        inventory, grammar = self._inventory, self._grammar(*language)
        graph, choices = inventory.spell(grammar, filler=True), Choices(grammar.word_graph)
        for evidence, truth in clips:
            try:
                path = search(graph, evidence.scores, beam=inventory.tuning.beam, lattice_beam=0).best
            except NoPathError:
                continue
            measured = measure(path, evidence, inventory)
            measured.values[:, FREEDOM] = choices.of(path.words)
            right = [
                any(
                    self._sounds_as([word], [spoken.word])
                    and spoken.start - 0.1 < evidence.time((start + end) / 2) < spoken.end + 0.1
                    for spoken in truth
                )
                for word, (_, start, end, _) in zip(path.words, measured.spans.tolist(), strict=True)
            ]
            yield Trial(path, evidence, measured, right)

    def _sounds_as(self, part: Sequence[str], whole: Sequence[str], inside: bool = False) -> bool:
        ours, theirs = (
            "".join(f" {' '.join(self._spellings[w][0])} " for w in each) for each in (part, whole)
        )
        return ours.replace("  ", " ") in theirs.replace("  ", " ") if inside else ours == theirs

    def _spot(self, phrases: list[list[str]], clips: Sequence[Heard]) -> Iterator[Trial]:
        phrases = [phrase for phrase in phrases if self._length(phrase) >= 2]
        if not phrases:
            return
        inventory = self._inventory
        graph = spotting_graph(self._grammar(_phrase_arcs(phrases), [1]), inventory)
        for evidence, truth in clips:
            path = search(graph, evidence.scores, beam=inventory.tuning.beam, lattice_beam=0).best
            measured, spans, right = measure(path, evidence, inventory, phrases=True), path.word_spans(), []
            for _, start, end, _ in measured.spans.tolist():
                low, high = evidence.time(start), evidence.time(end)
                found = [span.word for span in spans if start <= span.start < end]
                there = [spoken.word for spoken in truth if spoken.end > low and spoken.start < high]
                right.append(self._sounds_as(found, there, inside=True))
            yield Trial(path, evidence, measured, right)


def _phrase_arcs(phrases: Sequence[Sequence[str]]) -> Arcs:
    """Each phrase leads from state 0 to state 1."""
    arcs: Arcs = []
    for phrase in dict.fromkeys(map(tuple, phrases)):
        first = 2 + sum(target > 1 for _, target, _ in arcs)
        states = [0, *range(first, first + len(phrase) - 1), 1]
        arcs += zip(states[:-1], states[1:], phrase, strict=True)
    return arcs


def _word_graph(arcs: Arcs, final: list[int]) -> WordGraph:
    words = {word: i for i, word in enumerate(dict.fromkeys(word for _, _, word in arcs))}
    source, target, word = np.array(sorted((s, t, words[w]) for s, t, w in arcs), np.int32).T
    ends = np.full(max(source.max(), target.max()) + 1, -np.inf, np.float32)
    ends[final] = 0
    return WordGraph(tuple(words), source, target, word, np.zeros(len(arcs), np.float32), ends)


def _tight(clip: Heard) -> Heard:
    """Without its pauses."""
    evidence, start = clip.evidence, max(clip.words[0].start, 0)
    frames = slice(round(start / evidence.frame_step), round(clip.words[-1].end / evidence.frame_step) + 1)
    assert evidence.loudness is not None
    return Heard(
        replace(evidence, scores=evidence.scores[frames], loudness=evidence.loudness[frames]),
        moved(clip.words, -start),
    )


def _joined(clips: Sequence[Heard]) -> Heard:
    evidences = [clip.evidence for clip in clips]
    starts = np.cumsum([0, *(len(each.scores) for each in evidences)]) * evidences[0].frame_step
    scores, loudness = (
        np.concatenate([getattr(each, name) for each in evidences]) for name in ("scores", "loudness")
    )
    words = [word for clip, start in zip(clips, starts, strict=False) for word in moved(clip.words, start)]
    return Heard(replace(evidences[0], scores=scores, loudness=loudness), words)
