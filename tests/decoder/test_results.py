import numpy as np
import pytest

from ebs_decoder import Decoder, Grammar, LatticeError, OptionError
from ebs_decoder.phonetics import CLASSES

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
RATE = 16000


@pytest.mark.parametrize("word", [*DIGITS, "oh"])
def test_each_example_digit_is_decoded(decoder, examples, word):
    assert decoder.decode(examples / f"{word}.wav").text == word


def non_speech():
    random = np.random.default_rng(0)
    time = np.arange(RATE) / RATE
    noise = random.normal(0, 0.1, RATE)
    burst = np.where(time > 0.3, np.exp(-(time - 0.3) * 14), 0.002)
    return {
        "white noise": noise,
        "rumble": np.convolve(noise, np.ones(40) / 6, "same"),
        "tone": np.sin(2 * np.pi * 440 * time),
        "beep": np.sin(2 * np.pi * 1000 * time) * (abs(time - 0.5) < 0.15) + noise / 100,
        "touch tone": (np.sin(2 * np.pi * 697 * time) + np.sin(2 * np.pi * 1209 * time))
        * (abs(time - 0.5) < 0.1),
        "hum": sum(np.sin(2 * np.pi * 50 * k * time) / k for k in range(1, 8)),
        "cough": np.convolve(noise, np.hanning(9), "same") * burst,
        "click": (time == 0.5) + noise / 1000,
    }


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("name", non_speech())
def test_sounds_that_are_not_speech_are_no_digit(model, name):
    result = Decoder(model=model).decode(non_speech()[name], RATE)
    assert result.status in ("no_match", "no_speech")
    assert result.text is None


@pytest.mark.parametrize("name", ["banana", "sentence", "yes"])
def test_other_speech_is_no_match_but_lists_hypotheses(decoder, clip, name):
    result = decoder.decode(clip(name), RATE)
    assert (result.status, result.text, len(result.hypotheses)) == ("no_match", None, 1)
    assert Decoder(threshold=0).decode(clip(name), RATE).text in (*DIGITS, "oh")


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("threshold", [None, 0])
@pytest.mark.parametrize("level", [0.0, 0.3])
@pytest.mark.filterwarnings("error")
def test_flat_signals_are_no_speech(model, threshold, level):
    decoder = Decoder(model=model, threshold=threshold)
    for rate in (8000, RATE, 44100):
        assert decoder.decode(np.full(rate, level), rate).status == "no_speech"
        assert decoder.segment(np.full(rate, level), rate).status == "no_speech"


@pytest.mark.parametrize("samples", [0, 1, 159, 200])
def test_too_short(decoder, samples):
    result = decoder.decode(np.ones(samples), RATE)
    assert (result.status, result.text, result.hypotheses) == ("too_short", None, ())
    with pytest.raises(LatticeError, match="too_short"):
        _ = result.lattice


def test_confidence_is_not_the_in_grammar_posterior(clip):
    only_seven = Decoder(Grammar.from_words(["seven"]))
    (wrong,), (right,) = (only_seven.decode(clip(name), RATE).hypotheses for name in ("two", "seven"))
    assert wrong.posterior == right.posterior == 1
    assert wrong.confidence < 0.02
    assert right.confidence > 0.5


def test_the_first_entry_does_not_depend_on_n(clip):
    decoder = Decoder(Grammar.from_words(DIGITS))
    one, many = (decoder.decode(clip("five"), RATE, n_best=n).hypotheses for n in (1, 50))
    assert one[0] == many[0]
    assert sorted(h.text for h in many) == sorted(DIGITS)
    assert [h.score for h in many] == sorted((h.score for h in many), reverse=True)
    assert sum(h.posterior for h in many) == pytest.approx(1, abs=1e-3)


def test_times_belong_to_the_scored_path(clip):
    decoder = Decoder(threshold=0)
    model, posteriors = decoder.model, decoder.posteriors(clip("six"), RATE)
    scores = model.tuning.acoustic_scale * (
        np.log(posteriors.values) - model.tuning.prior_scale * model.log_priors
    )
    for hypothesis in decoder.decode(clip("six"), RATE, n_best=5).hypotheses:
        units = hypothesis.path.units
        assert scores[np.arange(len(units)), units].sum() + hypothesis.path.graph == pytest.approx(
            hypothesis.score, abs=0.01
        )
        by_frame = [
            s.label for s in hypothesis.segments for _ in range(round((s.end - s.start) / model.frame_step))
        ]
        assert by_frame == [posteriors.labels[unit].split("/")[1] for unit in units]


def test_a_phrase_is_whole_or_no_match(clip):
    decoder = Decoder(Grammar.from_jsgf("public <s> = one two | three four;"))
    assert decoder.decode(np.concatenate([clip("three"), clip("four")]), RATE).text == "three four"
    mixed = decoder.decode(np.concatenate([clip("one"), clip("four")]), RATE, n_best=5)
    assert mixed.status == "no_match"
    assert {h.text for h in mixed.hypotheses} == {"one two", "three four"}


def test_tags_come_back_with_their_words(clip):
    decoder = Decoder(Grammar.from_jsgf("public <s> = (zero | oh) {0} | seven {7};"))
    assert [(w.word, w.tags) for w in decoder.decode(clip("oh"), RATE).hypotheses[0].words] == [
        ("oh", ("0",))
    ]


def test_five_classes_return_both_one_and_nine(clip):
    result = Decoder("digit-classes", "paper").decode(clip("nine"), RATE, n_best=11)
    scores = {h.text: h.score for h in result.hypotheses}
    assert scores["one"] == pytest.approx(scores["nine"], abs=1e-3)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_class_level_grammars_work_under_both_models(clip, model):
    best = Decoder("digit-classes", model).decode(clip("six"), RATE).hypotheses[0]
    assert (best.text, "-".join(s.label for s in best.segments)) == ("six", "SIL-Fr-V-SIL-ST-Fr-SIL")


@pytest.mark.parametrize("model", ["default", "paper"])
def test_segmentations_are_distinct_class_strings_that_cover_the_audio(clip, model):
    result = Decoder(model=model).segment(clip("sentence"), RATE, n_best=20)
    assert len({tuple(s.label for s in path.segments) for path in result.segmentations}) == 20
    for path in result.segmentations:
        assert {s.label for s in path.segments} <= set(CLASSES)
        assert [s.start for s in path.segments] == [0, *(s.end for s in path.segments[:-1])]
        assert 0 <= result.duration - path.segments[-1].end < 0.01
    assert result.lattice.best_path().score == pytest.approx(result.segmentations[0].score, abs=0.01)


def test_landmarks_of_six(decoder, clip):
    landmarks = decoder.decode(clip("six"), RATE).hypotheses[0].landmarks
    assert [(mark.kind, mark.phone) for mark in landmarks if mark.kind != "burst"] == [
        ("fricative_onset", "S"), ("fricative_offset", "S"), ("vowel_onset", "IH"), ("syllabic_peak", "IH"),
        ("fricative_onset", "S"), ("fricative_offset", "S"),
    ]  # fmt: skip
    assert [mark.time for mark in landmarks] == sorted(mark.time for mark in landmarks)
    peak = next(mark for mark in landmarks if mark.kind == "syllabic_peak")
    assert min(peak.features["sonorant"], peak.features["front"], landmarks[1].features["strident"]) > 0.7
    assert peak.features["silence"] < 0.1


def test_a_released_stop_has_a_burst_and_a_nasal_a_dip(decoder, clip):
    assert decoder.decode(clip("two"), RATE).hypotheses[0].landmarks[0].kind == "burst"
    dips = [m for m in decoder.decode(clip("nine"), RATE).hypotheses[0].landmarks if m.kind == "syllabic_dip"]
    assert [mark.phone for mark in dips] == ["N", "N"]


@pytest.mark.parametrize("words", [["nine", "five"], ["nine"]])
def test_the_explanation_adds_up_to_the_lead(clip, words):
    explanation = Decoder(Grammar.from_words(words)).decode(clip("nine"), RATE).explanation
    votes = [vote for phone in explanation.phones for vote in phone.features]
    assert sum(vote.gain for vote in votes) + explanation.graph_gain == pytest.approx(
        explanation.lead, abs=0.01
    )
    assert explanation.runner_up == (words[1:] or [None])[0]
    if explanation.runner_up:
        assert any(vote.feature == "+sonorant" and vote.gain > 1 for vote in votes)


@pytest.mark.parametrize(
    "options",
    [{"threshold": 2}, {"beam": 0}, {"beam": float("nan")}, {"max_active": 0}, {"lattice_beam": "6"}],
)
def test_bad_options_are_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        Decoder(**options)


@pytest.mark.parametrize("n", [0, -1, 10**6])
def test_n_past_its_limit_is_refused_before_any_audio_is_read(decoder, n):
    with pytest.raises(OptionError):
        decoder.decode("absent.wav", n_best=n)
