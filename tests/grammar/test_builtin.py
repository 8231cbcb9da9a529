import csv
import random
from functools import cache

import pytest

from ebs_decoder import Decoder
from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar
from ebs_decoder.grammar.rules.builtin import NAMES

SAID = {
    "digits": {
        "one oh six five": "1065",
        "zero zero seven": "007",
        "double five triple oh": "55000",
        "twelve fifty": "1250",
        "twenty one twenty": "2120",
        "four hundred and twelve": "412",
        "two six eight three thousand": "2683000",
        "forty two hundred": "4200",
    },
    "digits?length=4": {
        "one oh six five": "1065",
        "double five twenty one": "5521",
        "nineteen hundred": "1900",
        "two thousand and five": "2005",
        "one two three": None,
        "one two three four five": None,
        "double five double five five": None,
        "twenty one five": None,
    },
    "grammar/digits?minlength=2;maxlength=3": {"one": None, "ten": "10", "ten two": "102", "ten ten": None},
    "digits?minlength=3": {"ten": None, "ten ten ten": "101010"},
    "digits?maxlength=1": {"oh": "0", "ten": None},
    "boolean?y=1;n=2": {
        "yes": True,
        "yeah": True,
        "yes please": True,
        "that's right": True,
        "nope": False,
        "no thank you": False,
        "that's not right": False,
        "absolutely not": False,
        "yes no": None,
    },
    "number": {
        "zero": "0",
        "twenty one": "21",
        "a hundred and five": "105",
        "twelve hundred fifty": "1250",
        "twelve fifty": "1250",
        "one ninety six": "196",
        "one two five": "125",
        "minus three point one four": "-3.14",
        "point five": "0.5",
        "two and a half": "2.5",
        "a million and one": "1000001",
    },
    "currency": {
        "twelve fifty": "12.50",
        "twelve oh five": "12.05",
        "twenty five": "25.00",
        "one hundred fifty": "150.00",
        "twelve dollars and five cents": "USD12.05",
        "a dollar fifty": "USD1.50",
        "ninety nine cents": "USD0.99",
        "one ninety nine ninety nine": "199.99",
        "two thousand euros": "EUR2000.00",
        "three pounds twenty": "GBP3.20",
        "two point five dollars": "USD2.50",
    },
    "date": {
        "july fourth": "????0704",
        "july twelfth nineteen sixty nine": "19690712",
        "july twenty nine nineteen sixty nine": "19690729",
        "july nineteen sixty nine": "196907??",
        "may twenty twenty one": "202105??",
        "monday the thirty first of december two thousand and one": "20011231",
        "february twenty ninth twenty oh four": "20040229",
        "eleven seventeen fifty one": "??511117",
        "the third": "??????03",
        "february thirtieth": None,
        "june thirty first": None,
    },
    "time": {
        "twelve fifty": "1250?",
        "three o'clock": "0300?",
        "nine oh five a m": "0905a",
        "half past three in the afternoon": "0330p",
        "a quarter to one p m": "1245p",
        "ten to six": "0550?",
        "twenty two minutes to six": "0538?",
        "eleven at night": "1100p",
        "twelve thirty at night": "1230a",
        "noon": "1200p",
        "five to midnight": "1155p",
        "fifteen thirty": "1530h",
        "twenty one fifteen": "2115h",
        "oh eight hundred hours": "0800h",
        "twenty five thirty": None,
        "three sixty": None,
    },
    "phone": {
        "nine one one": "911",
        "area code four one two two six eight thirty eight oh two": "4122683802",
        "one eight hundred five five five twelve twelve": "18005551212",
        "five five five twelve hundred extension double four": "5551200x44",
        "one two": None,
    },
    "letters": {"j e double t": "jett", "zed a w": "zaw", "alpha x-ray": "ax"},
    "letters?length=3": {"a double n": "ann", "a n": None},
    "alphanumeric?length=4": {"b double four seven": "b447", "a b twenty one": "ab21", "a twenty one": None},
}


@cache
def builtin(name):
    return Grammar.load(f"builtin:{name}", guess=False)


@pytest.mark.parametrize("name", SAID)
def test_the_usual_ways_of_saying_things(name):
    grammar = builtin(name)
    assert {said: grammar.interpret(said) for said in SAID[name]} == {
        said: (value, {}) for said, value in SAID[name].items()
    }
    for said, value in SAID[name].items():
        assert (grammar.sentence_weight(said) is None) == (value is None), said


def test_digits_are_pronounced_as_in_the_bundled_grammar(paths):
    def sounds(grammar):
        return {path.sounds for path in paths(grammar, 1) if path.text in ("six", "seven")}

    assert sounds(builtin("digits?length=1")) == sounds(Grammar.load("digits"))
    assert "S AH K S|" in sounds(Grammar.load("builtin:digits?length=1", lexicon={"six": "S AH K S"}))


def test_a_fixed_length_is_slower_to_hear_tens():
    free, fixed = (builtin(name).sentence_weight("one two seventy") for name in ("digits", "digits?length=4"))
    assert fixed < free < builtin("digits?length=4").sentence_weight("one two seven oh") == 0


def test_every_built_in_is_tried():
    assert set(NAMES) <= {name.partition("?")[0] for name in SAID}


def test_numbers_read_back_as_themselves():
    rng = random.Random(0)
    for number in (rng.randrange(10 ** rng.randint(1, 12)) for _ in range(60)):
        graph = Grammar.from_words([f"{number:,}"]).word_graph
        state, words = 0, []
        while arcs := [arc for arc, source in enumerate(graph.source) if source == state]:
            arc = rng.choice(arcs)
            words += [graph.words[graph.word[arc]]] * bool(graph.word[arc] >= 0)
            state = graph.target[arc]
        assert builtin("number").interpret(words)[0] == str(number), words


def test_other_grammars_refer_to_them(both_ways):
    jsgf = Grammar.from_jsgf(
        "public <s> = pin <builtin:digits?length=2> {out.pin = rules.digits} at <builtin:time> {out.at = $$};"
    )
    assert jsgf.interpret("pin double one at noon") == (
        {"pin": "11", "at": "1200p"},
        {"digits": "11", "time": "1200p"},
    )
    xml = '<grammar root="s"><rule id="s">call <ruleref uri="builtin:grammar/phone"/></rule></grammar>'
    assert Grammar.from_srgs(xml).interpret("call nine one one") == ("911", {"phone": "911"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("colour", "the built-in grammars are digits, boolean"),
        ("digits?size=4", "takes length, minlength, maxlength, not 'size'"),
        ("date?length=4", "takes no parameters"),
        ("digits?length=0", "from 1 to 100"),
        ("digits?length=four", "from 1 to 100"),
        ("digits?length=4;minlength=5", "no length fits"),
        ("dtmf/digits", "DTMF"),
    ],
)
def test_bad_names_and_parameters(name, message):
    with pytest.raises(GrammarError, match=message):
        builtin(name)


def test_real_digit_strings(speech):
    folder = speech / "dev/digit-strings"
    with open(folder / "manifest.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    decoder = Decoder(builtin("digits"))
    right = 0
    for row in rows:
        digits = "".join(str(names.index(word.replace("oh", "zero"))) for word in row["text"].split())
        result = decoder.decode(folder / row["audio"])
        right += result.status == "ok" and result.hypotheses[0].value == digits
    assert right >= 0.85 * len(rows)
