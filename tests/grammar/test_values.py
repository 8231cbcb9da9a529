import csv
import itertools
import json
import math
import pickle
import random

import pytest

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar
from ebs_decoder.grammar.values import Interpreter

ORDER = """
public <order> = [please] (a | an) [<size>] <drink> [with <extra> [and <extra>]] <thanks>;
<size> = small | twelve ounce;
<drink> = latte | iced coffee;
<extra> = milk | a lot of sugar;
<thanks> = [thank you];
"""


def abnf(rules, tag_format="semantics/1.0"):
    return Grammar.from_srgs(f"#ABNF 1.0;\ntag-format <{tag_format}>;\nroot $s;\n{rules}")


def value(rules, sentence, **options):
    return abnf(rules, **options).interpret(sentence)[0]


def test_untagged_rules_give_their_words():
    grammar = Grammar.from_jsgf(ORDER)
    assert grammar.interpret("a twelve ounce iced coffee") == (
        "a twelve ounce iced coffee",
        {"size": "twelve ounce", "drink": "iced coffee"},
    )
    assert grammar.interpret("A Latte with milk and a lot of sugar thank you")[1] == {
        "drink": "latte",
        "extra": "a lot of sugar",
        "thanks": "thank you",
    }
    assert grammar.interpret("a small") == grammar.interpret("tea") == (None, {})


def test_every_order_yields_its_slots(speech):
    grammar = Grammar.load(speech / "dev/orders/orders.gram")
    with open(speech / "dev/orders/manifest.tsv", encoding="utf-8") as file:
        orders = [json.loads(row["slots"]) for row in csv.DictReader(file, delimiter="\t")]
    for slots in orders:
        drink = [slots[name] for name in ("roast", "size", "numberOfShots", "coffeeDrink") if name in slots]
        extras = " and ".join(slots[name] for name in ("sugarAmount", "milkAmount") if name in slots)
        assert grammar.interpret(f"brew a {' '.join(drink)} {extras and 'with'} {extras}")[1] == slots


def test_several_public_rules_say_which_was_spoken():
    grammar = Grammar.from_jsgf("public <go> = go <way>; public <halt> = stop {STOP}; <way> = up | down;")
    assert grammar.interpret("go up") == ("go up", {"way": "up", "go": "go up"})
    assert grammar.interpret("stop") == ("STOP", {"halt": "STOP"})


def test_grammars_without_rules_give_their_words():
    assert Grammar.from_words(["lights on"]).interpret("lights <unk> on") == ("lights on", {})


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("out = 'a' + \"b\"", "ab"),
        ("out = 1 + 2 * 3 - 8 / 4", 5),
        ("out = (1 + 2) * -.5", -1.5),
        ("out = 1 + 2 + 'x' + 1 + 2.5 + true", "3x12.5true"),
        ("out = '12' * 2; out += 1; out *= 2; out -= 1e1; out /= 8", 5),
        ("out = false", False),
        ("out = ''", ""),
        ("out = 1 / 0", None),
        ("out = rules.n * 10 + rules.latest()", 22),
        ("out = rules['n'] + meta.n.text + meta.latest().text + meta.current().text", "2twotwoone two"),
        ("out.a = rules.n\n out['b c'] = null; out.d.e = 1 // comment", {"a": 2, "d": {"e": 1}}),
        ("out = new Object(); out.a = new Array; out.a.push(1); out.a[1] = [2]", {"a": [1, [2]]}),
        ("out = {a: 1, 'b': [true, rules.n]}", {"a": 1, "b": [True, 2]}),
        ("var a = 'xyz', b; /* comment */ out = a[rules.n] + a.length + b", "z3"),
        (r"out = 'it\'s \u00e9\ud83d\ude00\n'", "it's \xe9\U0001f600\n"),
        ("out += 'a'; out += rules.unsaid", "a"),
        ("out += rules.n; out = out + rules.unsaid * 10", 2),
        ("$.a = $n; $.b = $$", {"a": 2, "b": 2}),
        ("out._value = rules.n._value", 2),
        ("out.__class__ = rules.n.__class__; out.a = rules.n.constructor; out.b = 1", {"b": 1}),
    ],
)
def test_scripts(script, expected):
    found = value(f"$s = one $n {{!{{{script}\n}}!}}; $n = two {{out = 2}};", "one two")
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("out = eval('1')", "functions cannot be called"),
        ("out = __import__('os').getcwd()", "functions cannot be called"),
        ("out = rules.n.toUpperCase()", "functions cannot be called"),
        ("if (rules.n) out = 1", "'if' cannot be used"),
        ("out = rules.n ? 1 : 2", "not '\\?'"),
        ("out = 2 ** 8", "not '\\*'"),
        ("out++", "expected '='"),
        ("city = 'BOS'", "'city' is not declared"),
        ("out = Math.PI", "'Math' is not declared"),
        ("rules.n = 1", "only out and declared variables"),
        ("out = meta.n.score", "expected 'text'"),
        ("out = 'open", "expected a value"),
        ("yes", "set tag-format to semantics/1.0-literals"),
        ("out = " + "(" * 999, "nest past"),
    ],
    ids=lambda text: text[:20],
)
def test_tags_beyond_the_subset_are_refused_with_their_line(script, problem):
    with pytest.raises(GrammarError, match=f"SRGS:5:2: the tag .*{problem}"):
        abnf(f"$s = one\n {{{script}}};")


@pytest.mark.parametrize(
    "text",
    ["0", "out", "out=left", "time out = long", "city=BOS;", "this.$value = f(1);", "var sity", "1 + 1"],
)
def test_free_text_in_a_jsgf_tag_is_the_value(text):
    assert Grammar.from_jsgf(f"public <s> = one {{ {text} }};").interpret("one")[0] == text


def test_jsgf_tags_that_set_out_are_scripts():
    grammar = Grammar.from_jsgf(
        "public <s> = <NULL> {var n = 0} (<d> {n += rules.d})+ {out = n}; <d> = one {out=1} | no {out=false};"
    )
    assert grammar.interpret("one no one") == (2, {"d": 1})
    for script in ("\xa0out\xa0=\xa01", "/* note */ out\n= 1"):
        assert Grammar.from_jsgf(f"public <s> = one {{{script}}};").interpret("one")[0] == 1
    with pytest.raises(GrammarError, match=r"JSGF:1:18: .*functions"):
        Grammar.from_jsgf("public <s> = one {out = f(1)};")


def test_literal_tags_are_never_scripts():
    assert value("$s = one {a} two { out = 1 };", "one two", tag_format="semantics/1.0-literals") == "out = 1"


def test_what_a_rule_without_tags_passes_up():
    srgs = abnf("$s = [um] $answer | go $way; $answer = yes | yeah {out = 'yes'}; $way = up;")
    assert [srgs.interpret(said)[0] for said in ("um yeah", "um yes", "go up")] == ["yes", "yes", "go up"]
    assert value("$s = $d<2>; $d = one {out = 1} | two {out = 2};", "one two") == "one two"
    jsgf = Grammar.from_jsgf("public <s> = [turn] <state>; <state> = on {1};")
    assert jsgf.interpret("on") == ("1", {"state": "1"})
    assert jsgf.interpret("turn on") == ("turn on", {"state": "1"})


def test_a_slot_keeps_its_value_when_the_rule_above_adds_to_it():
    grammar = abnf("$s = $a {out = rules.a; out.y = 2}; $a = one {out.x = 1};")
    assert grammar.interpret("one") == ({"x": 1, "y": 2}, {"a": {"x": 1}})


def test_header_variables_and_a_rules_whole_text():
    rules = "{var unit = 'kg'}; $s = {out = meta.current().text + unit} one two;"
    assert value(rules, "one two") == "one twokg"


def test_tokens_that_are_read_as_several_words():
    grammar = Grammar.from_jsgf("public <s> = <room> for <price>; <room> = 101 {101} | 7; <price> = $5 {5};")
    assert grammar.interpret("one hundred and one for five dollars")[1] == {"room": "101", "price": "5"}
    assert grammar.interpret("seven for five dollars")[1]["room"] == "seven"


@pytest.mark.parametrize("garbage", ["<GARBAGE>", "<unk>", "[unk]"])
def test_other_speech_is_no_part_of_a_value(garbage):
    grammar = Grammar.from_jsgf(f"public <s> = call {garbage} <who> | {garbage} {{other}}; <who> = mary ann;")
    assert "<unk>" in grammar.words
    for said in ("call <unk> mary ann", "call mary ann", "<unk> call <unk> <unk> mary <unk> ann <unk>"):
        assert grammar.interpret(said) == ("call mary ann", {"who": "mary ann"})
    assert grammar.interpret("<unk>")[0] == "other"


def test_the_heaviest_parse_wins_and_then_the_first():
    assert value("$s = /1/ one {out=1} | /3/ $a | /2/ one {out=3}; $a = one {out=2};", "one") == 2
    assert value("$s = $a | one {out=2}; $a = one {out=1};", "one") == 1
    assert value("$s = one {out=2} | $a; $a = one {out=1};", "one") == 2
    assert value("$s = (one {out.a += 1})<0-> (one {out.b += 1})<1->;", "one one one") == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    "rules",
    [
        "$s = ($d {out += rules.d})<1->;",
        "$s = $d [$s] {out = rules.d + rules.s};",
        "$s = [$s] $d {out = rules.s + rules.d};",
        "$s = $s {out = rules.s} $s {out += rules.s} | $d;",
        "$s = ($t {out += rules.t})<1->; $t = ($d {out += rules.d})<1->;",
    ],
)
def test_an_hour_of_digits(rules):
    assert value(rules + "$d = one {out='1'} | two {out='2'};", "one two " * 3000) == "12" * 3000


@pytest.mark.parametrize(
    "rules",
    [
        "$s = {out = 'ab'} ({out += out})<60> one;",
        "$s = {out = []} ({out = [out, out]})<60> one;",
        "$s = one {out.self = out};",
        "$s = one {out = []; out[999999999] = 1};",
    ],
)
def test_values_that_explode_are_stopped(rules):
    with pytest.raises(GrammarError, match="too large"):
        value(rules, "one")


def test_values_outlive_saving_and_pickling(tmp_path):
    grammar = abnf("$s = $s and $n {out = rules.s + rules.n} | $n; $n = $<builtin:number> {out = 1 * $$};")
    grammar.save(tmp_path / "g.ebsg")
    for copy in (Grammar.load(tmp_path / "g.ebsg"), pickle.loads(pickle.dumps(grammar))):
        assert copy.interpret("twelve and two point five") == (14.5, {"number": "2.5", "n": 2.5})


def test_damaged_rules_are_an_error_and_never_a_crash():
    stored = json.dumps(
        abnf("$s = $d [$s] {out = rules.d + rules.s}; $d = one {out=1};").interpreter.to_json()
    )
    refused = 0
    for seed in range(300):
        rng, data = random.Random(seed), json.loads(stored)
        row = rng.choice([*data["arcs"], *(step for step in data["steps"] if isinstance(step, list))])
        row[rng.randrange(len(row))] = rng.choice([None, "one", "(", [], True, *range(-1, 14)])
        try:
            interpreter = Interpreter.from_json(data)
        except (ValueError, TypeError, KeyError):
            refused += 1
            continue
        try:
            json.dumps(interpreter.interpret(["one", "one"]))
        except GrammarError:
            refused += 1
    assert refused > 50


def test_the_parse_is_a_best_derivation_under_any_recursion():
    """Each rule's tags write down its own parse, which is then checked against the rules."""

    def written(number, items):
        pushes = (f"{item} {{out.push({'rules.latest()' if '$' in item else repr(item)})}}" for item in items)
        return f"{{out = [{number}]}} {' '.join(pushes)} {{out.push('end')}}"

    def derive(name, parse):
        number, *children, end = parse
        weight, items = rules[name][number]
        words, total = [], math.log(weight / max(weight for weight, _ in rules[name]))
        for item, child in zip([*items, "end"], [*children, end], strict=True):
            if item in rules:
                said, inner = derive(item, child)
                words, total = words + said, total + inner
            else:
                assert child == item
                words += [item] * (item != "end")
        return words, total

    recursive = 0
    for seed in range(150):
        rng = random.Random(seed)
        names = ["$s", "$t", "$u"][: rng.randint(1, 3)]
        rules = {
            name: [
                (rng.randint(1, 3), rng.choices([*names, "to", "go"], k=rng.randint(0, 2))) for _ in range(3)
            ]
            for name in names
        }
        text = "".join(
            f"{name} = {' | '.join(f'/{w}/ {written(i, items)}' for i, (w, items) in enumerate(options))};"
            for name, options in rules.items()
        )
        try:
            grammar = abnf(text)
        except GrammarError as error:
            assert any(cause in str(error) for cause in ("regular language", "accepts nothing", "no words"))
            continue
        for sentence in (list(s) for n in range(5) for s in itertools.product(["to", "go"], repeat=n)):
            parse, best = grammar.interpret(sentence)[0], grammar.sentence_weight(sentence)
            assert (parse is None) == (best is None), text
            if parse is not None:
                assert derive("$s", parse) == (sentence, pytest.approx(best, abs=1e-4)), text
                recursive += len(sentence) == 4
    assert recursive > 100
