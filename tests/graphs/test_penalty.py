import numpy as np
import pytest

from ebs_decoder import Grammar
from ebs_decoder.graphs.penalty import with_repeat_penalty


def charged(rule):
    grammar = Grammar.from_jsgf(f"public <s> = {rule};")
    graph = grammar.graph
    costs = graph.weight - with_repeat_penalty(graph, grammar.word_graph, 3.0).weight
    assert not costs[graph.word < 0].any()
    return {
        graph.words[word]: pytest.approx(cost, abs=1e-3)
        for word, cost in zip(graph.word, costs, strict=True)
        if cost
    }


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("(one | two)+", "one two"),
        ("call (one | two) [one | two] [one | two] now", "one two"),
        ("one [please] [now] one | two", "one"),
        ("a coffee with (a lot of | lots of) milk", ""),
        ("yes | no", ""),
    ],
)
def test_only_words_that_may_follow_themselves_pay(rule, words):
    assert charged(rule) == dict.fromkeys(words.split(), 3.0)


def test_a_grammars_own_weights_count_towards_it():
    costs = charged("(/1/ one | /0.5/ two | /0.001/ three)+")
    grammar = Grammar.from_jsgf("public <s> = (/1/ one | /0.5/ two | /0.001/ three)+;")
    again = {
        word: grammar.sentence_weight(word) - grammar.sentence_weight([word, word]) for word in grammar.words
    }
    assert costs == {word: 3.0 - again[word] for word in ("one", "two")}
    assert again["three"] > 3 > again["two"] > np.log(1.9)
