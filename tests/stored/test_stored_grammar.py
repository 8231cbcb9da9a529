"""Version 2 of the compiled grammar. It was made without pynini, so it has arcs that take no time, from:

$order = [zigbee] $digit {out = rules.digit * 10;} [$GARBAGE];
$digit = /3/ two {out = 2;} | /1/ six {out = 6;};
"""

import math
from pathlib import Path

import pytest

from ebs_decoder import Decoder, Grammar

HERE = Path(__file__).parent


def test_version_2(clip):
    grammar = Grammar.load(HERE / "grammar-v2.ebsg")
    assert (grammar.graph.symbol < 0).any()
    assert grammar.sentence_weight("zigbee six <unk>") == pytest.approx(-math.log(3))
    assert grammar.interpret("zigbee six <unk>") == (60, {"digit": 6})
    assert [(guess.word, guess.phones) for guess in grammar.guesses] == [("zigbee", "Z IH1 G B IY2")]
    assert Decoder(grammar).decode(clip("two"), 16000).text == "two"


def test_version_1_can_be_saved_again(tmp_path):
    old = Grammar.load(HERE / "grammar-v1.ebsg")
    old.save(tmp_path / "new.ebsg")
    for grammar in (old, Grammar.load(tmp_path / "new.ebsg")):
        assert grammar.to_dot("phones") == old.to_dot("phones")
        assert (grammar.interpret("six seven"), grammar.guesses) == (("six seven", {}), ())
