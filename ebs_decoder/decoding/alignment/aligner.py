"""From a transcript's route to its result: what was found, how well it fits, and whether to refuse it."""

import math
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ...corpus.transcripts import Turn
from ...errors import AlignmentError
from ...grammar import Grammar, Lexicon
from ...graphs.phone_graph import NONE
from ...lattice.path import PIECE, Symbols
from ...phonetics import CLASSES, GARBAGE_WORD, SILENCE, SONORANT_CLASSES
from ...results import DecodeResult
from ...results.alignment import Alignment, AlignResult, Mismatch, Retimed
from ...results.evidence import Evidence
from ...results.hypotheses import Meaning
from ...search import NoPathError, StatePath
from ..confidence import sentence_confidence, word_confidences
from ..engine import Engine
from ..inventory import Inventory
from .boundaries import frame_times
from .fit import SHORTEST_WORD_SECONDS, Fit, judge
from .legs import Leg, Legs
from .route import Point, Router
from .transcript import Transcript

_LENIENCE = 3  # a transcript that someone vouches for needs less evidence than a guess


class _Placed(NamedTuple):
    """A turn, and its way through its frames. It has no leg if it has no frames."""

    turn: Turn
    tokens: range
    leg: Leg | None


class _JoinedPath(StatePath):
    def __init__(self, leg: Leg, symbols: Symbols) -> None:
        self.score = float(leg.pieces["acoustic"].sum() + leg.pieces["graph"].sum())
        self.symbols, self._arrays = symbols, leg


def align(
    transcript: Transcript,
    engine: Engine,
    evidence: Evidence,
    levels: Floats | None,
    *,
    name: str | None,
    threshold: float | None,
    stress: bool,
) -> AlignResult:
    """``levels`` are `BandLevels`, where there is audio. A ``threshold`` of 0 accepts any fit."""
    try:
        if not len(evidence.scores):
            raise NoPathError
        aligner = _Aligner(transcript, engine, evidence, levels, stress)
        placed = aligner.place(force=False)
        fit, problem = aligner.judge(placed)
        if problem and threshold == 0 and not evidence.is_flat():
            placed, problem = aligner.place(force=True), None
    except NoPathError:
        problem = f"{evidence.duration:.2f} s is too short to say it in"
    if not problem:
        result = aligner.result(placed, fit, name)
        problem = _doubt(result, (threshold or 0) / _LENIENCE)
    if problem:
        raise AlignmentError(f"{f'{name}: ' if name else ''}the transcript does not fit: {problem}")
    return result


def _doubt(result: AlignResult, threshold: float) -> str | None:
    words = [word for hypothesis in result.hypotheses for word in hypothesis.words] if threshold else []
    if not words or (confidence := sentence_confidence([word.confidence for word in words])) >= threshold:
        return None
    worst = min(words, key=lambda word: word.confidence)
    where = f'"{worst.word}" at {worst.start:.2f} s'
    return f"its confidence is {confidence:.2f}, below {threshold:.2g}; {where} fits worst"


class _Aligner:
    def __init__(
        self, transcript: Transcript, engine: Engine, evidence: Evidence, levels: Floats | None, stress: bool
    ) -> None:
        self._transcript, self._engine, self._evidence = transcript, engine, evidence
        self._levels, self._stress = levels, stress
        self._legs = Legs(transcript, engine.inventory, evidence.scores, engine.max_active)

    def place(self, force: bool) -> list[_Placed]:
        placed, frames, step = [], len(self._evidence.scores), self._evidence.frame_step
        router = Router(self._legs)
        for turn, tokens in self._transcript.turns:
            here = Point(math.ceil(turn.start / step - 1e-6), tokens.start)
            end = Point(int(min(turn.end / step + 1e-6, frames)), tokens.stop)
            if end.frame <= here.frame:
                leg = None
            elif force:
                leg = self._legs.forced(slice(here.frame, end.frame), tokens)
            else:
                leg = _joined([*router.route(here, end)])
            placed.append(_Placed(turn, tokens, leg))
        return placed

    def judge(self, placed: list[_Placed]) -> Fit:
        if self._evidence.is_flat() or not self._legs.is_speech.any():
            return Fit(0.0, "the recording holds no speech")
        legs = [each.leg for each in placed if each.leg]
        return judge(legs, self._legs, self._transcript, self._evidence.duration)

    def result(self, placed: list[_Placed], fit: float, name: str | None) -> AlignResult:
        speakers = groupby(placed, key=lambda each: each.turn.speaker)
        hypotheses = tuple(self._alignment(speaker, list(turns)) for speaker, turns in speakers)
        spoken = [hypothesis.words for hypothesis in hypotheses if hypothesis.words]
        inventory, evidence = self._engine.inventory, self._evidence
        return AlignResult(
            audio=name, status="ok", duration=evidence.duration, hypotheses=hypotheses,
            start=min((words[0].start for words in spoken), default=None),
            end=max((words[-1].end for words in spoken), default=None),
            fit=fit, guesses=self._transcript.guesses, _evidence=evidence,
            _compete=partial(inventory.compete, evidence),
            _decode=partial(_decode, hypotheses[0], self._transcript.lexicon, inventory, evidence),
        )  # fmt: skip

    def _alignment(self, speaker: str | None, turns: list[_Placed]) -> Alignment:
        """One path through the whole recording, which pauses between the speaker's turns."""
        evidence, frames = self._evidence, len(self._evidence.scores)
        times = np.arange(frames + 1) * evidence.frame_step
        legs, reached = [], 0
        for leg in [each.leg for each in turns if each.leg]:
            first, stop = leg.frames.start, leg.frames.stop
            legs += [*self._pause(reached, first), leg]
            if self._levels is not None:
                times[first : stop + 1] = frame_times(leg.pieces, leg.units, evidence, self._levels)
            reached = stop
        whole = _joined([*legs, *self._pause(reached, frames)])
        whole.pieces["tag"] = NONE
        path = _JoinedPath(whole, Symbols(self._legs.phones, self._transcript.words, ()))
        retimed = Retimed(
            **{f.name: getattr(evidence, f.name) for f in fields(evidence)}, times=times.round(6)
        )
        confidences, text = word_confidences(path, evidence, self._engine.inventory), " ".join(path.words)
        return Alignment(
            path.score, path, retimed, text, sentence_confidence(confidences), confidences,
            partial(float, 1), partial(_meaning, text),
            speaker=speaker,
            mismatches=tuple(mismatch for each in turns for mismatch in self._mismatches(each, retimed)),
            _stress=self._transcript.lexicon if self._stress else None,
        )  # fmt: skip

    def _pause(self, first: int, stop: int) -> Iterator[Leg]:
        if stop > first:
            unit, piece = self._engine.inventory.pause_unit, np.zeros(1, PIECE)
            phone, label = self._legs.phones.index(SILENCE), CLASSES.index(SILENCE)
            piece[0] = first, stop, label, phone, NONE, NONE, True, True, 0, 0
            yield Leg(
                piece, np.full(stop - first, unit), self._evidence.scores[first:stop, unit].astype(np.float32)
            )

    def _mismatches(self, placed: _Placed, clock: Evidence) -> Iterator[Mismatch]:
        """Between each word and the next: tokens that were skipped, and fillers that hold speech."""
        pieces = placed.leg.pieces if placed.leg else np.empty(0, PIECE)
        marked = pieces[
            (pieces["word"] != NONE) | (pieces["pause"] & (pieces["phone"] == self._legs.any_sound))
        ]
        due, time = placed.tokens.start, min(placed.turn.start, clock.duration)
        fillers: list[tuple[int, int]] = []
        for start, end, token in [*marked[["start", "end", "tag"]].tolist(), (0, 0, placed.tokens.stop)]:
            if token == NONE:
                fillers.append((start, end))
                continue
            if token > due and not self._transcript.spoken.isdisjoint(range(due, token)):
                at = clock.time(fillers[0][0]) if fillers else time
                yield Mismatch("unspoken", at, at, " ".join(self._transcript.tokens[due:token]))
            if fillers and self._holds_speech(fillers[0][0], fillers[-1][1]):
                yield Mismatch("untranscribed", clock.time(fillers[0][0]), clock.time(fillers[-1][1]))
            due, time, fillers = token + 1, clock.time(end), []

    def _holds_speech(self, first: int, stop: int) -> bool:
        """Breaths, clicks and rustles need no words."""
        tree = self._evidence.hierarchy
        if tree is None:
            return bool(self._legs.is_speech[first:stop].any())
        classes = self._evidence.scores[first:stop, : len(CLASSES)] + self._evidence.shift[: len(CLASSES)]
        return bool(
            np.isin(classes.argmax(axis=1), SONORANT_CLASSES).sum() * self._evidence.frame_step
            >= SHORTEST_WORD_SECONDS
        )


def _meaning(text: str) -> Meaning:
    return text, {}


def _joined(legs: list[Leg]) -> Leg:
    return Leg(*(np.concatenate(arrays, dtype=arrays[0].dtype) for arrays in zip(*legs, strict=True)))


def _decode(found: Alignment, lexicon: Lexicon, inventory: Inventory, evidence: Evidence) -> DecodeResult:
    """A forced choice under the words that were found."""
    spans = [(word.start, word.word) for word in found.words] + [
        (gap.start, GARBAGE_WORD) for gap in found.fillers
    ]
    grammar = Grammar.from_transcript(" ".join(word for _, word in sorted(spans)), lexicon=lexicon)
    forced = replace(inventory, tuning=replace(inventory.tuning, threshold=0))
    return Engine(forced, grammar, 10_000).decode(evidence, 1, None)
