"""Training the papers' four SVMs with scikit-learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ..._base.arrays import Floats
from ...acoustic.hierarchy import Hierarchy
from ...acoustic.model import Model, Tuning
from ...acoustic.paper.paper_svms import NODES, Node, PaperSvms, Svm
from ...acoustic.paper.parameters import acoustic_parameters
from ...errors import DataError
from ...grammar import Lexicon
from ...phonetics import CLASSES
from ..calibration import calibrate
from ..recordings import Progress, Recording, hold_out
from ..tuning import tune
from ..word_weights import Trial
from .clips import FRAME_SECONDS, LabelledClip, training_clips
from .topology import TYINGS, paper_topology
from .words import careful_speech, trial_words

SAMPLES_PER_SIDE = 5000  # as in the paper
FOLDS = 3
GAMMAS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)  # times 1 / the number of inputs
#: Where fitting starts. With too few speakers to hold any out, these stay.
_UNTUNED = Tuning(
    acoustic_scale=0.1, prior_scale=0.5, segment_prior_scale=0.5, switch_penalty=0.2, repeat_penalty=1.0,
    beam=10.0, lattice_beam=2.0, segment_lattice_beam=0.5, threshold=0.1,
)  # fmt: skip

_UNLABELLED = -1
_AS_GOOD = 0.01  # of gammas this close in accuracy the lowest wins: its margins are more graded
_EDGE_FRAMES = 3  # labels are least sure at the ends of a segment
_BURST_FRAMES = 5  # what follows in a stop's release is aspiration
_FEWEST_FRAMES = 20  # of each class, outside each fold
_STRETCH_FRAMES = 200
_VOCABULARY = 30  # trials in each contest


@dataclass(frozen=True, eq=False)
class Frames:
    """All training frames, end to end. Those without a label have the class _UNLABELLED."""

    parameters: Floats  # (frames, 13)
    classes: np.ndarray  # (frames,) index into CLASSES
    elapsed: np.ndarray  # (frames,) how many frames of its segment come before
    remaining: np.ndarray  # (frames,) and how many after
    speakers: np.ndarray  # (frames,) numbered from 0
    clip_lengths: np.ndarray  # (frames,) how many frames its clip has
    clips: int


def train_paper(
    recordings: Sequence[Recording], noises: Sequence[Floats], lexicon: Lexicon, seed: int, progress: Progress
) -> Model:
    taught, unseen = hold_out(recordings)
    progress("Measuring acoustic parameters", 0, 1)
    model = _fit(_gather(list(training_clips(taught, seed))), seed, lambda stage: progress(stage, 0, 1))
    unseen = [each for each in unseen if each.transcript]
    if not unseen:
        return model
    speech = careful_speech(recordings, progress)
    progress("Making trials", 0, 1)
    said = trial_words(recordings, speech, lexicon, seed)
    trials = [Trial(words, model.log_posteriors(samples)) for words, samples in said]
    model = tune(model, trials, _VOCABULARY, TYINGS, speech, lexicon, progress)
    return calibrate(model, unseen, noises, lexicon, seed, progress)


def fit_kernel_svm(inputs: Floats, present: np.ndarray, gamma: float | None) -> tuple[Svm, SVC]:
    """An RBF SVM, or a linear one if ``gamma`` is None: ours, and scikit-learn's that it is copied from."""
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + np.float32(1e-6)
    kernel = {"kernel": "linear"} if gamma is None else {"kernel": "rbf", "gamma": gamma}
    svc = SVC(**kernel, class_weight="balanced").fit((inputs - mean) / scale, present)
    vectors, weights = (svc.coef_, np.ones(1)) if gamma is None else (svc.support_vectors_, svc.dual_coef_[0])
    bias = float(svc.intercept_[0])
    return Svm(mean, scale, vectors.astype(np.float32), weights.astype(np.float32), bias, gamma), svc


def _gather(clips: Sequence[LabelledClip]) -> Frames:
    parameters = [acoustic_parameters(clip.samples) for clip in clips]
    labels = []
    for clip, values in zip(clips, parameters, strict=True):
        labels.append(np.full((3, len(values)), _UNLABELLED, np.int32))
        for span in clip.spans:
            rows = np.array(clip.frames(span), np.intp)
            labels[-1][0, rows] = CLASSES.index(span.label)
            labels[-1][1:, rows] = rows - rows[:1], rows[-1:] - rows
    speakers = np.unique([clip.utterance.speaker for clip in clips], return_inverse=True)[1]
    classes, elapsed, remaining = np.hstack(labels)
    lengths = list(map(len, parameters))
    speakers, clip_lengths = np.repeat([speakers, lengths], lengths, axis=1)
    return Frames(np.vstack(parameters), classes, elapsed, remaining, speakers, clip_lengths, len(clips))


def _teachable(node: Node, frames: Frames) -> np.ndarray:
    """(frames,): whether a frame shows its class well enough for this SVM to learn from it."""
    is_stop = frames.classes == CLASSES.index("ST")
    if node.feature == "stop":
        return ~is_stop | (frames.elapsed < _BURST_FRAMES)
    last = frames.elapsed + frames.remaining
    # The consonant SVM learns from the middle fifth of each segment, where its syllabic peak or dip lies.
    margin = 2 * (last + 1) // 5 if node.feature == "consonant" else np.minimum(_EDGE_FRAMES, last // 2)
    return is_stop | (np.minimum(frames.elapsed, frames.remaining) >= margin)


def _counts(classes: np.ndarray) -> np.ndarray:
    return np.bincount(classes[classes != _UNLABELLED], minlength=len(CLASSES))


def _folds(frames: Frames) -> tuple[np.ndarray, str]:
    """Each frame's fold: by speaker, or with too few speakers by stretches of a second."""
    stretches = np.arange(len(frames.classes)) // _STRETCH_FRAMES
    for groups, name in ((frames.speakers, "speakers"), (stretches, "seconds")):
        folds = groups % FOLDS
        fewest = np.min([_counts(frames.classes[folds != fold]) for fold in range(FOLDS)], axis=0)
        if groups.max() + 1 >= FOLDS and fewest.min() >= _FEWEST_FRAMES:
            return folds, name
    scarce = ", ".join(label for label, count in zip(CLASSES, fewest, strict=True) if count < _FEWEST_FRAMES)
    raise DataError(
        f"too little labelled speech to train on: add recordings with {scarce or 'speech'} in them"
    )


def _fit(frames: Frames, seed: int, progress: Callable[[str], None]) -> Model:
    random = np.random.default_rng(seed)
    folds, folded_by = _folds(frames)
    machines, platt, notes = [], [], {}
    for node in NODES:
        progress(f"Training the {node.feature} SVM")
        svm, calibration, notes[node.feature] = _fit_node(node, frames, folds, random)
        machines.append(svm)
        platt.append(calibration)
    counts = _counts(frames.classes)
    return Model(
        name="paper",
        svms=PaperSvms(tuple(machines)),
        hierarchy=Hierarchy(),
        platt=np.array(platt, np.float32).T,
        log_priors=np.log(counts / counts.sum()).astype(np.float32),
        topology=paper_topology(),
        tuning=_UNTUNED,
        notes={
            "recipe": "paper",
            "seed": seed,
            "utterances": frames.clips,
            "speakers": int(frames.speakers.max()) + 1,
            "minutes": round(len(frames.classes) * FRAME_SECONDS / 60, 1),
            "cross_validated_over": folded_by,
            "svms": notes,
        },
    )


def _fit_node(
    node: Node, frames: Frames, folds: np.ndarray, random: np.random.Generator
) -> tuple[Svm, tuple[float, float], dict[str, Any]]:
    """The SVM with the cross-validated gamma, Platt's slope and offset from held-out margins, and notes."""
    rows, weights = _draw(node, frames, random)
    inputs = node.inputs(frames.parameters)[rows]
    present = np.isin(frames.classes[rows], [CLASSES.index(label) for label in node.present])

    gammas: list[float | None] = [None] if node.linear else [gamma / node.width for gamma in GAMMAS]
    trials = [_held_out_margins(inputs, present, folds[rows], gamma) for gamma in gammas]
    accuracies = [float(np.mean((margins > 0) == present)) for margins in trials]
    best = int(np.argmax(np.array(accuracies) >= max(accuracies) - _AS_GOOD))
    platt = LogisticRegression().fit(trials[best][:, None], present, weights / weights.mean())
    notes = {
        "gamma": gammas[best],
        "gammas_tried": gammas,
        "held_out_accuracy": np.round(accuracies, 4).tolist(),
    }
    return fit_kernel_svm(inputs, present, gammas[best])[0], (platt.coef_[0, 0], platt.intercept_[0]), notes


def _draw(node: Node, frames: Frames, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Frames to learn from, and weights that give the classes back their natural odds.

    The classes of a side share its frames equally, and a lone word has the chance that a sentence has.
    """
    teachable = _teachable(node, frames)
    rows, weights = [], []
    for side in (node.present, node.absent):
        for label in side:
            pool = np.flatnonzero(teachable & (frames.classes == CLASSES.index(label)))
            order = np.argsort(random.exponential(frames.clip_lengths[pool]))
            rows.append(pool[order[: SAMPLES_PER_SIDE // len(side)]])
            weights.append(np.full(len(rows[-1]), len(pool) / len(rows[-1])))
    return np.concatenate(rows), np.concatenate(weights)


def _held_out_margins(
    inputs: Floats, present: np.ndarray, folds: np.ndarray, gamma: float | None
) -> np.ndarray:
    margins = np.empty(len(inputs))
    for fold in range(FOLDS):
        held = folds == fold
        margins[held] = fit_kernel_svm(inputs[~held], present[~held], gamma)[0].decision_function(
            inputs[held]
        )
    return margins
