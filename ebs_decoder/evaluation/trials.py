"""Running a decoder over a corpus."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from .._base.files import StrPath
from ..acoustic.model import Model
from ..batch import Request, ordered_map
from ..batch.workers import AnyExecutor
from ..corpus import Input, Utterance, read_corpus
from ..decoding.decoder import Decoder
from ..errors import DataError
from ..grammar import Grammar, Lexicon
from ..grammar.lexicon import LexiconSource
from ..grammar.text import fold
from ..phonetics import PHONE_CLASSES
from ..results import Result
from ..scoring import class_string, count_errors
from .records import Evaluation, Trial
from .references import Reference, Sentence, read_references


def evaluate(
    corpus: StrPath | Iterable[Utterance],
    grammar: Grammar | StrPath | None = None,
    model: Model | StrPath = "default",
    *,
    split: str | None = "test",
    lexicon: LexiconSource = None,
    classes_only: bool = False,
    channel: int | None = None,
    jobs: int = 1,
    executor: "AnyExecutor | None" = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Evaluation:
    """Score words against transcripts, and unconstrained segmentations against any phone labels.

    ``corpus`` is a manifest, a TIMIT or TIDIGITS folder, or utterances. Of one that has parts, ``split`` is
    used (None for all). The grammar defaults to the corpus's own words, looped if a transcript has several.
    ``options`` go to `Decoder`. ``progress`` is called with the numbers of recordings done and in all.
    """
    if isinstance(corpus, str | os.PathLike):
        corpus = read_corpus(corpus, labels=True, require_text=grammar is not None, split=split)
    utterances = list(corpus)
    labelled = any(utterance.phones for utterance in utterances)
    if not (grammar is None or isinstance(grammar, Grammar)):
        grammar = Grammar.load(grammar, lexicon=lexicon)
    known = Lexicon(lexicon)
    references = read_references(utterances, grammar, known)
    unknown: Sentence = ()
    if classes_only:
        grammar = None
    elif grammar is None and any(reference.usual for reference in references):
        # TIMIT has words that no dictionary has, and they must not stand in the way of its class scores.
        unknown = tuple(sorted({w for each in references for w in each.usual if labelled and w not in known}))
        grammar = _own_grammar(references, unknown, known)
    if grammar is None and not labelled:
        lacking = "phone labels" if classes_only else "transcripts or phone labels, and no grammar is given"
        raise DataError(f"there is nothing to score: the corpus has no {lacking}")
    decoder = Decoder(grammar or "digits", model, **options)
    examiner = _Examiner(
        Request(decoder, channel=channel) if grammar else None,
        Request(decoder, channel=channel, segment=True),
    )
    cases = _cases(utterances, references, grammar)
    trials = []
    with closing(ordered_map(examiner, cases, jobs=jobs, executor=executor)) as outcomes:
        for trial in outcomes:
            trials.append(trial)
            if progress:
                progress(len(trials), len(cases))
    groups = grammar.indistinguishable(PHONE_CLASSES) if grammar else []
    alike = frozenset(pair for group in groups for pair in permutations(map(fold, group), 2))
    vocabulary = grammar.words if grammar else ()
    return Evaluation(tuple(trials), decoder.model.name, decoder.threshold, vocabulary, alike, unknown)


def _own_grammar(references: list[Reference], unknown: Sentence, lexicon: Lexicon) -> Grammar | None:
    words = sorted({word for reference in references for word in reference.vocabulary}.difference(unknown))
    if not words:
        return None
    if max(len(reference.usual) for reference in references) == 1 or not all(
        word in lexicon for word in words
    ):
        return Grammar.from_words(words, lexicon=lexicon)  # which also gives the error for unknown words
    choice = " | ".join(f'"{word}"' for word in words)
    return Grammar.from_jsgf(f"public <transcript> = ({choice})+;", lexicon=lexicon)


@dataclass(frozen=True, slots=True)
class _Case:
    entry: Input
    speaker: str
    reference: Reference
    in_grammar: bool
    classes: Sentence | None


def _cases(utterances: list[Utterance], references: list[Reference], grammar: Grammar | None) -> list[_Case]:
    held = {words for words in {reference.usual for reference in references} if _holds(grammar, words)}
    return [
        _Case(
            Input.of(utterance),
            utterance.speaker,
            reference,
            reference.usual in held,
            class_string(span.label for span in utterance.phones) if utterance.phones else None,
        )
        for utterance, reference in zip(utterances, references, strict=True)
    ]


def _holds(grammar: Grammar | None, words: Sentence) -> bool:
    return bool(words and grammar and grammar.sentence_weight(words) is not None)


@dataclass(frozen=True)
class _Examiner:
    decode: Request | None
    segment: Request

    def __call__(self, case: _Case) -> Trial:
        segmented = self.segment(case.entry) if case.classes or not self.decode else None
        result = self.decode(case.entry) if self.decode else segmented
        assert result is not None
        return self._trial(
            case, result, segmented.paths[0].path.classes if segmented and segmented.paths else ()
        )

    def failed(self, case: _Case, problem: str) -> Trial:
        return self._trial(case, self.segment.failed(case.entry, problem), ())

    def is_local(self, case: _Case) -> bool:
        return False

    def warm_up(self) -> None:
        (self.decode or self.segment).warm_up()

    def _trial(self, case: _Case, result: Result, classes: Sentence) -> Trial:
        best = next(iter(getattr(result, "hypotheses", ())), None)
        words = tuple(map(fold, best.path.words)) if best else ()
        said = case.reference.closest_to(words) if words else case.reference.usual
        grammar = self.decode.decoder.grammar if self.decode else None
        return Trial(
            audio=case.entry.name,
            speaker=case.speaker,
            reference=said,
            hypothesis=words,
            status=result.status,
            confidence=best.confidence if best else 0.0,
            in_grammar=case.in_grammar or (said != case.reference.usual and _holds(grammar, said)),
            duration=result.duration,
            words=count_errors(said, words) if self.decode and said else None,
            classes=count_errors(case.classes, classes) if case.classes else None,
            error=result.error,
        )
