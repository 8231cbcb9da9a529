"""Numbers, signs and transcribers' notes, as people type them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar, GrammarWarning, Lexicon
from ebs_decoder.grammar.lexicon.tokens import readings, split_tokens

pytestmark = pytest.mark.filterwarnings("error::ebs_decoder.grammar.GrammarWarning")


def heard(grammar, sentences):
    return [each for each in sentences.split(", ") if grammar.sentence_weight(each) is not None]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("911", "nine one one, nine eleven, nine hundred eleven"),
        ("room 101", "room one oh one, room one zero one, room one hundred and one, room a hundred and one"),
        ("1969", "nineteen sixty nine, one nine six nine, one thousand nine hundred sixty nine"),
        ("2005", "two thousand five, two thousand and five, twenty oh five"),
        ("1,500", "one thousand five hundred, fifteen hundred"),
        ("007", "zero zero seven, double oh seven"),
        ("555-1234", "five five five one two three four, five five five twelve thirty four"),
        ("call (212) 555-0100", "call two one two five five five oh one oh oh"),
        ("1-800-555-1234", "one eight hundred five five five one two three four"),
        ("+44 20 7946", "plus four four two zero seven nine four six"),
        ("12345", "one two three four five"),
        ("apartment #5", "apartment number five, apartment five"),
        ("No. 12", "number twelve"),
        ("press #", "press pound, press hash"),
        ("dial *69", "dial star six nine"),
        ("C#", "c sharp"),
        ("AT&T", "a t and t"),
        ("amazon.com", "amazon dot com"),
        ("seat 12g", "seat twelve g"),
        ("72°F", "seventy two degrees fahrenheit, seventy two degrees"),
        ("14:00", "fourteen hundred"),
        ("version 1.2.3", "version one point two point three"),
    ],
)
def test_list_entries(typed, said):
    assert heard(Grammar.from_words([typed]), said) == said.split(", ")


def test_small_numbers_of_a_list_stay_apart(language):
    assert len(language(Grammar.from_words(range(100)))) == 100


@pytest.mark.parametrize(
    ("typed", "said", "not_said"),
    [
        ("$3 million", "three million dollars", "three dollars million"),
        ("a $2.5bn loss.", "a two point five billion dollar loss", "a two dollars loss"),
        ("€1 million", "one million euros, a million euros", "one euro million"),
        ("$5-$10 million\N{EM DASH}wow", "five to ten million dollars wow", "five dollars ten million wow"),
        ("a $3-million, 5-10 km plan", "a three million dollar five to ten kilometer plan", "a plan"),
        ("10-20% of 5 m", "ten to twenty percent of five meters", "ten of five m"),
        ("I said no. 5 came", "i said no five came, i said number five came", "i said came"),
        ("@bob is 6'2\", 18+ $$$", "at bob is six two eighteen plus", "bob is"),
        ("£13.60", "thirteen pounds sixty, thirteen pounds and sixty pence, thirteen sixty", "thirteen"),
        ("$1.50,", "a dollar fifty, one dollar and fifty cents", "one dollars fifty"),
        ("$0.99 or 20 €", "ninety nine cents or twenty euros", "zero dollars or twenty euros"),
        ("1980s", "nineteen eighties", "nineteen eighty s, nineteen eighty seconds"),
        ("the '60s", "the sixties", "the sixty"),
        ("mid-1800's", "mid eighteen hundreds", "mid eighteen hundred"),
        ("2000s", "two thousands", "two thousand s"),
        ("10km", "ten kilometers, ten k m", "ten"),
        ("1 kg, 6 ft", "one kilogram six feet, one kilo six foot", "one kilograms six feet"),
        ("5 oz.", "five ounces", "five oz"),
        ("at 60 mph", "at sixty miles an hour, at sixty miles per hour", "at sixty"),
        ("-5°C", "minus five degrees celsius", "five degrees celsius"),
        ("10 in all", "ten in all", "ten inches all"),
        ("3½ or 2 1/4", "three and a half or two and a quarter", "thirty one two or two one four"),
        ("1914\N{EN DASH}1918", "nineteen fourteen to nineteen eighteen", "nineteen fourteen"),
        ("on March 5, 2020", "on march fifth twenty twenty, on the fifth of march twenty twenty", "on march"),
        ("2021-07-04", "july fourth twenty twenty one", "april seventh twenty twenty one"),
        ("10:30am", "ten thirty am", "ten thirty"),
        ("Henry VIII", "henry the eighth", "henry"),
        ("don`t won\u00b4t can\u2018t it\u02bcs", "don't won't can't it's", "don t won t can t it s"),
        ("``so'' co\u00adoperate", "so cooperate", "so co operate"),
        ("\N{EIGHTH NOTE} <i>la</i> 2+2", "la two plus two", "la two two"),
    ],
)
def test_transcripts_are_read_as_people_say_them(typed, said, not_said):
    grammar = Grammar.from_transcript(typed)
    assert heard(grammar, f"{said}, {not_said}") == said.split(", ")


@pytest.mark.parametrize("token", ["[unk]", "<unk>", "<UNK>", "<GARBAGE>"])
def test_any_speech_in_a_list(paths, token):
    grammar = Grammar.from_words([f"call {token}"])
    assert [(path.text, path.sounds.split()[-1]) for path in paths(grammar)][:1] == [
        ("call <unk>", "[GARBAGE]|")
    ]


@pytest.mark.parametrize(
    "note",
    [
        *("{LG}", "(laughs)", "(Laughter).", "[noise]", "[door slams]", "(clears throat)", "<cough>"),
        *("*sighs*", "(())", "[inaudible 00:12]", "++BREATH++", "&=laughs", "(audience laughing)", "wh-"),
        "%HESITATION",
    ],
)
def test_any_sound_may_stand_for_a_note(note):
    grammar = Grammar.from_transcript(f"well {note} go")
    assert set(grammar.words) == {"well", "<unk>", "go"}
    assert heard(grammar, "well <unk> go, well go") == ["well <unk> go", "well go"]


@pytest.mark.parametrize("words", ["big", "the music was loud", "as she says", "dogs"])
def test_a_parenthesis_of_spoken_words_stays_words(language, words):
    assert set(language(Grammar.from_transcript(f"well ({words}) go"))) == {f"well {words} go"}


def test_an_editors_brackets_may_have_been_said():
    said = "saw the cat go, saw <unk> go, saw go"
    assert heard(Grammar.from_transcript("saw [the cat] go"), said) == said.split(", ")


def test_the_lexicon_has_the_last_word():
    lexicon = {"km": "K L IH K S", "{lg}": "HH AA"}
    assert Grammar.from_transcript("9 km {LG}", lexicon=lexicon).words == ("nine", "km", "{lg}")


def test_a_hash_is_a_sign_or_starts_a_comment(load):
    lines = "# keys\napartment #5\napartment # 6\npress # # the key\npress # to end\nstop #now\ngo # to it\n"
    said = "apartment number five, apartment number six, press pound, press hash to end, stop, go"
    assert heard(load("w.txt", lines), f"{said}, apartment, press") == said.split(", ")
    assert set(load("keypad.txt", "1\n*\n#\n").words) == {"one", "star", "pound", "hash"}
    assert load("w.txt", "#\n# title\n#\nyes\n").words == ("yes",)


def test_a_number_lost_to_a_comment_is_named(load):
    with pytest.warns(GrammarWarning, match=r"w\.txt:2: # starts a comment"):
        assert load("w.txt", "yes\n#7\n").words == ("yes",)


@pytest.mark.parametrize("line", ["lights on /1e-20/", "LIGHTS ON/1E-5/", "lights on\t/1.0/ # easy"])
def test_a_keyword_list_is_read_without_its_thresholds(load, language, line):
    with pytest.warns(GrammarWarning, match="thresholds do not carry over") as caught:
        grammar = load("keys.kws", f"{line}\ncomputer /1e-10/\nstop\n")
    assert set(language(grammar)) == {"lights on", "computer", "stop"}
    assert [each.filename.endswith("conftest.py") for each in caught] == [True]


@pytest.mark.parametrize("entry", ["[please] stop", "one*", "one+", "(up)", "<digit>", "on/off", "{tag}"])
def test_operators_in_a_list_are_refused_and_not_guessed(entry):
    with pytest.raises(GrammarError, match="only in a JSGF or SRGS rule"):
        Grammar.from_words([entry])


@pytest.mark.parametrize("word", ["привет", "你好", "n\u0430me", "x" * 51])
def test_other_scripts_are_refused_and_not_guessed(word):
    for build in (Grammar.from_words, Grammar.from_transcript):
        with pytest.raises(GrammarError, match="Latin letters"):
            build(f"say {word}")


PIECES = [*"0159 -.,:/$£%#*'()[]<>{}&+°½²٣_s", "00", "km", "th", "may ", " million", "no.", "é", ".com"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.booleans())
def test_any_text_is_split_without_loss_and_read_into_words(text, prose):
    tokens = split_tokens(text, prose=prose)
    assert "".join("".join(tokens).split()) == "".join(text.split())
    for token in tokens:
        for words in readings(token, Lexicon(), prose, unknown=True):
            assert all(word and not any(map(str.isdigit, word)) and " " not in word for word in words)
