"""Training the papers' four SVMs with scikit-learn."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..acoustic.hierarchy import Hierarchy
from ..acoustic.model import Floats, Model, Tuning
from ..acoustic.paper_svms import NODES, Node, PaperSvms, Svm
from ..acoustic.parameters import acoustic_parameters
from ..corpus import Utterance
from ..errors import DataError
from ..phonetics import CLASSES
from .paper_clips import FRAME_SECONDS, UNLABELLED, Clip, training_clips
from .paper_topology import paper_topology

SAMPLES_PER_SIDE = 5000  # as in the paper
FOLDS = 3
GAMMAS = (0.25, 0.5, 1.0, 2.0, 4.0)  # times 1 / the number of inputs
MIN_FRAMES = 30
K = dict(edge=2, burst=6, strat=0.5, C=1.0)
TUNING = Tuning(acoustic_scale=0.15, prior_scale=0.7, segment_prior_scale=0.5, switch_penalty=1.0, beam=20.0, lattice_beam=6.0)


@dataclass(frozen=True, eq=False)
class Frames:
    """All training frames, end to end."""

    parameters: Floats  # (frames, 13)
    classes: np.ndarray  # (frames,) index into CLASSES, or UNLABELLED where not to be learned from
    folds: np.ndarray  # (frames,)
    durations: dict[str, list[int]]  # each class's spans, in frames
    speakers: int
    clips: int


def train_paper(
    utterances: Sequence[Utterance], *, seed: int = 0, progress: Callable[[str], None] = lambda _: None
) -> Model:
    """Train on utterances that have ARPAbet or TIMIT phone labels. ``progress`` is told each step."""
    progress("Measuring acoustic parameters")
    return fit_paper(gather_frames(training_clips(utterances, seed)), seed, progress)


def gather_frames(clips: Iterable[Clip]) -> Frames:
    parameters, classes, speakers = [], [], []
    durations = defaultdict(list)
    for clip in clips:
        parameters.append(acoustic_parameters(clip.samples))
        classes.append(_reliable_classes(clip))
        speakers.append(clip.speaker)
        for span in clip.spans:
            durations[span.label].append(len(clip.frames(span)))
    names, groups = np.unique(speakers, return_inverse=True)
    folds = np.repeat(groups % FOLDS, list(map(len, classes)))
    return Frames(np.vstack(parameters), np.concatenate(classes), folds, dict(durations), len(names), len(speakers))


def _reliable_classes(clip: Clip) -> np.ndarray:
    """Frame labels without the edges of segments, and without the aspiration that follows a burst."""
    classes = clip.classes()
    edges = np.flatnonzero(np.diff(classes, prepend=-2, append=-2))
    for first, end in zip(edges[:-1], edges[1:]):
        if classes[first] == CLASSES.index("ST"):
            classes[first + K["burst"] : end] = UNLABELLED
        else:
            margin = min(K["edge"], (end - first - 1) // 2)
            classes[first : first + margin] = classes[end - margin : end] = UNLABELLED
    return classes


def fit_paper(frames: Frames, seed: int, progress: Callable[[str], None]) -> Model:
    random = np.random.default_rng(seed)
    machines, platt, notes = [], [], {}
    counts = np.bincount(frames.classes[frames.classes >= 0], minlength=len(CLASSES))
    for node in NODES:
        progress(f"Training the {node.feature} SVM")
        sides = [_draw(frames.classes, labels, random) for labels in (node.present, node.absent)]
        rows = np.concatenate(sides)
        inputs, present = node.inputs(frames.parameters)[rows], np.arange(len(rows)) < len(sides[0])
        folds = frames.folds[rows]
        gammas = [None] if node.linear else [gamma / node.width for gamma in GAMMAS]
        trials = [_held_out_margins(inputs, present, folds, gamma) for gamma in gammas]
        accuracies = [float(np.mean((margins > 0) == present)) for margins in trials]
        best = int(np.argmax(accuracies))
        machines.append(fit_svm(inputs, present, gammas[best]))
        classes = frames.classes[rows]
        weights = counts[classes] / np.bincount(classes)[classes]
        platt.append(_platt(trials[best], present, weights))
        notes[node.feature] = {"gamma": gammas[best], "held_out_accuracy": np.round(accuracies, 4).tolist()}
    return Model(
        name="paper",
        svms=PaperSvms(tuple(machines)),
        hierarchy=Hierarchy(),
        platt=np.array(platt, np.float32).T,
        log_priors=np.log(counts / counts.sum()).astype(np.float32),
        topology=paper_topology(frames.durations),
        tuning=TUNING,
        notes={"recipe": "paper", "seed": seed, "svms": notes},
    )


def _draw(classes: np.ndarray, labels: Sequence[str], random: np.random.Generator) -> np.ndarray:
    pools = [np.flatnonzero(classes == CLASSES.index(label)) for label in labels]
    shares = np.array([len(pool) for pool in pools]) ** K["strat"]
    sizes = np.round(SAMPLES_PER_SIDE * shares / shares.sum()).astype(int)
    return np.concatenate([random.permutation(pool)[:size] for pool, size in zip(pools, sizes, strict=True)])


def fit_svm(inputs: Floats, present: np.ndarray, gamma: float | None) -> Svm:
    from sklearn.svm import SVC

    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + np.float32(1e-6)
    svc = SVC(C=K["C"], kernel="linear" if gamma is None else "rbf", gamma=gamma or "auto", class_weight="balanced")
    svc.fit((inputs - mean) / scale, present)
    vectors, weights = (svc.coef_, np.ones(1)) if gamma is None else (svc.support_vectors_, svc.dual_coef_[0])
    return Svm(mean, scale, vectors.astype(np.float32), weights.astype(np.float32), float(svc.intercept_[0]), gamma)


def _held_out_margins(inputs: Floats, present: np.ndarray, folds: np.ndarray, gamma: float | None) -> Floats:
    margins = np.empty(len(inputs), np.float32)
    for fold in range(FOLDS):
        held = folds == fold
        margins[held] = fit_svm(inputs[~held], present[~held], gamma).decision_function(inputs[held])
    return margins


def _platt(margins: Floats, present: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression().fit(margins[:, None].astype(float), present, weights / weights.mean())
    return fit.coef_[0, 0], fit.intercept_[0]
