"""Guessed pronunciations, and ``ebs pronounce``."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ebs_decoder.cli.app import run
from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar, GuessWarning, Lexicon
from ebs_decoder.grammar.lexicon import cmu, vocabulary
from ebs_decoder.grammar.lexicon.letter_to_sound import LETTERS, LetterToSound, bundled_model, bundled_path
from ebs_decoder.training.letter_to_sound.examples import aligned_examples, split_words

pytestmark = pytest.mark.filterwarnings("ignore::ebs_decoder.grammar.GuessWarning")


def guesses(*words, **options):
    (guess,) = Grammar.from_words(words, **options).guesses
    return [" ".join(cmu.without_stress(phones)) for phones, _ in guess.ways]


def test_most_held_out_words_are_guessed_right():
    words = split_words()[1][::25]
    said = bundled_model().pronounce(words)
    right = [cmu.without_stress(said[w][0][0]) in map(cmu.without_stress, cmu.entries(w)) for w in words]
    assert np.mean(right) > 0.7
    assert bundled_path().stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("word", "first"),
    [
        ("zigbee", "Z IH G B IY"),
        ("Okonkwo", "OW K AA NG K W OW"),
        ("hvac", "EY CH V IY EY S IY"),
        ("hdmi", "EY CH D IY EH M AY"),
        ("gpx", "JH IY P IY EH K S"),
        ("IOT", "AY OW T IY"),
        ("gpx's", "JH IY P IY EH K S IH Z"),
    ],
)
def test_first_guesses(word, first):
    assert guesses(word)[0] == first


def test_an_acronym_may_also_be_said_as_a_word():
    assert "EY CH V AE K" in guesses("hvac")
    assert "Z AO R P" in guesses("ZORP")


def test_capitals_mean_nothing_where_all_words_have_them():
    assert guesses("CALL ZORP") == guesses("call zorp") != guesses("call ZORP")


def test_a_possessive_follows_the_lexicon():
    assert guesses("ng's", lexicon={"ng": "IH NG K"}) == ["IH NG K S"]


def test_accents_are_guessed_and_kept():
    assert guesses("Bjørnstrøm") == guesses("bjornstrom")
    assert Grammar.from_words(["Bjørnstrøm"]).words == ("bjørnstrøm",)


def test_each_guess_is_named_once_with_its_near_matches(paths):
    with pytest.warns(GuessWarning) as caught:
        grammar = Grammar.from_words(["kitchn", "Kitchn light", "zigbee-kitchn"])
    (warning,) = caught
    first, second = str(warning.message).splitlines()
    assert re.fullmatch(r"word list: guessed 'kitchn' as K IH1 CH .*\(did you mean kitchen.*", first)
    assert ("'zigbee'" in second, warning.filename) == (True, __file__)
    weights = {
        path.sounds.rstrip("|"): np.exp(path.weight) for path in paths(grammar) if path.text == "kitchn"
    }
    assert weights == pytest.approx(
        {" ".join(cmu.without_stress(phones)): weight for phones, weight in grammar.guesses[0].ways}
    )


@pytest.mark.parametrize("options", [{"guess": False}, {"lexicon": Lexicon(guess=False)}])
def test_without_guessing_the_hint_is_the_words_own_phones(options):
    with pytest.raises(GrammarError, match=r"unknown word 'zigbee'.*like: zigbee Z IH1 G B IY\d$"):
        Grammar.from_words(["yes", "zigbee"], **options)


def test_too_many_unknown_words_are_refused(monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_GUESSES", 2)
    with pytest.raises(GrammarError, match="more than 2 words are unknown"):
        Grammar.from_words(["zorp", "zarp", "zirp"])


def test_stress_marks_come_back():
    lexicon = Lexicon({"zorp": ["Z AO1 R P AH0", "Z ER0 P IY1"], "plain": "P L EY N"})
    for word, marked in [
        ("four", "F OW1 R"),
        ("zero", "Z IY1 R OW0"),
        ("zorp", "Z ER0 P IY1"),
        ("plain", "P L EY N"),
        ("blick", "B L IH1 K"),
        ("<unk>", "[GARBAGE]"),
    ]:
        assert lexicon.stressed(word, cmu.without_stress(marked)) == tuple(marked.split())


def test_printed_lines_are_a_lexicon_that_changes_nothing(capsys, monkeypatch, tmp_path, paths):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Okonkwo\nkitchn\n"))
    with pytest.raises(SystemExit, match="0"):
        run(["pronounce", "four,zero", "-"])
    printed = capsys.readouterr().out
    assert "zero\t1\tZ IH1 R OW0\n" in printed
    assert "# guessed; near kitchen" in printed
    (tmp_path / "my.dict").write_text(printed)
    words = "four,zero,okonkwo,kitchn"
    edited = Grammar.from_words(words, lexicon=tmp_path / "my.dict", guess=False)
    before, after = (
        {path[:2]: path.weight for path in paths(g)} for g in (Grammar.from_words(words), edited)
    )
    assert after == pytest.approx(before, abs=0.01)


def test_guessing_needs_no_heavy_library():
    check = (
        "import sys; from ebs_decoder.grammar.lexicon import Lexicon, listing;"
        "assert listing.lexicon_lines('zigbee', Lexicon());"
        "assert not {'torch', 'pynini', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True, cwd=Path(__file__).parents[2])


def test_training_is_seeded_and_numpy_agrees_with_pytorch(tmp_path):
    torch = pytest.importorskip("torch")
    from ebs_decoder.training.letter_to_sound.network import Network, fit

    training, held_out = split_words()
    assert set(training).isdisjoint(held_out)
    examples = aligned_examples([word for word in training if len(word) == 3])
    assert ("box", ("B", "AA1", "K S")) in examples
    sounds = sorted({sound for example in examples for sound in example.sounds})
    first, again = (fit(examples[::20], sounds, 2, 0, print) for _ in range(2))
    assert all(np.array_equal(first[name], again[name]) for name in first)

    LetterToSound(sounds, first).save(tmp_path / "tiny.npz")
    assert LetterToSound.load(tmp_path / "tiny.npz").pronounce(["box"])["box"]

    model = bundled_model()
    network = Network(len(model._sounds)).eval()
    network.load_state_dict({name: torch.tensor(array) for name, array in model._weights.items()})
    said = torch.tensor([[model._sounds.index(sound)] for sound in ("B", "L", "IH1", "P")])
    logits = network(torch.tensor([[LETTERS.index(letter)] for letter in "blip"]), said)
    chance = logits.softmax(2).gather(2, said[..., None]).prod().item()
    assert model.pronounce(["blip"])["blip"][0] == ("B L IH1 P", pytest.approx(chance, abs=0.01))
