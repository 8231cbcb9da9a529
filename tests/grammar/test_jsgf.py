import math

import pytest

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar

HEADER = "#JSGF V1.0;\ngrammar test;\n"


def rule(body, **options):
    return Grammar.from_jsgf(f"{HEADER}public <s> = {body};", **options)


@pytest.mark.parametrize(
    ("body", "sentences"),
    [
        ("nine | one+ two", "nine, one two, one one two, one one one two"),
        ("one | two <s>", "one, two one, two two one, two two two one"),
        ("<s> one | two", "two, two one, two one one, two one one one"),
        ("<s> and <s> | one", "one, one and one"),
        ("one <s> {tag} | two", "two, one two, one one two, one one one two"),
        ("<NULL> {tag} <s> one one | two", "two, two one one"),
        ("one one <s> | <s> two two | six", "six, one one six, six two two"),
        ("<s> | one", "one"),
        ("one | two <s> three <VOID>", "one"),
        ("one (two|three) four | five", "one two four, one three four, five"),
        ("[one] one", "one, one one"),
        ("[one]", ", one"),
        ("one | <VOID>", "one"),
        ("<NULL>* one", "one"),
        ("one two | three four", "one two, three four"),
        ('"New York" | Seven | 8 | "" two', "new york, seven, eight, two"),
        ("public | grammar | import", "public, grammar, import"),
        ("one /* two; */ | // three;\n four", "one, four"),
    ],
)
def test_language(language, body, sentences):
    assert language(rule(body), 4) == dict.fromkeys(sentences.split(", "), 0)


def test_weights_keep_their_ratios_through_a_file(language, tmp_path):
    rule("/30/ one | /1e1/ two | /0/ three | /15f/ four").save(tmp_path / "g.ebsg")
    grammar = Grammar.load(tmp_path / "g.ebsg")
    assert language(grammar) == pytest.approx({"one": 0, "two": -math.log(3), "four": -math.log(2)})
    assert grammar.sentence_weight("Two") == pytest.approx(-math.log(3))
    assert grammar.sentence_weight(["three"]) is None
    assert "three" not in grammar.words


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("one <s> two | three", r"g\.gram:3:8: <s> .*not a regular language"),
        ("<a> | six; <a> = one <s> | <s> two", "<s>, <a> mix left and right recursion"),
        ("/2/ one | two", r"g\.gram:3:24: .*no weight"),
        ("/2/ one | /-1/ two", r"g\.gram:3:24: .*0 or more"),
        ("/nan/ one", "must be a number"),
        ("/0,5/ one", "must be a number"),
        ("one <VOID>", "accepts nothing"),
        ("one <s>", "accepts nothing"),
        ("/0/ one", "accepts nothing"),
        ("<NULL>", "no words"),
        ("<t>", r"g\.gram:3:14: <t> is not defined; the rules are <s>"),
        ("one; <s> = two", "already defined"),
        ("one; <NULL> = two", "special rule"),
        ("one | ", r"g\.gram:3:20: expected a word or a <rule>, not ';'"),
        ("(one", r"expected .*'\)'"),
        ("one {tag", "3:18: this tag is not closed"),
        ("one\n<t> = two", "4:5: .*';' missing"),
        ("(" * 5000 + "one" + ")" * 5000, "3:114: brackets nest past the limit of 100"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_their_place(load, body, message):
    with pytest.raises(GrammarError, match=message):
        load("g.gram", f"{HEADER}public <s> = {body};")


def test_unknown_words_come_in_one_error():
    with pytest.raises(GrammarError) as error:
        rule("one sevn | fiev", guess=False)
    assert "'sevn' (line 3:18; did you mean seven" in str(error.value)
    assert "'fiev' (line 3:25; did you mean five" in str(error.value)
    assert "add a line to a lexicon file" in str(error.value)


@pytest.mark.parametrize(
    ("body", "tags"),
    [
        ("(zero | oh) {0}", {"zero": (("zero", ("0",)),), "oh": (("oh", ("0",)),)}),
        (r"one {a; // b\}} {c}", {"one": (("one", ("a; // b}", "c")),)}),
        ("(one {a} two) {b}", {"one two": (("one", ("a",)), ("two", ("b",)))}),
        ("<NULL> {a} one {b}", {"one": (("one", ("a", "b")),)}),
        ("one [two] {a}", {"one": (("one", ("a",)),), "one two": (("two", ("a",)),)}),
        ("one+ {a}", {"one": (("one", ("a",)),), "one one": (("one", ("a",)),)}),
        ("one {a} two | one {b} six", {"one two": (("one", ("a",)),), "one six": (("one", ("b",)),)}),
        ("one <s> {a} | two", {"two": (), "one two": (("one", ("a",)),)}),
    ],
)
def test_tags_ride_with_their_words(paths, body, tags):
    assert {path.text: path.tags for path in paths(rule(body), 2)} == tags


def test_public_rules_and_a_chosen_rule():
    text = "public <a> = one; public <b> = two; <c> = three;"
    assert set(Grammar.from_jsgf(text).words) == {"one", "two"}
    assert Grammar.from_jsgf(text, rule="<c>").words == ("three",)
    assert Grammar.from_jsgf(HEADER + text, rule="test.b").words == ("two",)
    with pytest.raises(GrammarError, match="no rule <d>; the rules are <a>, <b>, <c>"):
        Grammar.from_jsgf(text, rule="d")
    with pytest.raises(GrammarError, match="no rule is public"):
        Grammar.from_jsgf("<c> = three;")


def test_imports_resolve_beside_the_importing_file(load, language, tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/num.gram").write_text("grammar lib.num; import <odd.*>; public <digit> = two | <odd>;")
    (tmp_path / "lib/odd.jsgf").write_text("grammar odd; public <odd> = <own>; <own> = one;")
    monkeypatch.chdir(tmp_path.parent)
    for text in (
        "import <lib.num.digit>; public <s> = <digit>;",
        "import <lib.num.*>; public <s> = <num.digit>; <digit> = six;",
        "public <s> = <lib.num.digit>;",
    ):
        assert set(language(load("g.gram", text))) == {"one", "two"}
        assert set(Grammar.from_jsgf(text, folder=tmp_path).words) == {"one", "two"}


def test_files_that_import_each_other(load, language, tmp_path):
    (tmp_path / "b.gram").write_text("grammar b; import <a.*>; public <y> = two [<x>];")
    grammar = load("a.gram", "grammar a; import <b.y>; public <x> = one [<y>];")
    assert set(language(grammar, 3)) == {"one", "one two", "one two one"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import <gone.x>; public <s> = one;", r"g\.gram:1:8: cannot import .*gone\.gram"),
        ("import <a.own>; public <s> = <own>;", "no public rule <own>"),
        ("import <a.*>; import <b.*>; public <s> = <x>;", r"ambiguous; write <a\.x> or <b\.x>"),
        ("import <../a.x>; public <s> = <x>;", "should read like"),
    ],
)
def test_bad_imports(load, tmp_path, text, message):
    for name in "ab":
        (tmp_path / f"{name}.gram").write_text("public <x> = one; <own> = two;")
    with pytest.raises(GrammarError, match=message):
        load("g.gram", text)


def test_files_as_editors_save_them(load):
    text = "#JSGF V1.0 {};\r\ngrammar g;\r\n/** doc */\r\npublic <s> = Café // comment\r\n | two;"
    assert load("g.JSGF", text.format("UTF-8 en").encode("utf-8-sig")).words == ("café", "two")
    assert load("g.gram", text.format("ISO8859-1").encode("latin-1")).words == ("café", "two")


def test_what_would_hang_determinize():
    grammar = rule("(/1/ one | /2/ six)+ two | (/1/ one | /4/ six)+ three")
    assert grammar.sentence_weight("one one one three") == pytest.approx(-3 * math.log(4))
    assert grammar.sentence_weight("one one two") == pytest.approx(-2 * math.log(2))
    grammar = rule("[one] " * 200)
    assert grammar.sentence_weight(["one"] * 200) == 0
    assert grammar.sentence_weight(["one"] * 201) is None
    assert grammar.size.word_arcs <= 400
    grammar = rule("(one | two)* one" + " (one | two)" * 40)
    assert grammar.sentence_weight(["two", "one"] + ["two"] * 40) == 0
    assert grammar.sentence_weight(["one"] + ["two"] * 41) is None


def test_long_chains_of_rules_need_no_stack():
    text = "public <r0> = <r1>;" + "".join(f"<r{i}> = <r{i + 1}>;" for i in range(1, 1500)) + "<r1500> = one;"
    assert Grammar.from_jsgf(text).words == ("one",)


def test_rules_that_double_are_refused_with_a_place():
    text = "".join(f"<r{i}> = <r{i + 1}> <r{i + 1}>;\n" for i in range(60)) + "<r60> = one;"
    with pytest.raises(GrammarError, match=r"JSGF:\d+:1: the grammar is too large.*500,000"):
        Grammar.from_jsgf(text, rule="r0")


def test_a_graph_left_nondeterministic_keeps_its_language(monkeypatch, language):
    monkeypatch.setattr("ebs_decoder.grammar.compile.optimize._DETERMINIZE_STEPS", 0)
    assert set(language(rule("[oh] " * 8), 10)) == {" ".join(["oh"] * count) for count in range(9)}


def test_a_long_weighted_and_tagged_list_can_repeat():
    lexicon = {f"w{i}": "W AH" for i in range(2000)}
    grammar = rule(f"({' | '.join(f'/{i + 1}/ w{i} {{{i}}}' for i in range(2000))})+", lexicon=lexicon)
    assert grammar.size.word_arcs == 4000
    assert grammar.sentence_weight("w999 w1999") == pytest.approx(-math.log(2))


@pytest.mark.parametrize("header", ["#JSGF V1.0 en;", "#JSGF V1.0 en_US;", "#JSGF v1.0 UTF-8 en-GB;"])
def test_a_language_in_the_header(load, header):
    assert load("g.gram", f"{header}\npublic <s> = café;").words == ("café",)


def test_a_rule_of_ones_own_named_garbage():
    assert Grammar.from_jsgf("public <s> = <GARBAGE>; <GARBAGE> = um;").words == ("um",)


def test_a_huge_file_is_refused_before_it_is_parsed(load, monkeypatch):
    assert load("g.gram", f"/* {'a long comment ' * 2_000_000} */ public <s> = one;").words == ("one",)
    monkeypatch.setattr("ebs_decoder.grammar.rules.syntax._parser", None)
    with pytest.raises(GrammarError, match="limit of 500,000 words and signs"):
        load("g.gram", f"public <s> = {'one two | ' * 3_000_000} six;")
