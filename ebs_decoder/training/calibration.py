"""Fitting the filler's cost, the confidences and the thresholds, on speakers that the model never saw."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.arrays import Floats
from ..acoustic.model import Model
from ..audio import SAMPLE_RATE
from ..decoding.confidence import DOUBT, RIVAL_MEASURES, Network, probability, rival_gains
from ..decoding.inventory import Inventory
from ..decoding.measures import MEASURES, measure
from ..grammar import Lexicon
from ..search import NoPathError, StatePath, search
from .trial_audio import Speech, Spoken, Studio
from .trials import SHORTEST_SPOTTED_PHONES, Trial, Trials

if TYPE_CHECKING:
    from .recordings import Progress, Recording

#: A sentence is refused below this confidence, unless that would lose more than this share of right words.
THRESHOLD, _MOST_REFUSED = 0.24, 0.1
FALSE_ALARMS_AN_HOUR = 0.1
#: The filler costs more a frame than this share of true words fall short by.
_WORDS_BELOW_FILLER, _WORD_SECONDS = 0.99, 0.25
_MOST_SECONDS, _WORDS_FOR_FULL_EFFORT, _FEWEST_WORDS = 3600, 4000, 300
_FEWEST_OF_EACH_OUTCOME = 300
_EFFORT_AMONG_CLASSES = 0.2  # their searches prune little, and give wrong words in plenty
_FIRST_LOOK = 0.08  # the effort spent on learning which trials are doubtful
_HIDDEN_UNITS, _WEIGHT_DECAY = 16, 30.0
_STAGE, _STEPS = "Calibrating the confidence", 4
_PHONES, _SECONDS, _SHORTFALL = map(MEASURES.index, ("log phones", "log seconds", "frame shortfall"))


class Table(NamedTuple):
    """A row for each word or phrase of some trials."""

    values: Floats  # the measures, and then the rivals', which are NaN where they were not searched
    right: np.ndarray
    in_talk: np.ndarray
    hours: float  # of talk, times the phrases that were listened for in it


def calibrate(
    model: Model,
    recordings: Sequence["Recording"],
    noises: Sequence[Floats],
    lexicon: Lexicon,
    seed: int,
    progress: "Progress",
) -> Model:
    """Fill ``calibration`` and the threshold. What the recordings are too few to fit is left rough."""
    random = np.random.default_rng(seed)
    model = replace(model, calibration={}, confidence_weights=())
    progress(_STAGE, 0, _STEPS)
    speech, usual = _aligned(model, [recordings[i] for i in random.permutation(len(recordings))], lexicon)
    effort = min(sum(len(each.words) for each in speech) / _WORDS_FOR_FULL_EFFORT, 1.0)
    if effort * _WORDS_FOR_FULL_EFFORT < _FEWEST_WORDS:
        return model
    model = replace(model, calibration=usual)
    inventory = Inventory.of_model(model)
    if not inventory.has_phones:
        effort = min(effort, _EFFORT_AMONG_CLASSES)
    studio = Studio(model, [each.samples for each in speech], noises, random)
    trials = Trials(speech, studio, inventory, lexicon, random)

    progress(_STAGE, 1, _STEPS)
    table = word_table(trials, effort, inventory, seed)
    progress(_STAGE, 2, _STEPS)
    model = with_words(model, table, seed)
    progress(_STAGE, 3, _STEPS)
    return with_phrases(model, tabulate(trials.phrases(effort), inventory), seed)


def _aligned(
    model: Model, recordings: Sequence["Recording"], lexicon: Lexicon
) -> tuple[list[Speech], dict[str, tuple[float, ...]]]:
    """Each recording's word times, and what is usual for true words: their shortfalls and lengths."""
    inventory, speech, seconds = Inventory.of_model(model), [], 0.0
    sums = np.zeros((4, inventory.garbage_unit + 1))
    shortfalls: list[float] = []
    for recording in recordings:
        if recording.transcript is None or seconds > _MOST_SECONDS:
            continue
        samples = recording.samples
        evidence = inventory.evidence(model.log_posteriors(samples), None, 0.0, constrained=True)
        graph = inventory.build(recording.transcript.graph)
        try:
            path = search(graph, evidence.scores, beam=2 * model.tuning.beam, lattice_beam=0).best
        except NoPathError:
            continue
        time = evidence.time
        words = [Spoken(word, time(start), time(end)) for word, _, start, end in path.word_spans()]
        if words and all(spoken.word in lexicon for spoken in words):
            speech.append(Speech(samples, words))
            seconds += len(samples) / SAMPLE_RATE
            lost = (evidence.scores[:, inventory.best_unit] - path.frame_scores) / evidence.scale
            _add_up(sums, path, lost, evidence.frame_step)
            values = measure(path, evidence, inventory).values
            shortfalls += (values[values[:, _SECONDS] > np.log(_WORD_SECONDS), _SHORTFALL] ** 2).tolist()
    if not shortfalls:
        return [], {}
    usual = {
        name: (total + total.sum() / count.sum()) / (count + 1)
        for name, (total, count) in (("usual shortfall", sums[:2]), ("usual log seconds", sums[2:]))
    }
    usual["filler"] = np.quantile(shortfalls, [_WORDS_BELOW_FILLER]) + _savings(inventory)
    return speech, {name: tuple(values.round(4).tolist()) for name, values in usual.items()}


def _savings(inventory: Inventory) -> float:
    """The most that a frame of filler saves: it may replace several words, and states with a cost."""
    pieces = (piece for ways in inventory.topology.values() for way in ways for piece in way.pieces)
    staying = -min(state.loop or 0.0 for piece in pieces for state in piece.states)
    words = inventory.loop_penalty * inventory.frame_step / _WORD_SECONDS
    return (words + staying) / inventory.tuning.acoustic_scale


def _add_up(sums: np.ndarray, path: StatePath, lost: Floats, step: float) -> None:
    """By unit: the frames' shortfalls and count, and the log lengths and count of phones that begin there."""
    starts = path.pieces["start"][path.pieces["first"]]
    lengths = np.log(np.diff(starts, append=len(lost)) * step)
    for row, (units, values) in enumerate([(path.units, lost), (path.units[starts], lengths)]):
        np.add.at(sums[2 * row], units, np.maximum(values, 0) if row == 0 else values)
        np.add.at(sums[2 * row + 1], units, 1)


def word_table(trials: Trials, effort: float, inventory: Inventory, seed: int) -> Table:
    """Rivals are searched only among phones, and only where a first, rough network is in some doubt."""
    first = None
    if inventory.has_phones:
        glance = tabulate(trials.words(_FIRST_LOOK * effort), inventory)
        first = _fit(glance.values[:, : len(MEASURES)], glance.right, 2, seed)
    return tabulate(trials.words(effort), inventory, first)


def tabulate(trials: Iterable[Trial], inventory: Inventory, first: Network | None = None) -> Table:
    blocks = [np.empty((0, len(MEASURES) + len(RIVAL_MEASURES)), np.float32)]
    right, in_talk, hours = [], [], 0.0
    for trial in trials:
        values, spans = trial.measured
        gains = np.full((len(values), len(RIVAL_MEASURES)), np.nan, np.float32)
        for i, odds in enumerate(first(values).tolist() if first else ()):
            if DOUBT[0] - 1 < odds < DOUBT[1] + 1.5:
                gains[i] = rival_gains(trial.path, trial.evidence, inventory, spans[i])
        blocks.append(np.hstack([values, gains]))
        right += trial.right
        in_talk += [trial.long_phrases > 0] * len(values)
        hours += trial.long_phrases * trial.evidence.time(len(trial.evidence.scores)) / 3600
    return Table(np.concatenate(blocks), np.array(right, bool), np.array(in_talk, bool), hours)


def with_words(model: Model, table: Table, seed: int) -> Model:
    networks, odds = _cascade(table, "words", seed)
    if not networks:
        return model
    threshold = min(THRESHOLD, probability(float(np.quantile(odds[table.right], _MOST_REFUSED))))
    tuning = replace(model.tuning, threshold=max(round(threshold, 2), 0.01))
    return replace(model, calibration={**model.calibration, **networks}, tuning=tuning)


def with_phrases(model: Model, table: Table, seed: int) -> Model:
    networks, odds = _cascade(table, "phrases", seed)
    is_long = table.values[:, _PHONES] > np.log(SHORTEST_SPOTTED_PHONES - 0.5)
    alarms = np.sort(odds[table.in_talk & ~table.right & is_long])[::-1]
    allowed = int(FALSE_ALARMS_AN_HOUR * table.hours)
    if networks and allowed < len(alarms):
        networks["spotting threshold"] = (round(probability(float(alarms[allowed])), 4),)
    return replace(model, calibration={**model.calibration, **networks})


def _cascade(table: Table, kind: str, seed: int) -> tuple[dict[str, tuple[float, ...]], Floats]:
    """The networks' weights by name, and the log odds that they give each row."""
    measures = table.values[:, : len(MEASURES)]
    first = _fit(measures, table.right, _HIDDEN_UNITS, seed)
    if first is None:
        return {}, np.zeros(len(measures), np.float32)
    networks, odds = {kind: first.weights()}, first(measures)
    rivalled = ~np.isnan(table.values[:, -1])
    if second := _fit(table.values[rivalled], table.right[rivalled], _HIDDEN_UNITS, seed):
        networks[f"{kind} with rivals"] = second.weights()
        doubtful = rivalled & (odds > DOUBT[0]) & (odds < DOUBT[1])
        odds[doubtful] = second(table.values[doubtful])
    return networks, odds


def _fit(rows: Floats, right: np.ndarray, units: int, seed: int) -> Network | None:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    if min(right.sum(), (~right).sum()) < _FEWEST_OF_EACH_OUTCOME:
        return None
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 0.01
    fit = MLPClassifier((units,), solver="lbfgs", alpha=_WEIGHT_DECAY, max_iter=150, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fit.fit((rows - mean) / spread, right)
    weights = fit.coefs_[0] / spread[:, None]
    hidden = np.vstack([weights, fit.intercepts_[0] - mean @ weights])
    return Network(hidden.astype(np.float32), np.append(fit.coefs_[1], fit.intercepts_[1]).astype(np.float32))
