"""Trials for calibration: what the search finds in made-up audio and grammars, and whether it is right."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..audio import SAMPLE_RATE
from ..decoding.choices import Choices
from ..decoding.inventory import Inventory
from ..decoding.measures import FREEDOM, Measured, measure
from ..decoding.spotting import spotting_graph
from ..grammar import Grammar, Lexicon
from ..results.evidence import Evidence
from ..search import Graph, NoPathError, StatePath, search
from .trial_audio import Heard, Speech, Studio, joined, moved, pick, text_of
from .trial_grammars import SHORT_PHONES, Grammars

#: For each size of vocabulary, how many clips of one word are heard under it, at the full effort.
_LONE_WORDS = {2: 700, 4: 1000, 10: 4000, 30: 1200, 100: 1000, 300: 800, 1000: 640, 4000: 320, 20_000: 160}
_SENTENCES, _STRINGS, _STRINGS_A_GRAMMAR = 1600, 1600, 10
_SPOTTED_CLIPS, _SPOTTED_GRAMMARS, _SPOTTED_PHRASES = 3000, 30, 10
_SHORTEST_LONE_SECONDS = 0.28
#: The spotting threshold is set for phrases of this length or more.
SHORTEST_SPOTTED_PHONES = 6
_BEAM = 70.0  # before the acoustic scale; wider ones only make large vocabularies slow
_NEAR_MISSES, _ASIDES = 0.15, 0.15


class Trial(NamedTuple):
    path: StatePath
    evidence: Evidence
    measured: Measured
    right: list[bool]  # for each measured span
    long_phrases: int = 0  # where false alarms in talk are counted: how many phrases were listened for


class Trials:
    """``effort`` is the share of the full number of trials to make."""

    def __init__(
        self, speech: Sequence[Speech], studio: Studio, inventory: Inventory, lexicon: Lexicon,
        random: np.random.Generator,
    ) -> None:  # fmt: skip
        self._studio, self._inventory, self._random = studio, inventory, random
        self._grammars = Grammars(lexicon, random)
        self._sentences = [each for each in speech if len(each.words) > 1]
        self._isolated = [each for each in speech if len(each.words) == 1]
        places: dict[str, list[tuple[Speech, int]]] = {}
        for each in speech:
            for i, (word, start, end) in enumerate(each.words):
                if end - start >= _SHORTEST_LONE_SECONDS:
                    places.setdefault(word, []).append((each, i))
        self._places = list(places.values())
        short = [ways for word, ways in places.items() if self._grammars.length([word]) <= SHORT_PHONES]
        self._short_places = short or self._places

    def words(self, effort: float) -> Iterator[Trial]:
        """Decoding: lone words, sentences and strings."""
        if not self._places:
            return
        for size, clips in _LONE_WORDS.items():
            batch = min(size, 80 if size > 1000 else 20)
            for _ in range(round(effort * clips / 2 / batch)):
                yield from self._lone_words(size, batch)
        for _ in range(round(effort * _SENTENCES) if self._sentences else 0):
            heard = self._studio.alone(self._phrase(2, 10))
            for _ in range(2):
                unsaid = text_of(self._phrase(max(len(heard.words) - 3, 1), len(heard.words)))
                yield from self._decode(self._grammars.around(text_of(heard), unsaid), [heard])
        for _ in range(round(effort * _STRINGS / _STRINGS_A_GRAMMAR)):
            yield from self._strings()

    def phrases(self, effort: float) -> Iterator[Trial]:
        """Spotting, in whole sentences and in phrases that are said alone."""
        if not self._sentences or not self._places:
            return
        random, studio, length = self._random, self._studio, self._grammars.length
        chosen = random.permutation(len(self._sentences))[: round(effort * len(self._sentences))]
        talk = [studio.hear(self._sentences[i]) for i in chosen]
        alone = [
            studio.alone(self._phrase(1, 3) if i % 3 else self._lone_word())
            if i % 20
            else studio.background()
            for i in range(round(effort * _SPOTTED_CLIPS))
        ]
        for heard in talk:
            words = text_of(heard)
            cuts = np.cumsum(random.integers(1, 4, len(words)))
            parts = [words[first:stop] for first, stop in zip([0, *cuts], cuts, strict=False)]
            yield from self._spot(parts[random.integers(2) :: 2], [heard])
        for first in range(0, len(alone), _SPOTTED_PHRASES):
            clips = alone[first : first + _SPOTTED_PHRASES]
            yield from self._spot([text_of(clip) for clip in clips], [joined(clips)])
        talk, alone = (
            [joined(clips[first : first + size]) for first in range(0, len(clips), size)]
            for clips, size in ((talk, 5), (alone[::3], 25))
        )
        for _ in range(_SPOTTED_GRAMMARS):
            drawn = [text_of(self._phrase(1, 3)) for _ in range(4 * _SPOTTED_PHRASES)]
            phrases = [phrase for phrase in drawn if 4 <= length(phrase) <= 10][:_SPOTTED_PHRASES]
            count = sum(length(phrase) >= SHORTEST_SPOTTED_PHONES for phrase in phrases)
            yield from (trial._replace(long_phrases=count) for trial in self._spot(phrases, talk))
            yield from self._spot(phrases, alone)

    def _lone_word(self) -> Speech:
        random = self._random
        draw = random.random()
        if self._isolated and draw < 0.3:
            return pick(random, self._isolated).cut(0, 1)
        speech, i = pick(random, pick(random, self._short_places if draw < 0.7 else self._places))
        return speech.cut(i, i + 1)

    def _phrase(self, fewest: int, most: int) -> Speech:
        speech = pick(self._random, self._sentences)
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
        random, grammars = self._random, self._grammars
        said = [self._lone_word() for _ in range(2 * batch)]
        clips = [
            self._studio.alone(
                self._with_aside(each) if self._sentences and random.random() < _ASIDES else each
            )
            for each in said
        ]
        clips += [self._studio.background() for _ in range(random.binomial(batch, 0.25))]
        words = [text_of(each)[0] for each in said]
        for own, other in ((words[:batch], words[batch:]), (words[batch:], words[:batch])):
            near = [grammars.near_miss(word) for word in other if random.random() < _NEAR_MISSES]
            vocabulary = [*own, *near, *grammars.others(size - batch)]
            yield from self._decode(grammars.one_of([word] for word in vocabulary), clips)

    def _strings(self) -> Iterator[Trial]:
        """Strings of ten words, said one by one as digits are. Most have a stray word at one end."""
        random = self._random
        own, strays = ([self._studio.alone(self._lone_word()) for _ in range(count)] for count in (10, 8))
        strings = []
        for _ in range(_STRINGS_A_GRAMMAR):
            clips = [pick(random, own) for _ in range(random.integers(2, 6))]
            clips = [clip.without_pauses() if random.random() < 0.7 else clip for clip in clips]
            if random.random() < 0.7:
                clips.insert(pick(random, [0, len(clips)]), pick(random, strays))
            strings.append(joined(clips))
        near = [self._grammars.near_miss(text_of(clip)[0]) for clip in strays[:2]]
        yield from self._decode(
            self._grammars.string_of([*(text_of(clip)[0] for clip in own), *near]), strings
        )

    def _decode(self, grammar: Grammar, clips: Sequence[Heard]) -> Iterator[Trial]:
        choices, sounds = Choices(grammar.word_graph), self._grammars.sounds
        for path, (evidence, truth) in self._search(self._inventory.spell(grammar, filler=True), clips):
            measured = measure(path, evidence, self._inventory)
            measured.values[:, FREEDOM] = choices.of(path.words)
            middles = measured.spans[:, 1:3].mean(axis=1) * evidence.frame_step
            right = [
                any(
                    start - 0.1 < middle < end + 0.1 and sounds([word]) == sounds([said])
                    for said, start, end in truth
                )
                for word, middle in zip(path.words, middles.tolist(), strict=True)
            ]
            yield Trial(path, evidence, measured, right)

    def _spot(self, phrases: list[list[str]], clips: Sequence[Heard]) -> Iterator[Trial]:
        """A phrase is right wherever its phones were said, even inside other words."""
        grammars = self._grammars
        if not (phrases := [phrase for phrase in phrases if grammars.length(phrase) >= 2]):
            return
        graph = spotting_graph(grammars.one_of(phrases), self._inventory)
        for path, (evidence, truth) in self._search(graph, clips):
            measured = measure(path, evidence, self._inventory, phrases=True)
            spans, right = path.word_spans(), []
            for _, start, end, _ in measured.spans.tolist():
                low, high = evidence.time(start), evidence.time(end)
                found = [span.word for span in spans if start <= span.start < end]
                there = [spoken.word for spoken in truth if spoken.end > low and spoken.start < high]
                right.append(grammars.sounds(found) in grammars.sounds(there))
            yield Trial(path, evidence, measured, right)

    def _search(self, graph: Graph, clips: Sequence[Heard]) -> Iterator[tuple[StatePath, Heard]]:
        tuning = self._inventory.tuning
        beam = min(tuning.beam, _BEAM * tuning.acoustic_scale)
        for clip in clips:
            try:
                yield search(graph, clip.evidence.scores, beam=beam, lattice_beam=0).best, clip
            except NoPathError:
                continue
