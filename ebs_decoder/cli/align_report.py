"""What ``ebs align`` says beside its results: mismatches as they are found, and a closing table."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import typer

from ..corpus import Input
from ..formats.text import alignment_text, row
from ..grammar.lexicon import Guess
from ..results import AlignResult, Mismatch, Result
from .options import Format
from .output import Style
from .terminal import emit, status_line, warn


class Note(NamedTuple):
    fit: float | None  # None for a recording that failed
    words: int
    mismatches: tuple[tuple[str | None, Mismatch], ...]  # with their speakers
    guesses: tuple[Guess, ...]


@dataclass(frozen=True)
class AlignStyle(Style):
    named: bool = False  # several recordings share one text, so each row starts with its recording's name

    def pieces(self, result: Result, stem: str | None = None) -> Iterable[str]:
        assert isinstance(result, AlignResult)
        if self.format == Format.text:
            return [alignment_text(result, named=self.named)]
        return super().pieces(result, stem)

    def note(self, result: Result) -> Note:
        assert isinstance(result, AlignResult)
        return Note(
            result.fit if result.status == "ok" else None,
            sum(len(each.path.words) for each in result.hypotheses),
            tuple((each.speaker, mismatch) for each in result.hypotheses for mismatch in each.mismatches),
            result.guesses,
        )


class Report:
    """A corpus's table comes as the block ends: on standard output if no results go there."""

    def __init__(self, is_corpus: bool, on_screen: bool) -> None:
        self._is_corpus, self._on_screen = is_corpus, on_screen
        self._notes: list[tuple[str, Note]] = []

    def add(self, entry: Input, note: Note) -> None:
        self._notes.append((entry.name, note))
        for speaker, mismatch in note.mismatches:
            warn(f"{entry.name}: {f'{speaker}: ' if speaker else ''}{mismatch}")
        for guess in () if self._is_corpus else note.guesses:
            warn(f"transcript: {guess}")

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if self._is_corpus and self._notes and kind in (None, typer.Exit):
            text = "".join(f"{line}\n" for line in (*self._fits(), *self._guesses()))
            status_line.clear()
            emit(text) if self._on_screen else sys.stderr.write(text)

    def _fits(self) -> Iterator[str]:
        yield f"{'fit':>6}  {'words':>6}  {'unspoken':>8}  {'untranscribed':>13}  recording"
        for name, note in sorted(self._notes, key=lambda pair: -1 if pair[1].fit is None else pair[1].fit):
            if note.fit is None:
                yield f"{'failed':<39}  {row([name])}"
                continue
            unspoken = sum(len(mismatch.text.split()) for _, mismatch in note.mismatches)
            seconds = sum(mismatch.end - mismatch.start for _, mismatch in note.mismatches)
            yield f"{note.fit:6.2f}  {note.words:6}  {unspoken:8}  {seconds:11.1f} s  {row([name])}"

    def _guesses(self) -> Iterator[str]:
        guesses = {guess.word: guess for _, note in self._notes for guess in note.guesses}
        counts = Counter(guess.word for _, note in self._notes for guess in note.guesses)
        if counts:
            yield f"\n{'recordings':>10}  guessed word"
        for word, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
            near = f"  (did you mean {', '.join(guesses[word].near)}?)" if guesses[word].near else ""
            yield f"{count:10}  {word}  {guesses[word].phones}{near}"
