"""pynini makes a graph smaller, and changes no result."""

import sys

import pytest

from ebs_decoder import Decoder, Grammar
from ebs_decoder.grammar import GrammarWarning

pytest.importorskip("pynini")

DIGITS = "zero one two three four five six seven eight nine"
SOURCES = {
    "g.txt": "\n".join([*DIGITS.split(), "to", "four one five nine two", "four one five nine ten"]),
    "g.gram": "public <s> = [please] (<d> [and])+; <d> = "
    + " | ".join(f"/{i + 1}/ {word} {{{i}}}" for i, word in enumerate(DIGITS.split()))
    + ";",
    "g.att": "".join(f"0 1 {word} 0.{i}\n" for i, word in enumerate(DIGITS.split())) + "1 0 <eps> 0.5\n1",
    "g.arpa": "\\data\\\nngram 1=10\nngram 2=2\n\\1-grams:\n"
    + "".join(f"-1.{i} {word} -0.{i}\n" for i, word in enumerate(DIGITS.split()))
    + "\\2-grams:\n-0.2 four one\n-0.3 nine two\n\\end\\",
}


@pytest.mark.parametrize("name", SOURCES)
def test_the_same_results_both_ways(load, clip, monkeypatch, name):
    optimised = load(name, SOURCES[name])
    monkeypatch.setitem(sys.modules, "pynini", None)
    plain = load(name, SOURCES[name])
    assert plain.words == optimised.words
    assert plain.size.states > optimised.size.states

    small, large = (
        Decoder(grammar, threshold=0).decode(clip("digit-string"), 16000, n_best=2)
        for grammar in (optimised, plain)
    )
    assert small.text == large.text == "four one five nine two"
    for ours, theirs in zip(small.hypotheses, large.hypotheses, strict=True):
        assert ours.score == pytest.approx(theirs.score, abs=0.01)
        assert ours.confidence == pytest.approx(theirs.confidence, abs=0.01)
        assert [(w.word, w.start, w.end, w.tags) for w in ours.words] == [
            (w.word, w.start, w.end, w.tags) for w in theirs.words
        ]


def test_copies_of_first_phones_do_not_crowd_out_the_word(clip, monkeypatch):
    monkeypatch.setitem(sys.modules, "pynini", None)
    crowd = {f"w{i}": "Z IH ZH OY CH" for i in range(1200)}
    grammar = Grammar.from_words([*crowd, "zero"], lexicon=crowd)
    assert Decoder(grammar, threshold=0, max_active=100).decode(clip("zero"), 16000).text == "zero"


def test_a_very_wide_choice_asks_for_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynini", None)
    lexicon = {f"w{i}": "W AH" for i in range(5001)}
    with pytest.warns(GrammarWarning, match="5,001 pronunciations.*install pynini"):
        Grammar.from_words(lexicon, lexicon=lexicon)


def test_a_transcript_never_needs_it(monkeypatch):
    monkeypatch.setattr("pynini.Fst", None)
    assert Grammar.from_transcript("Go — left!").words == ("go", "left")
