"""Speech that the grammar lacks is passed over or refused, and never becomes words."""

import numpy as np
import pytest

from ebs_decoder import Decoder, Grammar, Posteriors
from ebs_decoder.audio import load_audio
from ebs_decoder.phonetics import GARBAGE, PHONES

RATE = 16000
DIGIT = "(zero | oh | one | two | three | four | five | six | seven | eight | nine)"
STRING = "four one five nine two"


@pytest.fixture(scope="module")
def said(clip):
    """Examples by name, and pauses in seconds, one after another."""
    return lambda *parts: np.concatenate(
        [clip(part) if isinstance(part, str) else np.zeros(round(part * RATE), np.float32) for part in parts]
    )


@pytest.fixture(scope="module")
def strings(decoder):
    return decoder.with_grammar("digit-string")


def rules(text):
    return Grammar.from_jsgf(f"public <s> = {text};")


def spelled(phones, frames=8):
    """Perfect posteriors of some phones."""
    columns = [PHONES.index(phone) for phone in f"SIL {phones} SIL".split()]
    return Posteriors(np.eye(len(PHONES))[columns].repeat(frames, axis=0), PHONES, 0.01)


@pytest.mark.parametrize(("length", "text"), [(4, None), (5, STRING), (6, None)])
def test_a_string_of_another_length_is_no_match(decoder, clip, length, text):
    for grammar in (rules(DIGIT * length), f"builtin:digits?length={length}"):
        assert decoder.with_grammar(grammar).decode(clip("digit-string"), RATE).text == text


@pytest.mark.parametrize("stray", ["yes", "no", "banana"])
def test_a_stray_word_is_no_digit(strings, said, stray):
    for parts in ((stray, "digit-string"), ("digit-string", stray)):
        assert strings.decode(said(*parts), RATE).text in (STRING, None)


def test_two_answers_are_no_match(decoder, said):
    result = decoder.with_grammar("yes-no").decode(said("yes", 0.5, "no"), RATE)
    assert (result.status, result.hypotheses[0].confidence < decoder.threshold) == ("no_match", True)


@pytest.mark.parametrize("parts", [("no", "three"), ("three", "no")])
def test_an_aside_is_passed_over_and_shown(decoder, said, clip, parts):
    result = decoder.with_grammar("yes-no").decode(said(*parts), RATE, n_best=2)
    assert result.text == "no"
    best = result.hypotheses[0]
    middle = (len(clip("three")) / 2 + len(clip("no")) * parts.index("three")) / RATE
    assert any(start < middle < end for _, start, end in best.fillers)
    assert (result.start, result.end) == (best.words[0].start, best.words[0].end)
    assert GARBAGE in [phone.label for phone in best.phones]
    assert GARBAGE in [span.label for span in result.lattice.best_path().phone_spans()]
    assert result.to_dict(explain=True)["hypotheses"][0]["fillers"]


@pytest.mark.parametrize(
    ("name", "grammar", "text"), [("yes-please", "yes-no", "yes"), ("okay-three", "digits", "three")]
)
def test_a_courtesy_costs_no_confidence(decoder, clip, name, grammar, text):
    result = decoder.with_grammar(grammar).decode(clip(name), RATE)
    assert (result.text, len(result.hypotheses[0].fillers)) == (text, 1)
    assert result.hypotheses[0].confidence > 0.8


def test_a_courtesy_that_is_a_word_of_the_grammar_is_a_second_answer(decoder, clip):
    assert decoder.with_grammar(rules("okay | three")).decode(clip("okay-three"), RATE).status == "no_match"


@pytest.mark.parametrize("takes", [("bfd26d6b_3", "bfd26d6b_4"), ("f2e59fea_2", "f2e59fea_0")])
def test_an_answer_that_sounds_like_a_hesitation_is_a_second_answer(decoder, speech, takes):
    paths = (
        speech / f"dev/commands/audio/{word}_{take}.flac"
        for word, take in zip(("on", "off"), takes, strict=True)
    )
    samples = np.concatenate([load_audio(path).samples for path in paths])
    assert decoder.with_grammar(rules("on | off | up | stop")).decode(samples, RATE).status == "no_match"


@pytest.mark.parametrize(
    ("phones", "text"),
    [("Y EH S P L IY Z", "yes"), ("AH M SIL N OW", "no"), ("Y EH S SIL N OW", None), ("K AE T", None)],
)
def test_the_same_holds_for_users_posteriors(decoder, phones, text):
    assert decoder.with_grammar("yes-no").decode(spelled(phones)).text == text


def test_a_word_amid_a_sentence_is_no_match(decoder, said):
    assert decoder.decode(said("sentence", "seven"), RATE).status == "no_match"


def test_a_part_of_a_word_is_no_digit(decoder, clip):
    result = decoder.decode(clip("no"), RATE)
    assert result.status == "no_match"
    assert 0.1 < result.start < result.end < result.duration - 0.1


def test_a_sentence_in_noise_is_no_string_of_digits(strings, clip):
    samples = clip("sentence")
    noise = np.random.default_rng(0).normal(0, samples.std() * 10 ** (-5 / 20), len(samples))
    assert strings.decode(samples + noise, RATE).text is None


@pytest.mark.parametrize(
    ("grammar", "name", "text"), [("digits", "seven", "seven"), ("digit-string", "digit-string", STRING)]
)
def test_quieter_talk_is_passed_over(decoder, said, grammar, name, text):
    samples = said(1.5, name, 1.5)
    samples += 0.08 * np.resize(said("sentence"), len(samples))
    assert decoder.with_grammar(grammar).decode(samples, RATE).text == text


def test_the_confidence_allows_for_the_size_of_the_vocabulary(decoder, clip):
    lexicon = {f"word{i}": f"ZH OY {PHONES[1 + i % 30]} {PHONES[1 + i // 30]} ZH" for i in range(900)}
    lexicon["hess"] = "HH EH S"
    few, many = (
        decoder.with_grammar(Grammar.from_words(words, lexicon=lexicon))
        .decode(clip("yes"), RATE)
        .hypotheses[0]
        for words in (["hess", "word0"], lexicon)
    )
    assert few.text == many.text == "hess"
    assert many.confidence < min(few.confidence, 0.9)


def test_a_forced_choice_has_no_filler(said):
    best = Decoder("digit-string", threshold=0).decode(said("seven", "banana"), RATE).hypotheses[0]
    assert (best.fillers, best.words[0].word, len(best.words) > 1) == ((), "seven", True)


@pytest.mark.parametrize(
    ("name", "text"),
    [("yes", "yes"), ("banana", "<unk>"), ("sentence", "<unk>"), ("six", "<unk>"), (1.0, None)],
)
def test_a_word_list_may_allow_any_speech(decoder, said, name, text):
    assert (
        decoder.with_grammar(Grammar.from_words(["yes", "no", "[unk]"])).decode(said(name), RATE).text == text
    )


@pytest.mark.parametrize("model", ["default", "paper"])
def test_a_rule_may_allow_any_speech(said, model):
    result = Decoder(rules("six <GARBAGE> seven"), model).decode(said("six", "sentence", "seven"), RATE)
    assert result.text == "six <unk> seven"


def test_a_swallowed_function_word_does_not_sink_a_sentence(decoder):
    lots = decoder.with_grammar(rules("a lot of (milk | sugar)"))
    assert lots.decode(spelled("AH L AA T AH M IH L K")).text == "a lot of milk"
    assert lots.decode(spelled("AH L AA T AH V B IY N Z")).text is None


def test_a_long_recording_loses_only_its_doubtful_words(strings, said):
    result = strings.decode(
        said(*["digit-string", 1.0, "sentence", 1.0, "digit-string", "banana"] * 3), RATE, n_best=3
    )
    assert result.text == " ".join([STRING] * 6)
    best = result.hypotheses[0]
    assert min(word.confidence for word in best.words) == best.confidence >= strings.threshold
    assert len({hypothesis.text for hypothesis in result.hypotheses}) == len(result.hypotheses)
    assert result.to_dict()["hypotheses"][0]["fillers"]


def test_a_long_recording_of_phrases_loses_whole_phrases(decoder, said):
    phrases = decoder.with_grammar(rules("(four one five nine two | six seven)+"))
    result = phrases.decode(
        said(*["digit-string", 1.0] * 3, "sentence", 1.0, *["digit-string", 1.0] * 3), RATE
    )
    assert result.text == " ".join([STRING] * 6)


def test_slow_digits_under_a_fixed_length_are_still_all_or_nothing(decoder, said):
    slow = said("six", 12.0, "seven", 12.0, "eight", 12.0, "nine")
    assert decoder.with_grammar(rules(DIGIT * 3)).decode(slow, RATE).status == "no_match"


def test_a_long_recording_of_other_speech_is_no_match(strings, said):
    assert strings.decode(said(*["sentence", "banana"] * 10), RATE).status == "no_match"
