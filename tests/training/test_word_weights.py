"""Fitting the weights of words, on made-up posteriors whose faults are known."""

from dataclasses import replace

import numpy as np

from ebs_decoder import Grammar, Lexicon, Model
from ebs_decoder.training.default.phone_tree import PAUSE, phone_topology, units_of
from ebs_decoder.training.word_weights import Trial, contests, fit_word_weights

VOWELS = {"ah": "AA", "oh": "OW", "e": "IY", "ooh": "UW", "eye": "AY"}


def fitted(clarity):
    random, model = np.random.default_rng(0), Model.load("default")
    tuning = replace(model.tuning, acoustic_scale=0.2, prior_scale=0.0, repeat_penalty=0.0)
    model = replace(model, topology=phone_topology(), tuning=tuning, log_priors=0 * model.log_priors)
    trials = []
    for i in range(240):
        words = tuple(random.choice(list(VOWELS), 1 + i % 2).tolist())
        units = np.repeat([PAUSE, *(u for word in words for u in units_of("V", VOWELS[word])), PAUSE], 4)
        scores = random.normal(-9, 3, (len(units) // 4, len(model.log_priors))).repeat(4, axis=0)
        scores[np.arange(len(units)), units] += clarity
        trials.append(Trial(words, scores.astype(np.float32)))
    held = contests(trials, 10, Lexicon())
    for _ in range(3):
        model = fit_word_weights(
            model, held, lambda *_: None, lambda words: Grammar.from_transcript(" ".join(words))
        )
    return model


def test_clearer_evidence_weighs_more_and_inserted_words_raise_their_cost():
    murky, clear = fitted(1.0), fitted(5.0)
    assert 0 < murky.tuning.acoustic_scale < clear.tuning.acoustic_scale
    assert murky.tuning.repeat_penalty > 0.3
    assert clear.topology == phone_topology()
