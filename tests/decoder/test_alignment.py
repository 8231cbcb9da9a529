import pickle
import random

import numpy as np
import pytest

from ebs_decoder import AlignmentError, Decoder, GrammarError, Lexicon, OptionError, Posteriors
from ebs_decoder.corpus import Turn
from ebs_decoder.decoding.alignment import BandLevels, legs
from ebs_decoder.decoding.alignment.boundaries import frame_times
from ebs_decoder.decoding.inventory import Inventory
from ebs_decoder.grammar import GuessWarning
from ebs_decoder.lattice.path import PIECE
from ebs_decoder.phonetics import CLASSES, PHONES

RATE = 16000
DIGITS, SENTENCE = "four one five nine two", "the small boat drifted past the old stone bridge"


@pytest.fixture
def joined(clip):
    """The samples of some examples in a row, and the time at which each begins."""

    def join(*names):
        parts = [clip(name) for name in names]
        return np.concatenate(parts), np.cumsum([0, *map(len, parts)]) / RATE

    return join


def times(result):
    return np.array([word[1:3] for word in result.hypotheses[0].words])


def test_each_word_gets_its_time(decoder, joined):
    samples, starts = joined("seven", "five")
    result = decoder.align(samples, "7, Five!", RATE)
    assert (result.text, result.mismatches) == ("seven five", ())
    assert times(result)[:, 0] == pytest.approx(starts[:2] + 0.2, abs=0.04)
    assert result.fit > 0.6


def test_untranscribed_speech_is_named_and_moves_nothing(decoder, joined):
    samples, starts = joined("digit-string", "sentence", "six")
    true = times(decoder.align(samples, f"{DIGITS} {SENTENCE} six", RATE))
    result = decoder.align(samples, f"{DIGITS} six", RATE)
    assert times(result) == pytest.approx(true[[0, 1, 2, 3, 4, -1]], abs=0.02)
    ((kind, start, end, _),) = result.mismatches
    assert kind == "untranscribed"
    assert (start, end) == pytest.approx((true[5, 0], true[-2, 1]), abs=0.15)
    assert not [each for each in result.hypotheses[0].segments if each.start < starts[1] + 1 < each.end]


def test_unspoken_words_are_named_as_typed(decoder, joined):
    samples, _ = joined("digit-string", "sentence")
    true = times(decoder.align(samples, f"{DIGITS} {SENTENCE}", RATE))
    result = decoder.align(
        samples, f"Chapter 12. {DIGITS} Which, she says, is enough. {SENTENCE} Goodbye!", RATE
    )
    assert times(result) == pytest.approx(true, abs=0.02)
    assert [(kind, text) for kind, _, _, text in result.mismatches] == [
        ("unspoken", text) for text in ("Chapter 12.", "Which, she says, is enough.", "Goodbye!")
    ]
    assert result.mismatches[1].start == pytest.approx(true[4, 1], abs=0.02)


def test_a_hesitation_is_passed_over(decoder, clip):
    hesitation = clip("one")[round(0.33 * RATE) : round(0.41 * RATE)]
    samples = np.concatenate([clip("seven"), np.tile(hesitation, 5), clip("banana")])
    result = decoder.align(samples, "seven banana", RATE)
    assert times(result)[1, 0] == pytest.approx(len(clip("seven")) / RATE + 0.6, abs=0.05)


@pytest.mark.parametrize("note", ["<unk>", "{LG}", "(laughs)"])
def test_a_note_stands_for_any_sound(decoder, joined, note):
    result = decoder.align(joined("seven", "sentence", "six")[0], f"seven {note} six", RATE)
    assert (result.text, result.mismatches) == ("seven <unk> six", ())
    assert np.ptp(times(result)[1]) > 2


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("seven", "chocolate", "only 0 of its 1 word"),
        ("seven", "seven " * 40, "too short"),
        ("sentence", "which of you will fetch me a glass of milk", "does not fit"),
        ("digit-string", f"{SENTENCE} two", "does not fit"),
    ],
)
def test_a_transcript_that_is_mostly_wrong_is_refused(decoder, clip, name, text, cause):
    with pytest.raises(AlignmentError, match=cause):
        decoder.align(clip(name), text, RATE)


def test_a_threshold_of_0_places_every_word_of_a_wrong_transcript(clip):
    lenient = Decoder(threshold=0)
    assert lenient.align(clip("seven"), "chocolate", RATE).text == "chocolate"
    with pytest.raises(AlignmentError, match="too short"):
        lenient.align(clip("seven"), "seven " * 40, RATE)


@pytest.mark.parametrize(("samples", "cause"), [(np.zeros(RATE), "no speech"), (np.zeros(10), "too short")])
def test_there_must_be_speech(decoder, samples, cause):
    with pytest.raises(AlignmentError, match=cause):
        decoder.align(samples, "seven", RATE)


@pytest.mark.parametrize("text", ["", " ... ", "\x1b[32mseven", None, ["seven"]])
def test_there_must_be_words(decoder, clip, text):
    with pytest.raises(GrammarError, match="transcript"):
        decoder.align(clip("seven"), text, RATE)


def test_guessed_words_are_named(decoder, clip):
    with pytest.warns(GuessWarning, match="sevvin"):
        assert [guess.word for guess in decoder.align(clip("seven"), "sevvin", RATE).guesses] == ["sevvin"]


def test_a_word_in_another_script_stands_for_any_sound(decoder, joined):
    samples, _ = joined("seven", "sentence", "six")
    with pytest.warns(GuessWarning, match="東京"):
        assert decoder.align(samples, "seven 東京, six", RATE).text == "seven <unk> six"
    with pytest.raises(GrammarError, match="Latin letters"):
        decoder.align(samples, "東京 大阪 six", RATE)


def test_vowels_can_keep_their_stress(decoder, clip):
    (found,) = decoder.align(clip("seven"), "seven", RATE, stress=True).hypotheses
    assert [phone.label for phone in found.phones[1:-1]] == ["S", "EH1", "V", "AH0", "N"]


def test_boundaries_follow_the_sound_between_frames(decoder):
    """A hiss and then a hum, which the path has begin early and end late."""
    seconds = np.arange(RATE) / RATE
    noise = np.random.default_rng(0).normal(0, 1, RATE + 1)
    hiss, hum = 0.05 * np.diff(noise), 0.3 * np.sin(2 * np.pi * 400 * seconds)
    samples = (
        np.select([seconds < 0.225, seconds < 0.415, seconds < 0.635], [0, hiss, hum]) + 1e-4 * noise[1:]
    )
    bands = BandLevels()
    for block in np.array_split(samples.astype(np.float32), 7):
        bands.add(block)
    pieces = np.zeros(4, PIECE)
    pieces["start"], pieces["end"] = [0, 20, 40, 70], [20, 40, 70, 100]
    pieces["label"], pieces["pause"], pieces["first"] = [0, 4, 1, 0], [True, False, False, True], True
    units = pieces["label"].repeat(pieces["end"] - pieces["start"])
    evidence = Inventory.of_labels(CLASSES, 0.01).evidence(
        np.log(np.eye(5)[units] + 0.01), None, 1.0, constrained=True
    )
    found = frame_times(pieces, units, evidence, bands.values())[pieces["start"][1:]]
    assert found == pytest.approx([0.225, 0.415, 0.635], abs=0.006)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_tiers_agree_with_each_other(clip, model):
    (found,) = Decoder(model=model).align(clip("sentence"), SENTENCE, RATE).hypotheses
    for tier in (found.phones, found.segments):
        assert all(start < end for _, start, end in tier)
        assert [each.end for each in tier[:-1]] == [each.start for each in tier[1:]]
    assert {time for word in found.words for time in word[1:3]} <= {phone.start for phone in found.phones}
    marks = [mark.time for mark in found.landmarks]
    assert marks == sorted(marks)


def test_speakers_are_aligned_within_their_turns(decoder, joined):
    samples, (a, b, c, d) = joined("seven", "sentence", "six")
    turns = [
        Turn("six", c, d, "A"),
        Turn(SENTENCE, b, c, "B"),
        Turn("7", a, b, "A"),
        Turn("no", 90, 91, "B"),
    ]
    s1, s2 = decoder.align(samples, turns, RATE).hypotheses
    assert [(each.speaker, each.text) for each in (s1, s2)] == [("A", "seven six"), ("B", SENTENCE)]
    assert [word.start for word in (*s1.words, s2.words[0])] == pytest.approx(
        [0.2, c + 0.2, b + 0.2], abs=0.06
    )
    assert (s1.mismatches, [each.text for each in s2.mismatches]) == ((), ["no"])
    with pytest.raises(OptionError, match="overlap"):
        decoder.align(samples, [Turn("seven", 0, 2), Turn("six", 1, 3)], RATE)


def test_a_result_pickles_and_has_a_lattice(decoder, joined):
    result = decoder.align(joined("seven", "sentence", "six")[0], "seven six", RATE)
    again = pickle.loads(pickle.dumps(result))
    assert again == result
    assert again.lattice.n_best(1)[0].words == ("seven", "<unk>", "six")


def babble(count, seed):
    words = f"{DIGITS} {SENTENCE} yellow much good cheese voice joy thing how measure".split()
    return random.Random(seed).choices(words, k=count)


def posteriors_of(words):
    """Perfect ones with a little doubt, and each word's start."""
    lexicon, columns, starts = Lexicon(), [], []
    for place, word in enumerate(words):
        columns += [0] * 4 * (place % 7 == 0)
        starts.append(0.04 * len(columns))
        columns += [
            PHONES.index(phone) for phone in lexicon.pronunciations(word)[0].symbols for _ in range(2)
        ]
    values = np.eye(len(PHONES))[columns] * (1 - 1e-5 * len(PHONES)) + 1e-5
    return Posteriors(values, PHONES, 0.04), starts


@pytest.mark.parametrize(
    "parts",
    [
        "both untranscribed both",
        "both unspoken both",
        "untranscribed both unspoken",
        "unspoken both untranscribed",
        "both untranscribed unspoken both",
        "both unspoken both untranscribed both",
    ],
)
def test_minutes_may_be_missing_from_either_side(decoder, parts):
    said, typed, kept = [], [], []
    for seed, part in enumerate(parts.split()):
        words = babble(500 if part == "both" else 450, seed)
        kept += range(len(said), len(said) + len(words)) if part == "both" else []
        said += words if part != "unspoken" else []
        typed += words if part != "untranscribed" else []
    posteriors, starts = posteriors_of(said)
    result = decoder.align(posteriors, " ".join(typed))
    found = {(word.word, round(word.start / 0.04)) for word in result.hypotheses[0].words}
    near = {(word, frame + slip) for word, frame in found for slip in (-1, 0, 1)}  # as in "the thing"
    assert len({(said[place], round(starts[place] / 0.04)) for place in kept} - near) <= 3
    assert {mismatch.kind for mismatch in result.mismatches} == set(parts.split()) - {"both"}


@pytest.mark.parametrize("count", [4, 40])
def test_a_short_text_is_found_in_a_long_recording(decoder, count):
    text = ["banana", "chocolate", "telephone", "zebra", *babble(count - 4, 2)]
    posteriors, starts = posteriors_of(babble(3000, 0) + text + babble(3000, 1))
    assert times(decoder.align(posteriors, " ".join(text)))[:, 0] == pytest.approx(
        starts[3000:-3000], abs=0.05
    )


def test_repeated_text_keeps_its_count(decoder):
    """The untranscribed part is also in the text, but farther on than it is long."""
    verse = babble(900, 0)
    posteriors, starts = posteriors_of(verse * 3)
    result = decoder.align(posteriors, " ".join(verse[:300] + verse[500:] + verse * 2))
    assert times(result)[300:, 0] == pytest.approx(starts[500:], abs=0.05)


@pytest.mark.parametrize("matching", [True, False])
def test_the_work_grows_linearly(decoder, monkeypatch, matching):
    work, search = [], legs.search_scores

    def counted(graph, scores, **options):
        is_probe = options["max_active"] == len(
            graph.states
        )  # which enters all its words once, and then follows a few
        work.append(len(graph.states) * (1 if is_probe else len(scores)))
        return search(graph, scores, **options)

    monkeypatch.setattr(legs, "search_scores", counted)
    totals = []
    for count in (500, 1500):
        words = babble(count, 0)
        try:
            decoder.align(posteriors_of(words)[0], " ".join(words if matching else babble(count, 1)))
        except AlignmentError:
            assert not matching
        totals.append(sum(work))
        work.clear()
    assert totals[1] < 4 * totals[0]
