import pytest

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar, compile_untrusted


def test_each_kind_of_source():
    assert compile_untrusted(["lights on", "stop"]).sentence_weight("stop stop") is None
    assert compile_untrusted(["lights on", "stop"], repeat=True).sentence_weight("stop lights on") == 0
    assert compile_untrusted("yes-no").words == ("yes", "no")
    assert compile_untrusted("builtin:digits?length=2").interpret("four two")[0] == "42"
    assert compile_untrusted("public <s> = one {1};").words == ("one",)
    assert compile_untrusted("#ABNF 1.0; root $s; $s = two;").words == ("two",)


@pytest.mark.parametrize(
    "source",
    [
        "own.gram",
        "import <own.s>; public <t> = <s>;",
        "public <t> = <own.s>;",
        "#ABNF 1.0; root $t; $t = $<own.gram#s>;",
        '<grammar root="t"><rule id="t"><ruleref uri="own.gram#s"/></rule></grammar>',
        "builtin:../own",
    ],
)
def test_no_file_is_read_or_shown_to_exist(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GrammarError) as absent:
        compile_untrusted(source)
    (tmp_path / "own.gram").write_text("grammar own; public <s> = one;")
    with pytest.raises(GrammarError) as present:
        compile_untrusted(source)
    assert str(absent.value) == str(present.value)


def test_bounds_hold_for_one_call_only():
    text = "public <s> = " + "<t> " * 50 + "; <t> = " + "one " * 50 + ";"
    for bound, message in [
        ({"max_characters": 100}, "100 characters"),
        ({"max_arcs": 1000}, "1,000 arcs"),
        ({"seconds": -1}, "s to compile"),
    ]:
        with pytest.raises(GrammarError, match=message):
            compile_untrusted(text, **bound)
    assert Grammar.from_jsgf(text).size.word_arcs == 2500
