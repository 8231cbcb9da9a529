import itertools
import string

import numpy as np
import pytest

from ebs_decoder import AlignmentError, Decoder, Grammar, GrammarError, ModelError, Posteriors
from ebs_decoder.phonetics import PHONES

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", "'", *string.ascii_uppercase]


def perfect(frames, labels=LETTERS, **options):
    """A dot is the blank."""
    columns = [0 if label == "." else labels.index(label) for label in frames]
    return Posteriors(np.eye(len(labels))[columns], labels, 0.02, **options)


def spikes(text):
    return perfect("..." + "".join(f"{letter}.." for letter in text.upper().replace(" ", "|")) + "..")


def best_score_of_each_output(logs):
    """CTC by its definition: every labelling of the frames, with repeats merged and then blanks dropped."""
    best = {}
    for labelling in itertools.product(range(logs.shape[1]), repeat=len(logs)):
        output = tuple(label for label, _ in itertools.groupby(labelling) if label)
        best[output] = max(best.get(output, -np.inf), logs[range(len(logs)), labelling].sum())
    return best


def check_against_brute_force(labels, grammar, sentences_of, seed):
    values = np.random.default_rng(seed).dirichlet(np.full(len(labels), 0.5), 7 if len(labels) < 5 else 6)
    expected = {}
    for output, score in best_score_of_each_output(np.log(values)).items():
        for words in sentences_of([labels[column] for column in output]):
            if words and (weight := grammar.sentence_weight(words)) is not None:
                expected[" ".join(words)] = max(expected.get(" ".join(words), -np.inf), score + weight)
    found = Decoder(grammar, threshold=0).decode(Posteriors(values, labels, 0.02), n_best=500).hypotheses
    assert len(expected) > 3
    assert {each.text: each.score for each in found} == pytest.approx(expected, abs=1e-3)


def splits(sounds, spellings):
    if not sounds:
        yield []
    for word, spelling in spellings.items():
        if list(sounds[: len(spelling)]) == list(spelling):
            yield from ([word, *rest] for rest in splits(sounds[len(spelling) :], spellings))


WORDS = {"a": "AH", "al": "AH L", "all": "AH L L", "la": "L AH", "aa": "AH AH"}
RULES = ["(/1/ a | /2/ al | /3/ all | /1/ la | /1/ aa)+", "[a] (al | all | la) [a | la | aa]"]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", ["letters with a delimiter", "letters", "phones"])
def test_every_sentence_scores_as_in_a_brute_force_decoder(kind, rule, seed):
    grammar = Grammar.from_jsgf(f"public <top> = {rule};", lexicon=WORDS)
    labels, sentences_of = {
        "letters with a delimiter": (
            ["_", "a", "l", "|"],
            lambda out: ["".join(out).replace("|", " ").split()],
        ),
        "letters": (["_", "a", "l"], lambda out: splits(out, {word: word for word in WORDS})),
        "phones": (["_", "AH", "L"], lambda out: splits(out, {w: p.split() for w, p in WORDS.items()})),
    }[kind]
    check_against_brute_force(labels, grammar, sentences_of, seed)


def test_equal_labels_need_a_blank_across_a_back_off_arc(tmp_path):
    model = tmp_path / "m.arpa"
    model.write_text(
        "\\data\\\nngram 1=4\nngram 2=1\n\\1-grams:\n-99 <s> -0.1\n-0.5 </s>\n-0.5 al -0.2\n-0.5 la -0.3\n"
        "\\2-grams:\n-0.1 al al\n\\end\\\n"
    )
    decoder = Decoder(Grammar.load(model, lexicon=WORDS), threshold=0)
    labels = ["_", "a", "l"]
    assert decoder.decode(perfect("al.la", labels)).text == "al la"
    assert decoder.decode(perfect("allla", labels)).hypotheses[0].score < -40


def test_perfect_posteriors_are_decoded_with_their_times():
    result = Decoder("digit-string").decode(perfect("..THRE.EE|..|ONE|.."))
    assert (result.status, result.text) == ("ok", "three one")
    assert [word[1:3] for word in result.hypotheses[0].words] == [(0.04, 0.18), (0.26, 0.32)]
    assert "".join(phone.label for phone in result.hypotheses[0].phones[1:6]) == "three"


@pytest.mark.parametrize("word", ["oh", "six", "seven"])
def test_one_frame_a_sound_is_enough(decoder, word):
    assert decoder.decode(spikes(word)).text == word
    labels = ["<blank>", *PHONES[1:]]
    phones = {"oh": "OW", "six": "S . IH K . S", "seven": "S EH . V AH . N"}[word]
    assert decoder.decode(perfect(f". . {phones} . .".split(), labels)).text == word


def test_a_long_perfect_string_is_certain():
    said = "oh one oh oh two oh six oh oh one oh oh two oh six oh"
    result = Decoder("digit-string").decode(spikes(said))
    assert (result.text, result.hypotheses[0].confidence > 0.9) == (said, True)


def test_other_words_and_silence_are_told_apart(decoder):
    assert {decoder.decode(spikes(word)).status for word in ("banana", "fine", "someone")} == {"no_match"}
    assert decoder.decode(perfect("." * 30)).status == "no_speech"


def test_tags_and_marks_survive_the_spelling():
    grammar = Grammar.from_jsgf("public <top> = o'clock {time} | new_york {city} | café {food};")
    for said, tag in (("o'clock", "time"), ("new york", "city"), ("cafe", "food")):
        assert Decoder(grammar).decode(spikes(said)).hypotheses[0].words[-1].tags == (tag,)


def test_phones_with_stress_and_a_blank_of_any_name(decoder):
    labels = ["nothing", "SIL", "OW0", "OW1", "OW2"]
    posteriors = perfect([".", "SIL", "OW1", "OW1", ".", "."], labels, blank="nothing")
    assert Decoder(Grammar.from_words(["oh"])).decode(posteriors).hypotheses[0].words[0][:3] == (
        "oh",
        0.04,
        0.08,
    )


def test_alignment_finds_mismatches(decoder):
    said = spikes("the small boat and a lot of other things drifted past the bridge")
    result = decoder.align(said, "The small boat drifted quite slowly past the bridge.")
    assert result.text == "the small boat drifted past the bridge"
    assert [(m.kind, m.text) for m in result.mismatches] == [
        ("untranscribed", ""),
        ("unspoken", "quite slowly"),
    ]
    assert result.hypotheses[0].words[3].start == pytest.approx(0.06 + 0.06 * 41)
    with pytest.raises(AlignmentError):
        decoder.align(said, "nobody would ever say this")


def test_segmenting_gives_the_greedy_labels(decoder):
    (found,) = decoder.segment(perfect(".HEL.LO|.")).segmentations
    assert "".join(phone.label for phone in found.phones if phone.label != "SIL") == "hello"


def test_what_cannot_be_spelled_is_named(decoder):
    with pytest.raises(GrammarError, match="lacks the"):
        decoder.decode(perfect(".a.", ["_", "a"]))
    with pytest.raises(ModelError, match="single letters; not ing"):
        decoder.decode(perfect(".a.", ["_", "a", "ing"]))
    with pytest.raises(ModelError, match="blank must be"):
        perfect(".a.", ["_", "a"], blank="none")
