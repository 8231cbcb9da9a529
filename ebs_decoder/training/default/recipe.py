"""Training the default kind of model from nothing: kernel map, SVMs, calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..._base.arrays import Floats
from ...acoustic.default.mapped_svms import MappedSvms
from ...acoustic.model import Model, Tuning
from ...audio import SAMPLE_RATE
from ...errors import OptionError
from ...grammar import Lexicon
from ...phonetics import PHONES
from ..calibration import calibrate
from ..recordings import Progress, Recording, counted
from .clips import Aligned, ClipMaker
from .linear_svms import fit_linear_svm, fork_rows, with_ones
from .phone_tree import phone_hierarchy, phone_sequence, phone_topology

STEPS = 14_000
TUNING = Tuning(
    acoustic_scale=0.2, prior_scale=0.4, segment_prior_scale=0.3, switch_penalty=0.2, word_penalty=4.0,
    beam=16.0, lattice_beam=6.0, segment_lattice_beam=3.0, threshold=0.12,
)  # fmt: skip
_FIRST_ROUND_SHARE = 0.1
_SVM_COST = 0.1
_BIGRAM_SCALE, _BIGRAM_OFFSET = 0.25, 0.7


def train_full(
    recordings: Sequence[Recording],
    noises: Sequence[Floats],
    lexicon: Lexicon,
    steps: int,
    seed: int,
    progress: Progress,
) -> Model:
    """A short round on the given labels, realignment with that model, and a long round on the new labels."""
    try:
        from .kernel_map import KernelMap
    except ImportError as missing:
        raise OptionError(f'the full recipe needs {missing.name}: install the "train" extra') from None
    network = KernelMap(phone_hierarchy(), seed)

    def learn(stage: str, speech: list[Aligned], steps: int, whole_paths: bool) -> Model:
        clips, done = ClipMaker(speech, noises, seed), count(1)
        network.fit(clips, steps, whole_paths, lambda: progress(stage, next(done), steps))
        return _with_svms(MappedSvms(network.layers()), clips, steps, progress)

    speech = [
        each.as_labelled(correct_bias=True) if each.utterance.phones else each.as_heard(Model.load("default"))
        for each in counted(recordings, "Labelling frames", progress)
    ]
    first = max(round(steps * _FIRST_ROUND_SHARE), 1)
    model = learn("Learning a first map", speech, first, whole_paths=False)
    speech = [each.as_heard(model) for each in counted(recordings, "Realigning", progress)]
    held = _held_out(recordings)
    taught, unseen = (
        [item for item, out in zip(speech, held, strict=True) if out == side] for side in (False, True)
    )
    model = learn("Learning the kernel map", taught, max(steps - first, 1), whole_paths=True)
    model = replace(model, phone_bigram=_phone_bigram(speech))
    # Unseen speakers match less well than training ones, and users are unseen speakers.
    if any(item.words for item in unseen):
        clips = ClipMaker([replace(item, weight=1.0) for item in unseen], noises, seed)
        trials = list(_trials(model, clips, min(2 * steps, 8000), progress))
        model = calibrate(model, trials, [word for word, _ in trials if word], lexicon, seed)
    notes = {
        "recipe": "full",
        "seed": seed,
        "steps": steps,
        "utterances": len(recordings),
        "speakers": len({each.utterance.speaker for each in recordings}),
        "minutes": round(sum(len(each.samples) for each in recordings) / SAMPLE_RATE / 60, 1),
    }
    return replace(model, notes=notes)


def _held_out(recordings: Sequence[Recording]) -> list[bool]:
    """Every twentieth speaker, in order of appearance so that each corpus gives its share."""
    held = set(list(dict.fromkeys(each.utterance.speaker for each in recordings))[19::20])
    return [each.utterance.speaker in held for each in recordings]


def _with_svms(svms: MappedSvms, clips: ClipMaker, steps: int, progress: Progress) -> Model:
    """Fit every fork's SVM on the frozen map, and Platt's sigmoid on its margins."""
    tree = phone_hierarchy()
    drawn = [clips.clip() for _ in range(min(3 * steps + 50, 20_000))]
    rows = with_ones(np.concatenate([svms.mapped(clip.levels) for clip in drawn]))
    units = np.concatenate([clip.units for clip in drawn])
    weights, platt = np.zeros((rows.shape[1], len(tree.forks))), np.zeros((2, len(tree.forks)), np.float32)
    for fork in counted(range(len(tree.forks)), "Fitting SVMs", progress):
        frames, sides = fork_rows(tree, units, fork)
        if len(set(sides)) < 2:  # a sound that the corpus lacks: lean away from it
            platt[1, fork] = 5 * sides[:1].sum()
            continue
        weights[:, fork] = fit_linear_svm(rows[frames], sides, weights[:, fork], _SVM_COST)
        sigmoid = LogisticRegression().fit((rows[frames] @ weights[:, fork])[:, None], sides)
        platt[:, fork] = sigmoid.coef_[0, 0], sigmoid.intercept_[0]
    counts = np.bincount(units, minlength=len(tree.units))[tree.leaves] + 10.0
    below = (tree.signs @ tree.signs[tree.leaves].T) == np.abs(tree.signs).sum(axis=1, keepdims=True)
    log_priors = np.log(below @ counts / counts.sum()).astype(np.float32)
    return Model(
        "default",
        svms.with_svms(weights[:-1], weights[-1]),
        tree,
        platt,
        log_priors,
        phone_topology(),
        TUNING,
    )


def _trials(model: Model, clips: ClipMaker, number: int, progress: Progress) -> Iterator[tuple[str, Floats]]:
    assert isinstance(model.svms, MappedSvms)
    for i in counted(range(number), "Calibrating the confidence", progress):
        clip = clips.word() if i % 10 else clips.no_speech()
        yield clip.word, model.hierarchy.log_posteriors(model.log_odds(model.svms.margins_of(clip.levels)))


def _phone_bigram(speech: Sequence[Aligned]) -> Floats:
    counts = np.full((len(PHONES), len(PHONES)), 0.5)
    for item in speech:
        phones = phone_sequence(item.units)
        np.add.at(counts, (phones[:-1], phones[1:]), 1)
    return (_BIGRAM_SCALE * np.log(counts / counts.sum(axis=1, keepdims=True)) + _BIGRAM_OFFSET).astype(
        np.float32
    )
