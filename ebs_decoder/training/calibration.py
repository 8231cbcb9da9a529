"""Fitting the confidence: decode lone words under small vocabularies that hold them only half of the time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from ..acoustic.model import Model
from ..decoding.confidence import word_measures
from ..decoding.engine import Engine
from ..decoding.inventory import Inventory
from ..grammar import Grammar, Lexicon

_VOCABULARY = 10
_FEWEST_OF_EACH_OUTCOME = 50


def calibrate(
    model: Model, trials: Iterable[tuple[str, Floats]], words: Sequence[str], lexicon: Lexicon, seed: int
) -> Model:
    """``trials`` pairs a word, or "" for no speech, with its log posteriors. Rivals are drawn from ``words``.

    With too few trials to fit on, the model is returned as it is.
    """
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(seed)
    inventory = Inventory.of_model(model)
    measures, right = [], []
    for word, log_posteriors in trials:
        vocabulary = {words[i] for i in random.integers(len(words), size=_VOCABULARY)} - {word}
        if word and (not vocabulary or random.random() < 0.5):
            vocabulary.add(word)
        engine = Engine(inventory, Grammar.from_words(sorted(vocabulary), lexicon=lexicon), max_active=10_000)
        evidence = inventory.evidence(log_posteriors, None, 0.0, constrained=True)
        result = engine.decode(evidence, 1, None)
        if result.competitor is not None:  # or the trial was too short
            (best,) = result.hypotheses
            measures.append(word_measures(best.path, result.competitor, evidence).mean(axis=0))
            right.append(best.text == word)
    if min(sum(right), len(right) - sum(right)) < _FEWEST_OF_EACH_OUTCOME:
        return model
    fit = LogisticRegression(fit_intercept=False, max_iter=1000).fit(measures, right)
    return replace(model, confidence_weights=tuple(fit.coef_[0].round(4).tolist()))
