"""Training the default kind of model from nothing: kernel map, SVMs, search settings, confidence."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.default.levels import TrackedLevels
from ...acoustic.default.mapped_svms import MappedSvms
from ...acoustic.model import Model, Tuning
from ...audio import SAMPLE_RATE
from ...grammar import Lexicon
from ...phonetics import PHONES, STOPS
from ..calibration import calibrate
from ..recordings import Progress, Recording, counted, hold_out
from ..tuning import tune
from ..word_weights import Trial
from .aligned import Aligned, as_heard, as_labelled, centred
from .checkpoint import Checkpoint
from .clips import ClipMaker, Surroundings
from .kernel_map import Shape
from .learning import Learner, Round
from .linear_svms import fit_linear_svm, fork_rows, with_ones
from .phone_tree import phone_hierarchy, phone_sequence, phone_topology

STEPS = 20_000
SHAPE, LEVELS = Shape(), TrackedLevels()
#: The share of the steps at which each round starts. Transcripts are aligned again between rounds.
_ROUNDS = (0, 0.019, 0.0665, 0.475, 0.95, 1)
_RATES = (1, 1, 1, 1, 0.2)  # the last round only polishes
_CHECKPOINT_SECONDS = 120
#: Where fitting starts. The cut edge stays, as does all if no speakers are held out.
_UNTUNED = Tuning(
    acoustic_scale=0.2, prior_scale=0.4, segment_prior_scale=0.4, switch_penalty=0.2, repeat_penalty=2.0,
    cut_edge=0.3, beam=16.0, threshold=0.1,
)  # fmt: skip
_MISFIT_RATIO = 4  # a recording that fits this many times worse than the median has a wrong transcript
_SVM_COST, _SVM_CLIPS, _OTHER_FRAMES_APART = 0.1, 6000, 8
_TRIALS, _VOCABULARY, _TUNING_ROUNDS = 3000, 250, 3


def train_full(
    recordings: Sequence[Recording],
    around: Surroundings,
    lexicon: Lexicon,
    steps: int,
    seed: int,
    checkpoint: Path | None,
    progress: Progress,
) -> Model:
    """Users are unseen speakers, who match less well, so all that follows the SVMs is fitted on some."""
    taught, unseen = hold_out(recordings)
    svms, clips = learn_map(taught, around, lexicon, steps, seed, checkpoint, progress)
    model = _with_svms(svms, clips, steps, progress)
    # Users' clips are trimmed far more often than training's, so a fricative's trace now costs nothing.
    model = replace(model, phone_bigram=_phone_bigram(clips.speech), topology=phone_topology(0.0))
    speech = _without_misfits([as_heard(each, model) for each in unseen if each.transcript])
    if speech:
        model = _tuned(model, ClipMaker(speech, around, LEVELS, seed), lexicon, min(steps, _TRIALS), progress)
        model = calibrate(model, [item.recording for item in speech], around.noises, lexicon, seed, progress)
    notes = {
        "recipe": "full",
        "seed": seed,
        "steps": steps,
        "utterances": len(recordings),
        "speakers": len({each.utterance.speaker for each in recordings}),
        "minutes": round(sum(each.audio.length for each in recordings) / SAMPLE_RATE / 60, 1),
    }
    return replace(model, notes=notes)


def learn_map(
    recordings: Sequence[Recording],
    around: Surroundings,
    lexicon: Lexicon,
    steps: int,
    seed: int,
    checkpoint_path: Path | None,
    progress: Progress,
) -> tuple[MappedSvms, ClipMaker]:
    """The map under its stand-in nodes, and the maker of its last round's clips."""
    learner = Learner(phone_hierarchy(), SHAPE, seed)
    settings = steps, seed, SHAPE, LEVELS, [[len(each) for each in part] for part in around]
    checkpoint = Checkpoint(checkpoint_path, recordings, settings)
    resumed, speech = checkpoint.restore(learner)
    speech = speech or centred(_first_labels(recordings, progress), seed)
    clips = ClipMaker(speech, around, LEVELS, seed)
    for number, (start, stop) in enumerate(pairwise(round(steps * share) for share in _ROUNDS)):
        if stop <= max(start, resumed):
            continue
        if start and resumed <= start:
            model = _model(MappedSvms(learner.layers(clips), LEVELS), speech)
            speech = [as_heard(each, model) for each in counted(recordings, "Aligning", progress)]
            speech = centred(_without_misfits(speech), seed)
            clips = ClipMaker(speech, around, LEVELS, seed)
        saved_at = time.monotonic()
        this = Round(range(start, stop), _RATES[number], whole_paths=number > 0)
        for done in learner.fit(clips, this, max(start, resumed), steps, lexicon):
            progress("Learning the kernel map", done, steps)
            if done == stop or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                checkpoint.save(learner, done, speech)
                saved_at = time.monotonic()
    return MappedSvms(learner.layers(clips), LEVELS), clips


def _first_labels(recordings: Sequence[Recording], progress: Progress) -> list[Aligned]:
    """The corpus's own, where it has any. Otherwise the bundled model aligns it."""
    labelled = [each for each in recordings if each.utterance.phones]
    return [
        as_labelled(each) if labelled else as_heard(each, Model.load("default"))
        for each in counted(labelled or recordings, "Labelling frames", progress)
    ]


def _without_misfits(speech: list[Aligned]) -> list[Aligned]:
    worst = _MISFIT_RATIO * np.median([item.misfit for item in speech if item.words] or [0])
    return [item for item in speech if item.misfit <= worst]


def _model(svms: MappedSvms, speech: Sequence[Aligned]) -> Model:
    tree = phone_hierarchy()
    units = np.concatenate([item.units for item in speech])
    counts = np.bincount(units, minlength=len(tree.units))[tree.leaves] + 10.0
    below = (tree.signs @ tree.signs[tree.leaves].T) == np.abs(tree.signs).sum(axis=1, keepdims=True)
    log_priors = np.log(below @ counts / counts.sum()).astype(np.float32)
    platt = np.repeat(np.array([[1], [0]], np.float32), len(tree.forks), axis=1)
    return Model("default", svms, tree, platt, log_priors, phone_topology(), _UNTUNED)


def _with_svms(svms: MappedSvms, clips: ClipMaker, steps: int, progress: Progress) -> Model:
    """Fit every fork's SVM on the frozen map, and a line from its margins to log odds.

    Each learns its stand-in's decisions, on the fork's own frames and on others. Fitted to the frames' labels
    instead, it would undo what the loss on whole paths has taught.
    """
    tree = phone_hierarchy()
    drawn = [clips.clip() for _ in range(min(3 * steps + 50, _SVM_CLIPS))]
    rows = with_ones(np.concatenate([svms.mapped(clip.levels) for clip in drawn]))
    units, stand_ins = np.concatenate([clip.units for clip in drawn]), svms.weights
    weights, platt = np.zeros(stand_ins.shape), np.zeros((2, len(tree.forks)), np.float32)
    for fork in counted(range(len(tree.forks)), "Fitting SVMs", progress):
        some = rows[np.union1d(fork_rows(tree, units, fork)[0], np.arange(0, len(rows), _OTHER_FRAMES_APART))]
        log_odds = some @ stand_ins[:, fork]
        weights[:, fork] = fit_linear_svm(some, np.sign(log_odds), weights[:, fork], _SVM_COST)
        margins = some @ weights[:, fork].astype(np.float32)
        platt[:, fork] = np.linalg.lstsq(with_ones(margins[:, None]), log_odds)[0]
    return replace(_model(svms.with_svms(weights[:-1], weights[-1]), clips.speech), platt=platt)


def _tuned(model: Model, clips: ClipMaker, lexicon: Lexicon, count: int, progress: Progress) -> Model:
    svms = model.svms
    assert isinstance(svms, MappedSvms)
    trials, takes = [], clips.takes
    for i in counted(range(count), "Making trials", progress):
        take = takes.word() if i % 4 else takes.string() if i % 8 else takes.phrase()
        margins = svms.margins_of(clips.recorded(take, trim=i % 4 == 1).levels)
        trials.append(Trial(take.words, model.hierarchy.log_posteriors(model.log_odds(margins))))
    return tune(model, trials, _VOCABULARY, [_tying] * _TUNING_ROUNDS, clips.speech, lexicon, progress)


def _tying(phone: str, kind: str, place: int) -> Hashable:
    """The stops share the weights of their unusual ways.

    A fricative's trace keeps its weight: fitted, it suits large vocabularies and loses trimmed digits.
    """
    return place if phone in STOPS and kind == "way" and place else None


def _phone_bigram(speech: Sequence[Aligned]) -> Floats:
    counts = np.full((len(PHONES), len(PHONES)), 0.5)
    for item in speech:
        phones = phone_sequence(item.units)
        np.add.at(counts, (phones[:-1], phones[1:]), 1)
    return _UNTUNED.acoustic_scale * np.log(
        len(PHONES) * counts / counts.sum(axis=1, keepdims=True), dtype=np.float32
    )
