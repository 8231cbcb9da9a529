"""The papers' baseline: a context-independent HMM for each broad class, trained with hmmlearn."""

from collections.abc import Callable, Sequence

import numpy as np
from hmmlearn.hmm import GMMHMM
from scipy.fft import dct
from sklearn.mixture import GaussianMixture

from ebs_decoder.acoustic.paper import short_time
from ebs_decoder.acoustic.paper.contours import stacked
from ebs_decoder.graphs.topology import Piece, Realisation, State, Topology
from ebs_decoder.phonetics import CLASSES
from ebs_decoder.training.paper.clips import LabelledClip

STATES, MIXTURES, ITERATIONS = 3, 8, 6
SEGMENTS_PER_CLASS = 1500
_LONGEST_SEGMENT = 100  # frames
_VARIANCE_FLOOR = 0.01  # of standardised features
_MEL_EDGES = 700 * np.expm1(np.linspace(np.log1p(60 / 700), np.log1p(8000 / 700), 26 + 2))
_MEL_FILTERS = np.array(
    [np.interp(short_time.FREQUENCIES, _MEL_EDGES[i : i + 3], [0, 1, 0]) for i in range(26)]
).T


def mfccs(samples: np.ndarray) -> np.ndarray:
    """(frames, 39): 12 cepstra and log energy, with deltas and accelerations over 20 ms on each side.

    As in HTK, energy is relative to the utterance's highest and floored 50 dB below it.
    """
    power = short_time.power_spectrum(short_time.difference(samples)).astype(float)
    power /= power.sum(axis=1).max() + 1e-30
    cepstra = dct(np.log(power @ _MEL_FILTERS + 1e-9), norm="ortho")[:, 1:13]
    features = [np.column_stack([cepstra, np.log(np.maximum(power.sum(axis=1), 1e-5))])]
    for _ in range(2):
        features.append(np.arange(-4, 5) @ stacked(features[-1], (4, 4)).reshape(len(power), 9, -1) / 60)
    return np.hstack(features)


class ClassHmms:
    """Left to right, with a skip from the first state to the third, and diagonal covariances."""

    def __init__(
        self, front_end: Callable[[np.ndarray], np.ndarray], clips: Sequence[LabelledClip], seed: int
    ) -> None:
        self._front_end = front_end
        segments: dict[str, list[np.ndarray]] = {label: [] for label in CLASSES}
        for clip in clips:
            features = front_end(clip.samples).astype(np.float32)
            for span in clip.spans:
                if len(frames := clip.frames(span)) >= 2:
                    segments[span.label].append(features[frames[:_LONGEST_SEGMENT]])
        random = np.random.default_rng(seed)
        drawn = [
            [pool[i] for i in random.permutation(len(pool))[:SEGMENTS_PER_CLASS]]
            for pool in segments.values()
        ]
        frames = np.vstack([segment for pool in drawn for segment in pool]).astype(float)
        self.training_frames = len(frames)
        self._mean, self._scale = frames.mean(axis=0), frames.std(axis=0)
        self._hmms, self._stays = zip(
            *(_fit([(segment - self._mean) / self._scale for segment in pool], seed) for pool in drawn),
            strict=True,
        )

    def log_likelihoods(self, samples: np.ndarray) -> np.ndarray:
        """(frames, classes * STATES)."""
        features = (self._front_end(samples) - self._mean) / self._scale
        return np.hstack([hmm._compute_log_likelihood(features) for hmm in self._hmms])

    def topology(self, like: Topology, durations: bool, scale: float) -> Topology:
        """The class strings that ``like`` gives each symbol, and if ``durations`` its least lengths too.

        ``scale`` is that of the log likelihoods, and applies to the transitions as well.
        """

        def respelled(way: Realisation, path: tuple[int, ...]) -> Realisation:
            pieces, weight = [], way.weight
            for piece in way.pieces:
                index, states = CLASSES.index(piece.label), []
                least = np.array_split(piece.states if durations else [], len(path))
                for state, share in zip(path, least, strict=True):
                    unit, stay = index * STATES + state, self._stays[index][state]
                    states += [State(unit, None)] * (len(share) - 1) + [State(unit, scale * np.log(stay))]
                    weight += scale * np.log1p(-stay)
                if len(path) < STATES:
                    moves = self._hmms[index].transmat_[0, 1:]
                    weight += scale * np.log(moves[1] / moves.sum() + 1e-6)
                pieces.append(Piece(piece.label, tuple(states)))
            return Realisation(tuple(pieces), weight, way.phone)

        return {
            symbol: tuple(respelled(way, path) for way in ways for path in ((0, 1, 2), (0, 2)))
            for symbol, ways in like.items()
        }


def _fit(segments: Sequence[np.ndarray], seed: int) -> tuple[GMMHMM, np.ndarray]:
    """Baum-Welch from segments cut into equal thirds. Also each state's probability of staying."""
    frames, lengths = np.vstack(segments), [len(segment) for segment in segments]
    thirds = np.concatenate([(np.arange(length) + 0.5) * STATES // length for length in lengths])
    mixtures = [
        GaussianMixture(
            MIXTURES, covariance_type="diag", reg_covar=_VARIANCE_FLOOR, tol=0.05, random_state=seed
        ).fit(frames[thirds == state])
        for state in range(STATES)
    ]
    hmm = GMMHMM(
        STATES, MIXTURES, n_iter=1, init_params="", params="tmcw", weights_prior=2, random_state=seed
    )
    hmm.startprob_ = np.array([1.0, 0, 0])
    hmm.transmat_ = np.array([[0.75, 0.2, 0.05], [0, 0.8, 0.2], [0, 0, 1]])
    hmm.weights_ = np.array([mixture.weights_ for mixture in mixtures])
    hmm.means_ = np.array([mixture.means_ for mixture in mixtures])
    hmm.covars_ = np.array([mixture.covariances_ for mixture in mixtures])
    # Every call of fit would cluster the frames again, and throw the result away.
    hmm.n_features = frames.shape[1]
    hmm._init = lambda *_: None
    for _ in range(ITERATIONS):  # one at a time, as hmmlearn has no variance floor
        hmm.fit(frames, lengths)
        hmm.covars_ = np.maximum(hmm.covars_, _VARIANCE_FLOOR)
    # Nor has it an exit state, so the last state stays for as long as the segments keep it.
    last_frames = hmm.predict_proba(frames, lengths)[:, -1].sum()
    stays = [*np.diag(hmm.transmat_)[:-1], 1 - len(segments) / max(last_frames, 1.1 * len(segments))]
    return hmm, np.array(stays)
