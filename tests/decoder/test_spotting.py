import pickle
import tracemalloc

import numpy as np
import pytest

from ebs_decoder import Decoder, Grammar, GrammarError
from ebs_decoder.acoustic.scorer import Scorer

RATE = 16000
SENTENCE = "the small boat drifted past the old stone bridge"


@pytest.fixture(scope="module")
def spotter(decoder):
    return decoder.with_grammar(Grammar.from_words("small boat, drifted past, computer"))


@pytest.fixture(scope="module")
def talk(clip):
    return np.concatenate([clip(name) for name in ("digit-string", "sentence", "banana", "seven", "yes")])


def test_each_occurrence_is_found_once_with_its_times(spotter, talk, clip):
    result = spotter.spot(np.tile(talk, 7), RATE)
    assert (result.status, [found.text for found in result.detections]) == (
        "ok",
        ["small boat", "drifted past"] * 7,
    )
    _, small, boat, *_ = spotter.align(clip("sentence"), SENTENCE, RATE).hypotheses[0].words
    for turn, found in enumerate(result.detections[::2]):
        shift = (turn * len(talk) + len(clip("digit-string"))) / RATE
        assert (found.start - shift, found.end - shift) == pytest.approx((small.start, boat.end), abs=0.08)
    record = pickle.loads(pickle.dumps(result)).to_dict()
    assert [word["word"] for word in record["detections"][1]["words"]] == ["drifted", "past"]


@pytest.mark.parametrize("samples", [0, 100, RATE])
def test_silence_holds_nothing(spotter, samples):
    result = spotter.spot(np.zeros(samples), RATE)
    assert (result.status, result.detections) == ("no_match", ())


def test_a_phrase_may_end_the_audio(spotter, clip):
    end = spotter.align(clip("sentence"), SENTENCE, RATE).hypotheses[0].words[4].end
    assert spotter.spot(clip("sentence")[: round(end * RATE)], RATE).detections[-1].text == "drifted past"


def test_a_grammars_sentence_is_found_with_its_value(decoder, talk):
    grammar = Grammar.from_jsgf("public <code> = <d> <d> <d> <d> <d>; <d> = one | two | four | five | nine;")
    (found,) = decoder.with_grammar(grammar).spot(talk, RATE).detections
    assert found.text == found.value == "four one five nine two"


def test_a_lower_threshold_finds_more(talk):
    low, high = (
        Decoder(Grammar.from_words("the"), threshold=p).spot(talk, RATE).detections for p in (0, 0.99)
    )
    assert len(low) > len(high) == 0


def test_block_sizes_change_nothing(spotter, talk):
    log_posteriors, loudness = Scorer(spotter.model).finish(np.tile(talk, 3))

    def spot(size):
        live, found = spotter.engine.spotter(), []
        for start in range(0, len(loudness), size):
            found += live.step(log_posteriors[start : start + size], loudness[start : start + size])
        return found + live.finish()

    assert spot(3) == spot(50) == spot(10_000)
    assert [found.text for found in spot(50)] == ["small boat", "drifted past"] * 3


def test_memory_stays_flat(spotter, talk):
    frames, live, peaks = Scorer(spotter.model).finish(talk), spotter.engine.spotter(), []
    tracemalloc.start()
    for _ in range(30):
        live.step(*frames)
        peaks.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(peaks[15:]) < 1.5 * max(peaks[:15])


def test_a_grammar_of_any_speech_is_refused(decoder, talk):
    with pytest.raises(GrammarError, match="nothing to spot"):
        decoder.with_grammar(Grammar.from_words(["<unk>"])).spot(talk, RATE)
