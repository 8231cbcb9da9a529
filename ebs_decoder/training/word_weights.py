"""Fitting how a model's scores are weighed under a grammar, so that the right words are the likeliest.

A path's score is linear in the acoustic scale, the cost of a word, the weight of the priors, that of each way
to say a phone and that of staying in a state. So the search lists rivals, a softmax over them is fitted, and
the two alternate.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from .._base.arrays import Floats
from ..acoustic.model import Model
from ..grammar import Grammar, Lexicon
from ..graphs.topology import Realisation, Topology
from ..phonetics import PHONES
from ..search import Graph, NoPathError, StatePath, search

#: Names the weight of a phone's way (by its place) or loop (by its unit). A name is shared; None fixes it.
Tying = Callable[[str, str, int], Hashable]
Transcripts = Callable[[tuple[str, ...]], Grammar]
_RIVALS = 12
_SHARED = 3  # the acoustic scale, the cost of a word and a further weight of the priors come first
_LOOP_UNIT = 0.05  # a loop is taken many times, so its weight moves in smaller steps
_PULL = 2.0  # towards the weights that the rivals were found with
_MISLABELLED = 0.01  # the share of trials that no weights could get right


class Trial(NamedTuple):
    words: tuple[str, ...]
    log_posteriors: Floats


class Contest(NamedTuple):
    """Trials under one grammar, which holds all that they say."""

    grammar: Grammar
    trials: Sequence[Trial]


def contests(trials: Sequence[Trial], vocabulary: int, lexicon: Lexicon) -> list[Contest]:
    """Lone words among about ``vocabulary`` others, and strings under a loop over their words."""
    lone = [trial for trial in trials if len(trial.words) == 1]
    strings = [trial for trial in trials if len(trial.words) > 1]
    found = []
    for some, size, repeat in ((lone, vocabulary, ""), (strings, 4, "+")):
        for start in range(0, len(some) - size + 1, size):
            group = some[start : start + size]
            words = " | ".join(sorted({f'"{word}"' for trial in group for word in trial.words}))
            found.append(
                Contest(Grammar.from_jsgf(f"public <s> = ({words}){repeat};", lexicon=lexicon), group)
            )
    return found


def fit_word_weights(model: Model, held: Sequence[Contest], tying: Tying, said: Transcripts) -> Model:
    """One round, from the model's own weights. The cost of a word becomes its ``repeat_penalty``."""
    linear = _Linear(model, tying)
    lists = [each for contest in held for each in linear.rivals(contest, said)]
    if not lists:
        return model
    weights = _likeliest(lists, linear.start)
    scale, penalty, prior = weights[:_SHARED].round(4).tolist()
    tuning = replace(
        model.tuning,
        acoustic_scale=scale,
        repeat_penalty=penalty,
        prior_scale=round(model.tuning.prior_scale + prior / scale, 3),
    )
    return replace(model, topology=linear.topology(weights.round(4), numbered=False), tuning=tuning)


class _Linear:
    """A model's weights as one vector, and the counts that they multiply."""

    def __init__(self, model: Model, tying: Tying) -> None:
        self._model, tuning = model, model.tuning
        self._ways = [(phone, i, way) for phone in PHONES for i, way in enumerate(model.topology[phone])]
        start = [tuning.acoustic_scale, tuning.repeat_penalty, 0.0]
        numbers: dict[Hashable, int] = {None: -1}

        def number(name: Hashable, value: float) -> int:
            if name not in numbers:
                numbers[name] = len(start)
                start.append(value)
            return numbers[name]

        self._entry = np.array([number(tying(phone, "way", i), way.weight) for phone, i, way in self._ways])
        self._loop = np.full((len(self._ways), len(model.log_priors)), -1)
        self._least = np.zeros(self._loop.shape)
        for w, (phone, _, way) in enumerate(self._ways):
            for state in (state for piece in way.pieces for state in piece.states):
                self._least[w, state.unit] += 1
                if state.loop is not None:
                    self._loop[w, state.unit] = number(
                        tying(phone, "loop", state.unit), state.loop / _LOOP_UNIT
                    )
        self.start = np.array(start)

    def topology(self, weights: np.ndarray, numbered: bool) -> Topology:
        """If ``numbered``, each way is reported as a phone of its own, so that paths tell which they took."""
        spelled: dict[str, list[Realisation]] = {phone: [] for phone in PHONES}
        for w, (phone, _, way) in enumerate(self._ways):
            loops = {u: round(weights[k] * _LOOP_UNIT, 6) for u, k in enumerate(self._loop[w]) if k >= 0}
            pieces = []
            for piece in way.pieces:
                states = (
                    s if s.loop is None else replace(s, loop=float(loops.get(s.unit, s.loop)))
                    for s in piece.states
                )
                pieces.append(replace(piece, states=tuple(states)))
            weight = way.weight if self._entry[w] < 0 else float(weights[self._entry[w]])
            spelled[phone].append(Realisation(tuple(pieces), weight, str(w) if numbered else way.phone))
        return {**self._model.topology, **{phone: tuple(ways) for phone, ways in spelled.items()}}

    def rivals(self, contest: Contest, said: Transcripts) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """For each trial, the scores and counts of the right path and then of the best wrong ones."""
        weights, topology = self.start, self.topology(self.start, numbered=True)
        graph = Graph.build(contest.grammar.graph, topology, word_penalty=weights[1])
        for words, log_posteriors in contest.trials:
            heard = log_posteriors - self._model.tuning.prior_scale * self._model.log_priors
            scores = (weights[0] * heard).astype(np.float32)
            try:
                right = search(Graph.build(said(words).graph, topology, word_penalty=weights[1]), scores).best
            except NoPathError:
                continue
            paths = [
                right,
                *(path for path in search(graph, scores).n_best(_RIVALS) if path.words != right.words),
            ]
            yield (
                np.array([p.score for p in paths]),
                np.array([self._counts(p, heard) for p in paths]),
            )

    def _counts(self, path: StatePath, heard: Floats) -> np.ndarray:
        pieces, units = path.pieces, path.units
        ways = np.array(path.symbols.phones, np.intp)[pieces["phone"]]
        taken = ways[pieces["first"]]
        counts = np.zeros(len(self.start) + 1)  # the last takes what is fixed
        np.add.at(counts, self._entry[taken], 1)
        np.add.at(counts, self._loop[ways.repeat(pieces["end"] - pieces["start"]), units], _LOOP_UNIT)
        np.add.at(counts, self._loop[taken], -_LOOP_UNIT * self._least[taken])
        # Fitted loop weights already do all that the priors could.
        priors = 0 if (self._loop >= 0).any() else -self._model.log_priors[units].sum()
        counts[:_SHARED] = heard[np.arange(len(units)), units].sum(), -len(path.words), priors
        return counts[:-1]


def _likeliest(lists: Sequence[tuple[np.ndarray, np.ndarray]], weights: np.ndarray) -> np.ndarray:
    scores = np.concatenate([scores - scores.max() for scores, _ in lists])
    counts = np.concatenate([counts - counts[0] for _, counts in lists])
    lengths = np.array([len(scores) for scores, _ in lists])
    right = lengths.cumsum() - lengths
    unit = np.ones(len(weights))
    unit[[0, 2]] = weights[0] / 4  # what multiplies every frame moves by a share of the scale

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        moved = scores + counts @ (step * unit)
        shares = np.exp(moved - np.maximum.reduceat(moved, right).repeat(lengths))
        shares /= np.add.reduceat(shares, right).repeat(lengths)
        trusted = shares[right] / (shares[right] + _MISLABELLED)
        pull = _PULL * len(lists) ** 0.5 / 10
        value = pull * step @ step / 2 - np.log(shares[right] + _MISLABELLED).sum()
        return value, pull * step + (shares * trusted.repeat(lengths)) @ counts * unit

    bounds = [(-1, 1)] * len(weights)
    return (
        weights + unit * minimize(loss, np.zeros(len(weights)), jac=True, method="L-BFGS-B", bounds=bounds).x
    )
