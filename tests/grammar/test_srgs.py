import json
import math
import random
import re

import pytest

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar, GrammarWarning

XML_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE grammar PUBLIC "-//W3C//DTD GRAMMAR 1.0//EN" "grammar.dtd">
<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en-US" root="s">
"""


def xml(body, others=""):
    return f'{XML_HEADER}<rule id="s" scope="public">{body}</rule>{others}</grammar>'


def abnf(body):
    return f"#ABNF 1.0 UTF-8;\nlanguage en-US; mode voice;\nroot $s;\npublic $s = {body};"


def one_of(*items):
    return f"<one-of>{''.join(f'<item>{item}</item>' for item in items)}</one-of>"


@pytest.mark.parametrize(
    ("as_abnf", "as_xml", "sentences"),
    [
        ("one (two | six)", "one" + one_of("two", "six"), "one two, one six"),
        ('" New\nYork" Go!en-GB', '" New\nYork"<token xml:lang="en-GB">Go</token>', "new york go"),
        ("go [up]", 'go<item repeat="0-1">up</item>', "go, go up"),
        ("go up<2>", 'go <item repeat="2">up</item>', "go up up"),
        ("go up <0>", 'go <item repeat="0">up</item>', "go"),
        ("go<2-3>", '<item repeat="2-3">go</item>', "go go, go go go"),
        ("go<3->", '<item repeat=" 3 - ">go</item>', "go go go, go go go go"),
        ("(go up)<0->", '<item repeat="0-">go up</item>', ", go up, go up go up"),
        (
            "go<1-2><2>",
            '<item repeat="2"><item repeat="1-2">go</item></item>',
            "go go, go go go, go go go go",
        ),
        ("go $NULL ()", 'go <ruleref special="NULL"/><item/>', "go"),
        ("go | up $VOID", one_of("go", 'up <ruleref special="VOID"/>'), "go"),
        ("$GARBAGE go", '<ruleref special="GARBAGE"/>go', "go, <unk> go"),
        ("go /* up; */ // up\n", "<example>up</example>g<!-- up -->&#111;<x:note>up</x:note>", "go"),
        ("go go | up $s", one_of("go go", 'up <ruleref uri="#s"/>'), "go go, up go go, up up go go"),
        ("root | public mode", one_of("root", "public mode"), "root, public mode"),
    ],
)
def test_both_forms_have_the_same_language(language, as_abnf, as_xml, sentences):
    for text in (abnf(as_abnf), xml(as_xml)):
        assert language(Grammar.from_srgs(text), 4) == dict.fromkeys(sentences.split(", "), 0)


@pytest.mark.parametrize(
    ("as_abnf", "as_xml", "probabilities"),
    [
        (
            "/4/ go | up | /.5/ on",
            '<one-of><item weight="4">go</item><item>up</item><item weight=".5">on</item></one-of>',
            {"go": 1, "up": 1 / 4, "on": 1 / 8},
        ),
        (
            "go<1-3 /0.8/>",
            '<item repeat="1-3" repeat-prob="0.8">go</item>',
            {"go": 0.2, "go go": 0.16, "go go go": 0.64},
        ),
        (
            "up go<0- /0.25/>",
            'up <item repeat="0-" repeat-prob="0.25">go</item>',
            {"up": 3 / 4, "up go": 3 / 16, "up go go": 3 / 64},
        ),
    ],
)
def test_weights_and_repeat_probabilities(language, as_abnf, as_xml, probabilities):
    expected = {sentence: math.log(probability) for sentence, probability in probabilities.items()}
    for text in (abnf(as_abnf), xml(as_xml)):
        assert language(Grammar.from_srgs(text), 3) == pytest.approx(expected, abs=1e-5)


def test_tags_without_a_declared_format(paths):
    grammar = Grammar.from_srgs(xml(one_of("go<tag>GO</tag>", "up<tag><![CDATA[out.a = '<']]></tag>")))
    assert [grammar.interpret(said)[0] for said in ("go", "up")] == ["GO", {"a": "<"}]
    assert {path.text: path.tags for path in paths(grammar)} == {"go": (("go", ("GO",)),), "up": ()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (abnf("go<3-2>"), "4:15: a repeat should read like"),
        (abnf("go<0-1 /2/>"), "from 0 to 1"),
        (abnf("go<999999999>"), "too large"),
        (abnf("go*"), r"4:15: unexpected '\*'"),
        (abnf("$t"), r"4:13: \$t is not defined; the rules are \$s"),
        (abnf("go; $GARBAGE = up"), "special rule"),
        (abnf("go; $s = up"), "already defined"),
        (abnf("go {open"), "tag is not closed"),
        (abnf("go").replace("root $s", "root $t"), r"3:6: \$t is not defined"),
        (abnf("1 | 2").replace("voice", "dtmf"), "DTMF grammar"),
        (abnf("1 | * | #").replace("voice", "dtmf"), "DTMF grammar"),
        (abnf("$<builtin:dtmf/digits>"), "DTMF grammar"),
        ("#ABNF 1.0; $a = go; $b = up;", "no root is declared, and no rule is public"),
        (xml("1").replace("root=", 'mode="dtmf" root='), "3:1: this is a DTMF grammar"),
        ('<grammar root="#"/>', "no root is declared"),
        (xml("<item>go"), "4:.*not well-formed XML: mismatched tag"),
        (xml("<oneof/>"), "4:29: SRGS has no <oneof> inside <rule>"),
        (xml("<one-of>go</one-of>"), "put each alternative in an <item>"),
        (xml("<ruleref/>"), "needs either a uri"),
        (xml(" "), "the rule s is empty"),
        (xml("go", "<rule>up</rule>"), "has no id"),
        (xml('<one-of><item weight="0,5">go</item></one-of>'), "a weight must be a number"),
        (xml("go\n<tag>out = f()</tag>"), "5:1: the tag"),
        (xml("go<tag>SWI_meaning = 'go'</tag>"), "'SWI_meaning' is not declared"),
        (xml("<item>" * 200), "nest past the limit"),
        (xml("&word;"), "the entity word is not defined"),
        ('<vxml version="2.1"></vxml>', "one <grammar> element, not <vxml>"),
    ],
    ids=lambda text: text[-25:],
)
def test_errors_name_their_cause(text, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_srgs(text)


def test_what_is_not_honoured_is_said():
    with pytest.warns(GrammarWarning, match="the language is de-DE"):
        Grammar.from_srgs(abnf("go").replace("en-US", "de-DE"))
    with pytest.warns(GrammarWarning, match="this lexicon is not read"):
        Grammar.from_srgs(xml("go", '<lexicon uri="names.pls"/>'))


def test_references_to_files_of_any_form(load, tmp_path):
    (tmp_path / "my lib").mkdir()
    (tmp_path / "my lib/city.grxml").write_text(
        xml('<ruleref uri="ways.gram#way"/>', '<rule id="own">a</rule>')
    )
    (tmp_path / "my lib/ways.gram").write_text("#JSGF V1.0; public <way> = up {UP};")
    whole = (tmp_path / "my lib/city.grxml").as_uri()
    for uri in ("<my%20lib/city.grxml>", "<my lib/city.grxml#s>~<application/srgs+xml>", f"<{whole}>"):
        assert load("g.gram", abnf(f"go ${uri} {{out = rules.latest()}}")).interpret("go up")[0] == "UP"
    based = abnf("$<city.grxml>").replace("root", "base <my lib/>; root")
    assert load("g.abnf", based).words == ("up",)
    for uri, message in {
        "my lib/city.grxml#own": "is not public",
        "my lib/city.grxml#gone": "is not defined in",
        "my lib/ways.gram": "declares no root",
        "my lib": "there is no file",
    }.items():
        with pytest.raises(GrammarError, match=message):
            load("g.abnf", abnf(f"$<{uri}>"))


@pytest.mark.parametrize("uri", ["http://host.invalid/g", "//host.invalid/g", "file://host.invalid/g"])
def test_addresses_are_refused(uri):
    with pytest.raises(GrammarError, match="never fetched"):
        Grammar.from_srgs(abnf(f"$<{uri}>"))


@pytest.mark.parametrize(
    "text", [abnf("$<b.gram#x>"), xml('<ruleref uri="b.gram#x"/>'), "public <s> = <b.x>;", "import <b.*>;"]
)
def test_inline_text_can_be_kept_from_files(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "b.gram").write_text("public <x> = one;")
    with pytest.raises(GrammarError, match="may not refer to files"):
        Grammar.from_srgs(text, folder=None)


def test_built_ins_need_no_files_and_lead_to_none():
    assert Grammar.from_srgs(abnf("$<builtin:phone>"), folder=None).interpret("nine one one")[0] == "911"
    with pytest.raises(GrammarError, match="the built-in grammars are"):
        Grammar.from_srgs(abnf("$<builtin:../commands>"), folder=None)


def with_entities(declarations, body):
    return f'<!DOCTYPE grammar [{declarations}]><grammar><rule id="s">{body}</rule></grammar>'


def test_entities(tmp_path):
    assert Grammar.from_srgs(with_entities('<!ENTITY a "go">', "&a;")).words == ("go",)
    (tmp_path / "word").write_text("go")
    doubling = "".join(f'<!ENTITY e{i + 1} "&e{i};&#38;e{i};">' for i in range(40))
    for declarations, body, message in (
        (f'<!ENTITY a SYSTEM "{(tmp_path / "word").as_uri()}">', "&a;", "is external"),
        (f'<!ENTITY % a SYSTEM "{(tmp_path / "word").as_uri()}">%a;', "go", "is external"),
        ('<!ENTITY e0 "go ">' + doubling, "&e40;", "without bound"),
        (f'<!ENTITY a "{"go " * 10_000}">', "&a;" * 10_000, "without bound"),
    ):
        with pytest.raises(GrammarError, match=message):
            Grammar.from_srgs(with_entities(declarations, body))


@pytest.mark.parametrize(
    ("declared", "saved"),
    [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("ISO-8859-1", "latin-1"), ("UTF-16", "utf-8")],
)
def test_files_as_editors_save_them(load, declared, saved):
    for name, text in (("g.GRXML", xml("Café")), ("g.xml", "\n " + xml("Café")), ("g.gram", abnf("Café"))):
        assert load(name, text.replace("UTF-8", declared).replace("\n", "\r\n").encode(saved)).words == (
            "café",
        )


def test_a_chosen_rule_and_a_missing_header():
    assert Grammar.from_srgs("root $a; $a = go; $b = up;", rule="$b").words == ("up",)
    assert Grammar.from_srgs("$a = go;").words == ("go",)


SEEDS = [
    abnf(
        '[go] (/2/ $d | "a b"!en)<1-3 /.5/> {!{out = {a: [rules.d, 1.5]}}!} $GARBAGE; $d = one {out += "1"}'
    ),
    xml(
        '<item repeat="0-2" repeat-prob=".5"><ruleref uri="#d"/><tag>out.a = rules.d * 2</tag></item>',
        '<tag>var a = 1</tag><rule id="d">'
        + one_of("one<tag>out = a + meta.current().text</tag>")
        + "</rule>",
    ),
    "public <s> = (<d> {out.push(rules.latest())})+ {out[0] += 'x'}; <d> = one {var a = [1]; out = a[0]};",
]
PIECES = [
    *"<>{}[]()$/\\\"'&;#%=.-+*!|\0\n\ud800²",
    "9" * 5000,
    "1e999",
    "out",
    "rules",
    "<item>",
    "$<",
    "&a;",
]


@pytest.mark.filterwarnings("ignore::ebs_decoder.grammar.GrammarWarning")
@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damaged_text_loads_or_is_refused(seed, tmp_path, rounds=200):
    rng, loaded = random.Random(seed), 0
    for _ in range(rounds):
        parts = re.findall(r"\w+|\W", SEEDS[seed])
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(parts))
            parts[at : at + rng.randint(0, 2)] = rng.choice([[], [rng.choice(PIECES)], [rng.choice(parts)]])
        try:
            grammar = Grammar.from_srgs("".join(parts), folder=tmp_path, guess=False)
            json.dumps(grammar.interpret("one one"), allow_nan=False)
            loaded += 1
        except GrammarError as error:
            assert len(str(error)) < 12_000
    assert 0 < loaded < rounds
