"""pynini FSTs, OpenFst files and Sphinx FSGs."""

import math

import pytest

from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar

pynini = pytest.importorskip("pynini")


def machine(arcs, final, start=0, reverse=False, arc_type="standard"):
    """From lines of ``source target input[:output] [cost]``, with a symbol table."""
    rows = [[*line.split(), "0"][:4] for line in arcs.split(",")]
    table = pynini.SymbolTable()
    table.add_symbol("<eps>")
    for name in sorted({name for row in rows for name in row[2].split(":")}, reverse=reverse):
        table.add_symbol(name)
    fst = pynini.Fst(arc_type)
    fst.add_states(10)
    fst.set_start(start)
    for source, target, label, cost in rows:
        names = label.split(":")
        weight = pynini.Weight(fst.weight_type(), float(cost))
        fst.add_arc(int(source), pynini.Arc(table.find(names[0]), table.find(names[-1]), weight, int(target)))
    for state, cost in final.items():
        fst.set_final(state, cost)
    return fst.set_input_symbols(table).set_output_symbols(table)


WEIGHTED = "2 0 one 0.5, 2 1 two, 0 1 six -1", {1: 0.25, 0: 2}, 2
WEIGHTS = {"one": -2.5, "two": -0.25, "one six": 0.25}


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("arc_type", ["standard", "log", "log64"])
def test_numbering_start_and_final_weights(load, language, tmp_path, reverse, arc_type):
    import pywrapfst

    fst = machine(*WEIGHTED, reverse, arc_type)
    assert language(Grammar.from_fst(fst)) == WEIGHTS
    assert language(load("g.fst", fst.write_to_string())) == WEIGHTS
    assert language(load("g.fst", pywrapfst.convert(fst, "const").write_to_string())) == WEIGHTS
    for name in ("g.att", "g.fst", "g.txt", "g.fst.txt"):
        for acceptor in (False, True):
            assert language(load(name, fst.print(acceptor=acceptor))) == WEIGHTS


def test_symbol_tables_beside_the_file(load, language, tmp_path):
    fst = machine(*WEIGHTED)
    table = fst.input_symbols().copy()
    fst.set_input_symbols(None).set_output_symbols(None)
    files = [
        ("g.fst", fst.write_to_string()),
        ("g.att", fst.print()),
        ("g.fst.txt", fst.print(acceptor=True)),
    ]
    for name, content in files:
        with pytest.raises(GrammarError, match="symbol table"):
            load(name, content)
    table.write_text(tmp_path / "g.syms")
    for name, content in files:
        assert language(load(name, content)) == WEIGHTS


@pytest.mark.parametrize(
    ("fst", "expected"),
    [
        (pynini.accep("one two"), {"one two": 0}),
        (pynini.union("on", pynini.accep("one  Two ", weight=2)).optimize(), {"on": 0, "one two": -2}),
        (pynini.accep("go") + pynini.accep(" up").star, {"go": 0, "go up": 0, "go up up": 0}),
        (pynini.accep("café"), {"café": 0}),
        (pynini.accep("café", token_type="utf8"), {"café": 0}),
        (pynini.accep("[one][two]"), {"one two": 0}),
        (machine("0 1 <eps>, 1 0 <eps>, 1 2 one", {2: 0}), {"one": 0}),
        (machine("0 1 <eps> 0.1, 1 2 <eps> 0.2, 2 0 <eps> -0.3, 0 3 one", {3: 0}), {"one": 0}),
        (machine("0 1 one, 1 1 one -1", {1: 0}), {"one": 0, "one one": 1, "one one one": 2}),
        (machine("0 1 <s>, 1 2 #0:<eps>, 2 3 one, 3 4 SIL, 0 4 two inf", {4: 0}), {"one": 0}),
    ],
)
def test_word_acceptors(language, fst, expected):
    assert language(Grammar.from_fst(fst), 3) == expected


def test_outputs_of_words_are_tags(paths):
    [path] = paths(Grammar.from_fst(pynini.cross("two", "2")))
    assert (path.text, path.tags) == ("two", (("two", ("2",)),))


@pytest.mark.parametrize(
    ("fst", "message"),
    [
        (machine("0 1 <eps>, 1 0 <eps> -1, 1 2 one", {2: 0}), "state [01] has a negative cost"),
        (machine("0 1 one, 1 1 <eps> -0.001", {1: 0}), "state 1 has a negative cost"),
        (machine("0 1 one -1e30", {1: 0}), "cost of -1e.30; the limit"),
        (machine("0 1 one", {2: 0}), "accepts nothing"),
        (pynini.Fst(), "accepts nothing"),
        (pynini.accep("one").plus, "without a space"),
        (machine("0 1 b, 0 1 d, 0 1 ah", {1: 0}), "may be phones or words"),
        (machine("0 1 SIL, 1 2 V", {2: 0}), "may be phones or classes"),
        (machine("0 1 N:no, 1 2 OW:<eps>, 0 2 AY:<eps>", {2: 0}), "no word"),
        (machine("0 1 OW:oh, 1 2 <eps>:no", {2: 0}), "'no' with no sound"),
        ("one two", "expected a pynini.Fst"),
    ],
)
def test_refused(fst, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_fst(fst)


def test_level_settles_what_labels_are(paths):
    fst = machine("0 1 v", {1: 0})
    found = {
        level: paths(Grammar.from_fst(fst, level=level))[0].sounds for level in ("words", "phones", "classes")
    }
    assert found == {"words": "V IY|", "phones": "V|", "classes": "[V]|"}
    with pytest.raises(GrammarError, match="not phones: 'one'"):
        Grammar.from_fst(pynini.accep("one"), level="phones")


@pytest.mark.parametrize("text", ["SIL Fr V SIL ST SIL", "SIL-Fr-V-SIL-ST-SIL"])
def test_class_acceptor_pauses_only_at_its_edges(paths, text):
    grammar = Grammar.from_fst(pynini.accep(text))
    expected = {f"{a}[Fr]| [V]| [SIL]| [ST]|{b}" for a in ("", "_ ") for b in ("", " _")}
    assert sorted(path.sounds for path in paths(grammar, pauses=True)) == sorted(expected)
    assert grammar.sentence_weight("Fr V SIL ST") == 0


@pytest.mark.parametrize(
    "fst",
    [
        machine("0 1 N:no 1, 1 0 OW:<eps>, 0 2 G:go, 2 0 OW1_E:<eps>, 0 0 SIL:<eps>", {0: 0}),
        machine("0 1 N:<eps>, 1 0 OW:no 1, 0 2 G:<eps>, 2 0 OW:go", {0: 0}),
        machine("0 1 <eps>:no 1, 1 3 N:<eps>, 0 2 <eps>:go, 2 3 G:<eps>, 3 0 OW:<eps>", {0: 0}),
        machine("0 1 N:<eps>, 1 2 OW:<eps>, 2 0 <eps>:no 1, 0 3 G:<eps>, 3 4 OW:<eps>, 4 0 <eps>:go", {0: 0}),
        (pynini.string_map([("N OW", "no", "1"), ("G OW", "go")]) + " ").star,
    ],
)
def test_transducers_mean_what_a_lexicon_does(paths, fst):
    lexicon = {"no": f"{math.exp(-1)} N OW", "go": "G OW"}
    expected = Grammar.from_jsgf("public <s> = (no | go)*;", lexicon=lexicon)
    grammar = Grammar.from_fst(fst)
    assert sorted(paths(grammar, 2, pauses=True)) == sorted(paths(expected, 2, pauses=True))
    assert grammar.sentence_weight("no go no") == -2


def test_class_transducer_keeps_words_that_sound_alike(paths):
    grammar = Grammar.from_fst(pynini.string_map([("SIL SC V SC SIL", "one"), ("SC V SC", "nine")]))
    assert {path[:2] for path in paths(grammar)} == {("one", "[SC] [V] [SC]|"), ("nine", "[SC] [V] [SC]|")}


def test_a_loop_inside_a_word(paths):
    grammar = Grammar.from_fst(machine("0 1 N:no, 1 1 OW:<eps>, 1 1 N:<eps>, 0 1 N:know", {1: 0}))
    assert [set(group) for group in grammar.indistinguishable({})] == [{"no", "know"}]


def test_fourth_column_of_text(load, language):
    assert language(load("g.att", "0 1 one 2\n0 1 two 1\n1")) == {"one": -2, "two": -1}
    with pytest.raises(GrammarError, match="outputs or costs"):
        load("g.att", "0 1 one 1\n0 1 two 2\n1")
    with pytest.raises(GrammarError, match=r"g\.att:1: expected a cost"):
        load("g.att", "0 1 one 0,5\n1")


FSG = """# a comment
FSG_BEGIN <g.s>
NUM_STATES 4
START_STATE 2
FINAL_STATE 0
TRANSITION 2 1 0.5 ONE
transition 2 1 0.25 zero(2)
T 2 1 0 six
T 1 1 1.0 <sil>
T 1 1 1.0 [NOISE]
T 1 0 1.0
FSG_END
"""


@pytest.mark.parametrize(
    "text", [FSG, FSG + "T 2 0 1 two\nF 2\nnotes", "T 2 0 1 two\nS is the start\n" + FSG]
)
def test_fsg(load, language, text):
    assert language(load("g.fsg", text)) == pytest.approx({"one": math.log(0.5), "zero": math.log(0.25)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("FSG_END", "", "no FSG_END"),
        ("T 1 0", "T 1 4", r"g\.fsg:11: there is no state 4"),
        ("0.5", "-0.5", r"g\.fsg:6: expected a probability"),
        ("0.5 ONE", "ONE", "expected a probability"),
        ("ONE", "ONE TWO", "at most one word"),
        ("1.0 <sil>", "2.0", "state 1 has a negative cost"),
    ],
)
def test_bad_fsg(load, old, new, message):
    with pytest.raises(GrammarError, match=message):
        load("g.fsg", FSG.replace(old, new))


def test_a_loop_with_a_state_for_each_word_stays_small(load):
    lines = [f"0 {i} w{i}\n{i} 0 <eps>\n{i}" for i in range(1, 1001)]
    grammar = load("g.att", "\n".join(lines), lexicon={f"w{i}": "W AH" for i in range(1, 1001)})
    assert grammar.size.word_arcs == 2000


@pytest.mark.parametrize(
    "repeat", [lambda fst: fst.plus, lambda fst: fst.plus.optimize(), lambda fst: fst + fst]
)
def test_labels_held_back_by_string_map(paths, repeat):
    lexicon = {"no": ["N OW", "N OW W"], "nine": ["N AY N"], "to": ["T UW"], "two": ["T UW"]}
    table = pynini.SymbolTable()
    for name in ("<eps>", "N", "OW", "W", "AY", "T", "UW", *lexicon):
        table.add_symbol(name)
    entries = [(phones, word) for word in lexicon for phones in lexicon[word]]
    fst = repeat(pynini.string_map(entries, input_token_type=table, output_token_type=table))
    grammar = Grammar.from_fst(fst.set_input_symbols(table).set_output_symbols(table))
    expected = Grammar.from_jsgf("public <s> = <w> <w>; <w> = no | nine | to | two;", lexicon=lexicon)
    pairs = [path for path in paths(grammar, 2, pauses=True) if " " in path.text]
    assert sorted(pairs) == sorted(paths(expected, 2, pauses=True))


def test_sphinx_fillers_and_variants_in_text(load, language):
    assert language(load("g.att", "0 0 [NOISE] 18.4\n0 1 the(2) 0\n1 0")) == {"the": 0}
