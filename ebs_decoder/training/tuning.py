"""Fitting a model's search settings on speakers that it has not learned from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from .._base.arrays import Floats
from ..acoustic.default.filterbank import HOP
from ..acoustic.model import Model
from ..decoding.inventory import Inventory
from ..grammar import Grammar, Lexicon
from ..scoring import count_errors
from ..search import NoPathError, search
from .default.aligned import Aligned, class_string
from .recordings import Progress, counted
from .word_weights import Contest, Trial, Tying, contests, fit_word_weights

#: A recording's class string, and its log posteriors.
Sentence = tuple[Sequence[str], Floats]
_SENTENCES, _SENTENCE_FRAMES = 200, 800
_STEPS = (0.2, 0.1, 0.05)
_BEAMS = np.geomspace(0.25, 64, 25).round(1).tolist()
_SEARCH_ERRORS = 0.002  # the share of best paths that the beam may lose
_WRONG_ANSWERS_MENDED = 0.9  # the share of errors whose right answer the lattice is to hold
_ARCS_ACROSS_A_FRAME = 100  # in the lattice of a free segmentation


def tune(
    model: Model,
    trials: Sequence[Trial],
    vocabulary: int,
    tyings: Sequence[Tying],
    speech: Sequence[Aligned],
    lexicon: Lexicon,
    progress: Progress,
) -> Model:
    """Word weights from ``trials`` among ``vocabulary`` words, segmentation from ``speech``, and beams.

    Word weights are fitted once for each of the ``tyings``.
    """
    held = contests(trials, vocabulary, lexicon)
    said = cache(lambda words: Grammar.from_transcript(" ".join(words), lexicon=lexicon))
    for tying in counted(tyings, "Fitting the weights of words", progress):
        model = fit_word_weights(model, held, tying, said)
    progress("Fitting segmentation and beams", 0, 1)
    running = [item for item in speech if len(item.words) > 3] or speech
    sentences = [
        (
            class_string(item.units[:_SENTENCE_FRAMES]),
            model.log_posteriors(item.recording.audio.read(0, _SENTENCE_FRAMES * HOP)),
        )
        for item in running[:: len(running) // _SENTENCES + 1]
    ]
    return _fit_beams(_fit_segmentation(model, sentences), held, sentences)


def _fit_segmentation(model: Model, sentences: Sequence[Sentence]) -> Model:
    """Change one setting at a time, in ever smaller steps, while broad-class accuracy rises."""

    def accuracy(model: Model) -> float:
        inventory = Inventory.of_model(model)
        paths = (
            search(inventory.loop, inventory.scores(each, False), lattice_beam=0).best
            for _, each in sentences
        )
        errors = [count_errors(said, path.classes) for (said, _), path in zip(sentences, paths, strict=True)]
        total = sum(errors[1:], errors[0])
        # With five classes alone, accuracy is best served by dropping short segments, which users want.
        return total.accuracy + (total.correct if model.phone_bigram is None else 0)

    changes = [_setting("switch_penalty"), _setting("segment_prior_scale")]
    changes += [] if model.phone_bigram is None else [_bigram_scale]
    best = accuracy(model)
    for step in _STEPS:
        for change in changes:
            for sign in (1, -1):
                while (found := accuracy(trial := change(model, sign * step))) > best:
                    model, best = trial, found
    return model


def _setting(name: str) -> Callable[[Model, float], Model]:
    return lambda model, step: _tuned(model, **{name: round(getattr(model.tuning, name) + step, 3)})


def _bigram_scale(model: Model, step: float) -> Model:
    assert model.phone_bigram is not None
    return replace(model, phone_bigram=model.phone_bigram * np.float32(np.exp(step)))


def _fit_beams(model: Model, held: Sequence[Contest], sentences: Sequence[Sentence]) -> Model:
    """The narrowest beams that keep nearly all that matters."""
    inventory = Inventory.of_model(model)
    needed, regrets = [], []
    for contest in held:
        graph = inventory.build(contest.grammar.graph, model.tuning.repeat_penalty)
        for words, log_posteriors in contest.trials:
            scores = inventory.scores(log_posteriors)
            try:
                trellis = search(graph, scores, beam=_BEAMS[-1])
            except NoPathError:
                continue
            best = trellis.best
            if best.words == words:
                found = (
                    b for b in _BEAMS[12:] if search(graph, scores, beam=b, min_active=0).best.words == words
                )
                needed.append(next(found, _BEAMS[-1]))
            else:
                regrets += [best.score - path.score for path in trellis.n_best(20) if path.words == words]
    if regrets:
        model = _tuned(model, lattice_beam=round(float(np.quantile(regrets, _WRONG_ANSWERS_MENDED)), 1))
    if needed:  # a lattice path needs the room as well
        model = _tuned(
            model, beam=round(float(np.quantile(needed, 1 - _SEARCH_ERRORS)) + model.tuning.lattice_beam, 1)
        )
    free = [search(inventory.loop, inventory.scores(each, False)) for _, each in sentences[:10]]

    def density(beam: float) -> float:
        arcs = (arc for trellis in free for arc in trellis.lattice(1.0, beam=beam))
        return sum(arc.end - arc.start for arc in arcs) / sum(trellis.frames for trellis in free)

    widest = next((a for a, b in pairwise(_BEAMS) if density(b) > _ARCS_ACROSS_A_FRAME), 3.0)
    return _tuned(model, segment_lattice_beam=widest)


def _tuned(model: Model, **settings: float) -> Model:
    return replace(model, tuning=replace(model.tuning, **settings))
