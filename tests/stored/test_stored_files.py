"""Files that earlier releases wrote open whole. The files beside this one are never rewritten.

The models are tiny and useless, but their posteriors pin the front ends that real ones depend on.
"""

from pathlib import Path

import numpy as np
import pytest

from ebs_decoder import Decoder, Grammar, Lattice

HERE = Path(__file__).parent


def sweep():
    time = np.arange(8000) / 16000
    hiss = np.random.RandomState(0).normal(0, 0.02, len(time))
    return np.sin(2 * np.pi * (150 + 2500 * time) * time) * np.sin(2 * np.pi * time) ** 4 + hiss


@pytest.mark.parametrize("name", ["mapped-v1", "mapped-v2", "paper-v1"])
def test_model(name):
    found = Decoder("digit-classes", HERE / f"{name}.ebsm").posteriors(sweep(), 16000).values[::5]
    np.testing.assert_allclose(found, np.loadtxt(HERE / f"{name}.txt"), atol=0.01)


def test_grammar(clip):
    grammar = Grammar.load(HERE / "grammar-v1.ebsg")
    assert grammar.sentence_weight("two") - grammar.sentence_weight("six seven") == pytest.approx(np.log(3))
    best = Decoder(grammar).decode(clip("two"), 16000).hypotheses[0]
    assert [(word.word, word.tags) for word in best.words] == [("two", ("2",))]


@pytest.mark.parametrize("suffix", ["slf", "fst"])
def test_lattice(suffix):
    lattice = Lattice.read(HERE / f"lattice-v1.{suffix}")
    best = lattice.best_path()
    assert (best.word_spans(), lattice.frame_step) == ([("two", ("2",), 3, 9)], 0.02)
    assert [span.label for span in best.phone_spans()] == ["SIL", "T", "UW", "SIL"]
    assert (len(lattice), best.acoustic, best.graph) == pytest.approx((16, -0.492, 0.000), abs=1e-3)
