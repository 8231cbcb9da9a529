"""ARPA files, against the textbook rule for backing off."""

import gzip
import itertools
import math
import random
from dataclasses import replace

import pytest

from ebs_decoder import Decoder
from ebs_decoder.acoustic.model import Model
from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar

ARPA = """made by hand

\\data\\
ngram 1=5
ngram 2=4
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.5\tgo\t-0.25
-1\tleft\t-0.75
-2\tright\t-0.125

\\2-grams:
-0.25\t<s> go\t-0.5
-0.5\tgo left\t-0.25
-1\tgo right
-0.25\tleft </s>

\\3-grams:
-0.125\t<s> go left

\\end\\
"""
LOG10 = {"go left": -0.875, "go right": -2.875, "right": -3.625, "left go": -4, "": -1.5}


def scores(grammar):
    return {sentence: grammar.sentence_weight(sentence) / math.log(10) for sentence in LOG10}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.arpa", ARPA),
        ("g.lm", ARPA.upper()),
        ("g.txt", ARPA.replace("\t", "  ").replace("=", " = ")),
        ("g.arpa", "\ufeff" + ARPA[ARPA.index("\\") :].replace("\n", "\r\n")),
        ("g.arpa.gz", gzip.compress(ARPA.encode())),
        ("g.arpa", ARPA.replace("<s> go left", "<s> go left -3")),  # nothing backs off from the top order
        ("g.arpa", ARPA.replace("2=4", "2=6").replace("-1\tgo right", "-1 go right\n0 </s> <s>\n-1 <s> <s>")),
        ("g.arpa", ARPA.replace("3=1", "3=1\nngram 4=0")),
    ],
    ids=range(8),
)
def test_scores(load, name, content):
    grammar = load(name, content)
    assert scores(grammar) == pytest.approx(LOG10)
    assert (set(grammar.words), grammar.lm_weight) == ({"go", "left", "right"}, 1)


def test_the_weight_multiplies_every_score_and_is_stored(load, tmp_path):
    load("g.arpa", ARPA, lm_weight=2).save(tmp_path / "g.ebsg")
    grammar = Grammar.load(tmp_path / "g.ebsg")
    assert scores(grammar) == pytest.approx({sentence: 2 * log10 for sentence, log10 in LOG10.items()})
    assert grammar.lm_weight == 2
    for weight in (-1, math.nan, 1e9, "2"):
        with pytest.raises(GrammarError, match="weight must be from 0 to 100"):
            load("g.arpa", ARPA, lm_weight=weight)
    with pytest.raises(GrammarError, match="only an ARPA file"):
        Grammar.load("digits", lm_weight=2)


def written(model):
    orders = [list(grams) for _, grams in itertools.groupby(sorted(model, key=len), len)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(orders, 1))]
    for n, grams in enumerate(orders, 1):
        lines += [f"\\{n}-grams:", *(f"{model[g][0]} {' '.join(g)} {model[g][1]}" for g in grams)]
    return "\n".join([*lines, "\\end\\"])


def textbook(model, gram):
    return model[gram][0] if gram in model else model.get(gram[:-1], (0, 0))[1] + textbook(model, gram[1:])


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_random_models(load, language, both_ways, order):
    """Each order is far likelier than the one below, and only the top one has back-off costs to avoid."""
    words = ("to", "two", "tool")
    for seed in range(5):
        rng, model = random.Random(seed), {}
        for n in range(1, order + 1):
            for gram in itertools.product(("<s>", *words, "</s>"), repeat=n):
                in_place = "<s>" not in gram[1:] and "</s>" not in gram[:-1]
                if n == 1 or (in_place and gram[:-1] in model and rng.random() < 0.6):
                    model[gram] = -4 * (order - n) - rng.random(), -0.1 * rng.random() * (n < order)
        grammar = load("g.arpa", written(model))
        found = language(grammar, 3)
        for sentence in itertools.chain(*(itertools.product(words, repeat=n) for n in range(4))):
            padded = ("<s>", *sentence, "</s>")
            grams = [padded[max(end - order, 0) : end] for end in range(2, len(padded) + 1)]
            expected = math.log(10) * sum(textbook(model, gram) for gram in grams)
            assert found[" ".join(sentence)] == pytest.approx(expected, abs=1e-3)
            assert grammar.sentence_weight(sentence) == pytest.approx(expected, abs=1e-3)


def test_an_independent_reader_agrees(load, tmp_path):
    pocketsphinx = pytest.importorskip("pocketsphinx")
    grammar, logs = load("g.arpa", ARPA), pocketsphinx.LogMath()
    model = pocketsphinx.NGramModel(pocketsphinx.Config(), logs, str(tmp_path / "g.arpa"))
    for sentence in itertools.product(grammar.words, repeat=3):
        padded = ["<s>", *sentence, "</s>"]
        theirs = sum(model.prob(padded[max(i - 2, 0) : i + 1][::-1]) for i in range(1, 5))
        assert grammar.sentence_weight(sentence) == pytest.approx(logs.log_to_ln(theirs), abs=0.01)


def test_the_balance_with_the_sounds_does_not_depend_on_a_models_scale(load, clip):
    digits = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    text, model = written({(word,): (-1, 0) for word in digits}), Model.load("default")
    grammar, unweighted = load("g.arpa", text), load("g.arpa", text, lm_weight=0)
    scores = []
    for scale in (0.2, 0.1):
        scaled = replace(model, tuning=replace(model.tuning, acoustic_scale=scale, word_penalty=50))
        best = Decoder(grammar, scaled, threshold=0).decode(clip("digit-string"), 16000).hypotheses[0]
        assert best.text == "four one five nine two"
        free = Decoder(unweighted, scaled, threshold=0).decode(clip("digit-string"), 16000).hypotheses[0]
        scores.append((free.score - best.score) / scale)
    assert scores[0] == pytest.approx(scores[1], rel=0.01)
    assert scores[0] > 0


def test_models_with_parts_left_out(load):
    bare = load("g.arpa", written({("yes",): (-1, 0), ("no",): (-2, 0), ("maybe",): (-99, 0)}))
    assert bare.sentence_weight("yes no") == pytest.approx(-3 * math.log(10))
    assert set(bare.words) == {"yes", "no"}


def test_a_history_that_was_pruned_away(load):
    grammar = load("g.arpa", ARPA.replace("<s> go left", "left go left"))
    assert grammar.sentence_weight("left go left") / math.log(10) == pytest.approx(-1.5 - 1.25 - 0.125 - 0.5)


def test_punctuation_is_not_spoken(load):
    model = {(word,): (-1, -0.5) for word in ("<s>", "</s>", "yes", ",")}
    grammar = load("g.arpa", written(model | {("yes", ","): (-0.1, 0), (",", "yes"): (-0.1, 0)}))
    assert grammar.words == ("yes",)
    assert grammar.sentence_weight("yes yes") == pytest.approx(math.log(10) * (-1.5 - 0.2 - 1.5))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", r"no \\data\\ line"),
        ("\\end\\", "", r"no \\end\\ line"),
        ("2=4", "2=5", r"g\.arpa:21: the header says ngram 2=5, but 4 are listed"),
        ("2=4", "2=3", r"g\.arpa:19: the header says ngram 2=3, but there are more"),
        ("2=4", "2=4000000", "limit of 500,000 n-grams"),
        ("ngram 2=4", "ngram two", "expected a line such as ngram 1=500"),
        ("ngram 2=4\n", "", r"expected \\end\\, not \\2-grams:"),
        ("\\3-grams:\n-0.125\t<s> go left", "", r"expected \\3-grams:, not \\end\\"),
        ("-2\tright", "-2,5\tright", r"g\.arpa:13: expected a logarithm, such as -2.5, not '-2,5'"),
        ("-2\tright", "nan\tright", "expected a logarithm"),
        ("-0.75", "1e999", "expected a logarithm"),
        ("go right", "go", "2 words and at most a back-off weight"),
        ("go right", "go up", "'up' is not among the 1-grams"),
        ("go right", "go left", "'go left' is listed twice"),
    ],
)
def test_errors_name_their_cause(load, old, new, message):
    with pytest.raises(GrammarError, match=message):
        load("g.arpa", ARPA.replace(old, new))


def test_unknown_words_are_named_with_their_line(load):
    with pytest.raises(GrammarError, match=r"'rihgt' \(line 13"):
        load("g.arpa", ARPA.replace("right", "rihgt"), guess=False)


@pytest.mark.parametrize("suffix", ["arpa", "fsg", "att"])
def test_a_back_off_bigram_stays_as_small_as_its_source(load, both_ways, suffix):
    rng, words = random.Random(0), [f"w{i}" for i in range(500)]
    lexicon = {word: " ".join(rng.choices(["N", "OW", "S", "IY", "T"], k=4)) for word in words}
    pairs = [(i, j, rng.uniform(0.1, 0.3)) for i in range(500) for j in rng.sample(range(500), 3)]
    arcs = [(0, i + 1, word, 0.002) for i, word in enumerate(words)]
    arcs += [(i + 1, 0, "", rng.uniform(0.1, 0.4)) for i in range(500)]
    arcs += [(i + 1, j + 1, words[j], p) for i, j, p in pairs]
    model = {(word,): (-3, -1) for word in words} | {(words[i], words[j]): (-p, 0) for i, j, p in pairs}
    text = {
        "arpa": written(model),
        "fsg": "FSG_BEGIN\nN 501\nS 0\nF 0\n"
        + "".join(f"T {s} {t} {p} {word}\n" for s, t, word, p in arcs)
        + "FSG_END",
        "att": "".join(f"{s} {t} {word or '<eps>'} {p}\n" for s, t, word, p in arcs) + "0",
    }[suffix]
    size = load(f"g.{suffix}", text, lexicon=lexicon).size
    assert size.word_arcs <= 2501
    assert size.arcs < 4 * 2500
