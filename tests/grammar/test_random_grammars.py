"""Seeded random grammars, against enumerators that share no code with the compiler."""

import itertools
import math
import random
import sys

import pytest

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar

WORDS = ("to", "two", "tool")  # homophones, and a word that they begin
LONGEST = 4
EMPTY = {(): 0.0}


def union(*languages):
    best = {}
    for language in languages:
        for sentence, weight in language.items():
            best[sentence] = max(weight, best.get(sentence, -math.inf))
    return best


def concatenation(first, second):
    return union(
        *({a + b: x + y for b, y in second.items() if len(a + b) <= LONGEST} for a, x in first.items())
    )


def fixed_point(step, value):
    while (following := step(value)) != value:
        value = following
    return value


def star(language):
    return fixed_point(lambda so_far: union(so_far, concatenation(so_far, language)), EMPTY)


def expansion(rng, depth, rules):
    """JSGF text, and a function from the rules' languages to the text's language."""
    kind = rng.choice(["word", "word", "rule", "special"] + ["and", "or", "weighted", "unary"] * depth)
    if kind == "rule" and rules:
        name = rng.choice(rules)
        return f"<{name}>", lambda known: known[name]
    if kind == "special":
        return rng.choice([("<NULL>", lambda _: EMPTY)] * 3 + [("<VOID>", lambda _: {})])
    if kind in ("word", "rule"):
        word = rng.choice(WORDS)
        return word, lambda _: {(word,): 0.0}
    (a, left), (b, right) = expansion(rng, depth - 1, rules), expansion(rng, depth - 1, rules)
    if kind == "and":
        return f"({a} {b})", lambda known: concatenation(left(known), right(known))
    if kind == "or":
        return f"({a} | {b})", lambda known: union(left(known), right(known))
    if kind == "weighted":
        x, y = rng.randint(1, 5), rng.randint(0, 5)
        shares = [{(): math.log(share / max(x, y))} if share else {} for share in (x, y)]
        return f"(/{x}/ {a} | /{y}/ {b})", lambda known: union(
            concatenation(shares[0], left(known)), concatenation(shares[1], right(known))
        )
    return rng.choice(
        [
            (f"[{a}]", lambda known: union(EMPTY, left(known))),
            (f"({a})*", lambda known: star(left(known))),
            (f"({a})+", lambda known: concatenation(left(known), star(left(known)))),
            (f"({a}) {{tag}}", left),
        ]
    )


def assert_same(grammar, language, expected):
    expected = {" ".join(sentence): weight for sentence, weight in expected.items()}
    assert language(grammar, LONGEST) == pytest.approx(expected, abs=1e-4)
    for sentence in star({(word,): 0.0 for word in WORDS}):
        if len(sentence) < LONGEST:
            assert grammar.sentence_weight(sentence) == pytest.approx(
                expected.get(" ".join(sentence)), abs=1e-4
            )


@pytest.mark.parametrize("left_out", [None, "determinize", "rmepsilon", "pynini"])
def test_jsgf_with_any_recursion_is_right_or_refused(language, monkeypatch, left_out):
    if left_out == "pynini":
        monkeypatch.setitem(sys.modules, "pynini", None)
    elif left_out == "rmepsilon":
        monkeypatch.setattr("ebs_decoder.grammar.compile.optimize._SPARE_ARCS", -math.inf)
    elif left_out == "determinize":
        monkeypatch.setattr("ebs_decoder.grammar.compile.optimize._DETERMINIZE_STEPS", -math.inf)
    compiled = recursive = 0
    for seed in range(400):
        rng = random.Random(seed)
        names = ["a", "b", "c"][: rng.randint(1, 3)]
        rules = {name: expansion(rng, 3, names) for name in names}
        text = "public " + "".join(f"<{name}> = {body};" for name, (body, _) in rules.items())
        expected = fixed_point(
            lambda known, rules=rules: {
                n: union(known[n], meaning(known)) for n, (_, meaning) in rules.items()
            },
            {name: {} for name in names},
        )["a"]
        try:
            grammar = Grammar.from_jsgf(text)
        except GrammarError as error:
            assert "not a regular language" in str(error) or not any(expected), text
            continue
        assert_same(grammar, language, expected)
        compiled += 1
        recursive += "<a>" in rules["a"][0]
    assert compiled > 200 and recursive > 25


@pytest.mark.parametrize("form", ["right", "left", "fsg", "att"])
def test_automata_in_every_notation(load, language, form, both_ways):
    compiled = 0
    for seed in range(40):
        rng = random.Random(seed)
        arcs = [
            (s % 4, rng.randrange(4), rng.choice([*WORDS, ""]), rng.choice([1, 0.5, 0.2])) for s in range(8)
        ]
        into = fixed_point(
            lambda known, arcs=arcs: [
                union(
                    known[state],
                    *(
                        concatenation(known[s], {tuple(word.split()): math.log(p)})
                        for s, t, word, p in arcs
                        if t == state
                    ),
                )
                for state in range(4)
            ],
            [EMPTY, {}, {}, {}],
        )
        if any(into[3]):
            assert_same(load(*written_as(form, arcs)), language, into[3])
            compiled += 1
    assert compiled > 20


def written_as(form, arcs):
    """A file name and its text, for an automaton from state 0 to state 3."""
    if form == "fsg":
        lines = [f"T {s} {t} {p} {word}" for s, t, word, p in arcs]
        return "g.fsg", "\n".join(["FSG_BEGIN", "N 4", "S 0", "F 3", *lines, "FSG_END"])
    if form == "att":
        return "g.att", "".join(
            f"{s} {t} {word or '<eps>'} {-math.log(p):f}\n" for s, t, word, p in arcs
        ) + "3"
    options = {state: ["/1/ <VOID>"] for state in range(4)}
    options[3 if form == "right" else 0].append("/1/ <NULL>")
    for s, t, word, p in arcs:
        options[s if form == "right" else t].append(
            f"/{p}/ {word} <{t}>" if form == "right" else f"/{p}/ <{s}> {word}"
        )
    rules = "".join(f"<{state}> = {' | '.join(choices)};" for state, choices in options.items())
    return "g.gram", f"public <s> = <{0 if form == 'right' else 3}>; {rules}"


@pytest.mark.parametrize("position", ["first", "last", "anywhere"])
def test_transducers_keep_every_pair_of_sounds_and_words(load, paths, position, both_ways):
    for seed in range(30):
        rng = random.Random(seed)
        entries = [
            (word, rng.choices(["N", "OW"], k=rng.randint(1, 3)), rng.randrange(3)) for word in WORDS * 2
        ]
        lines, expected = [], {}
        for number, (word, phones, cost) in enumerate(entries, 1):
            states = [0, *range(10 * number, 10 * number + len(phones) - 1), 1]
            labelled = {"first": 0, "last": len(phones) - 1, "anywhere": rng.randrange(len(phones))}[position]
            for i, phone in enumerate(phones):
                lines.append(
                    f"{states[i]} {states[i + 1]} {phone} {f'{word} {cost}' if i == labelled else '<eps> 0'}"
                )
        for count in (1, 2):
            for said in itertools.product(entries, repeat=count):
                pair = (
                    " ".join(word for word, _, _ in said),
                    " ".join(" ".join(phones) for _, phones, _ in said),
                )
                expected = union(expected, {pair: -sum(cost for _, _, cost in said)})
        grammar = load("g.att", "\n".join([*lines, "1 0 <eps> <eps> 0", "1"]))
        found = union(*({(p.text, p.sounds.replace("|", "")): p.weight} for p in paths(grammar, 2)))
        assert found == expected
