import numpy as np
import pytest

from ebs_decoder import Decoder, GrammarError, ModelError, Posteriors
from ebs_decoder.phonetics import CLASSES, PHONES


def spelled(said, labels, frames=5, step=0.02):
    rows = np.eye(len(labels))[[labels.index(label) for label in said.split()]].repeat(frames, axis=0)
    return Posteriors(rows, labels, step)


def test_our_own_posteriors_decode_as_the_audio_does(decoder, clip):
    direct = decoder.decode(clip("four"), 16000).hypotheses[0]
    again = decoder.decode(decoder.posteriors(clip("four"), 16000)).hypotheses[0]
    assert (again.text, again.segments) == (direct.text, direct.segments)
    assert again.score == pytest.approx(direct.score, abs=0.01)


def test_phone_posteriors_in_any_order_and_case(decoder):
    result = decoder.decode(spelled("sil n ay n sil", [phone.lower() for phone in reversed(PHONES)]))
    assert [word[:3] for word in result.hypotheses[0].words] == [("nine", 0.1, 0.4)]
    assert result.text == "nine"
    assert decoder.decode(spelled("SIL B AE G SIL", PHONES)).status == "no_match"


def test_class_posteriors(decoder):
    posteriors = spelled("SIL Fr V Fr V SC", CLASSES[::-1], step=0.04)
    assert decoder.decode(posteriors).text == "seven"
    assert [s.label for s in decoder.segment(posteriors).segmentations[0].segments] == [
        "SIL",
        "Fr",
        "V",
        "Fr",
        "V",
        "SC",
    ]
    assert decoder.align(posteriors, "seven").hypotheses[0].words[0].start == 0.2


def test_a_grammar_that_needs_missing_phones_is_refused(decoder):
    with pytest.raises(GrammarError, match="lacks"):
        decoder.decode(spelled("SIL OW", ["SIL", "OW"]))


def test_segmenting_needs_no_phones_but_those_given(decoder):
    assert [s.label for s in decoder.segment(spelled("SIL OW", ["SIL", "OW"])).segmentations[0].segments] == [
        "SIL",
        "V",
    ]


@pytest.mark.parametrize(
    ("values", "labels", "step", "cause"),
    [
        (np.full((5, 9), 0.2), CLASSES, 0.01, "shape"),
        (np.full(5, 0.2), CLASSES, 0.01, "shape"),
        (np.full((9, 5), np.nan), CLASSES, 0.01, "NaN at frame 0"),
        (np.log(np.full((9, 5), 0.2)), CLASSES, 0.01, "through exp"),
        (np.full((9, 5), 0.5), CLASSES, 0.01, "sum to 1"),
        (np.full((9, 5), 0.2), CLASSES, 10, "in seconds"),
        (np.full((9, 2), 0.5), ["V", "V"], 0.01, "two columns"),
        (np.full((9, 2), 0.5), ["SIL", "<noise>"], 0.01, "not <noise>"),
    ],
)
def test_bad_posteriors_are_refused(decoder, values, labels, step, cause):
    with pytest.raises(ModelError, match=cause):
        decoder.decode(Posteriors(values, labels, step))


@pytest.mark.parametrize(("model", "shape"), [("default", (100, 80)), ("paper", (200, 13))])
def test_parameters_are_available(clip, model, shape):
    decoder = Decoder(model=model)
    assert decoder.parameters(clip("sentence")[:16000], 16000).shape == shape
    assert len(decoder.model.svms.parameter_names) == shape[1]
