import shutil
from pathlib import Path

import pytest
import soundfile

from ebs_decoder import DataError, Grammar, GrammarError, Lexicon
from ebs_decoder.evaluation import evaluate
from ebs_decoder.scoring import wilson_interval


@pytest.fixture
def manifest(tmp_path, examples):
    def write(*rows):
        lines = [f"{examples / name}.wav\t{speaker}\t{text}\n" for name, speaker, text in rows]
        (tmp_path / "manifest.tsv").write_text("audio\tspeaker\ttext\n" + "".join(lines))
        return tmp_path / "manifest.tsv"

    return write


def test_words_confusions_and_speakers(ebs, manifest):
    path = manifest(("seven", "a", "Seven."), ("six", "a", "6"), ("five", "b", "five"), ("five", "b", "six"))
    (found,) = ebs("evaluate", path, "-f", "json").records
    assert found["words"]["accuracy"] == 0.75
    assert found["words"]["interval"] == pytest.approx(wilson_interval(3, 4), abs=1e-6)
    assert found["words"]["confusions"] == [{"said": "six", "heard": "five", "count": 1}]
    assert {name: own["words"]["accuracy"] for name, own in found["speakers"].items()} == {"a": 1, "b": 0.5}
    assert found["classes"] is None
    assert ebs("evaluate", path, "-f", "json", "--jobs", 2).records == [found]
    text = ebs("evaluate", path).out
    assert "75.0%" in text
    assert "six -> five" in text


def test_the_choice_is_forced_and_rejection_is_shown_beside_it(manifest):
    path = manifest(
        ("seven", "a", "seven"), ("six", "a", "six"), ("banana", "a", "banana"), ("five", "a", "")
    )
    found = evaluate(path, Grammar.from_words("five,six,seven"))
    assert (found.right_rejected, found.outside_accepted) == ((0, 2), (1, 2))
    strict = evaluate(path, Grammar.from_words("five,six,seven"), threshold=1)
    assert (strict.words.hits, strict.accuracy_with_rejection, strict.right_rejected) == (2, 0, (2, 2))


def test_a_word_with_the_same_class_string_counts_for_the_class_string(manifest):
    found = evaluate(manifest(("nine", "a", "one"), ("nine", "a", "six")), Grammar.from_words("one,nine,six"))
    assert (found.words.hits, found.class_string_right) == (0, (1, 2))


def test_transcripts_of_several_words_get_a_loop(manifest):
    found = evaluate(manifest(("digit-string", "a", "four one five nine two"), ("four", "a", "four two")))
    assert (found.words.total, found.words.deletions, found.sentences_right) == (7, 1, (1, 2))


def test_an_unreadable_recording_counts_against_the_score_and_the_exit_status(ebs, seven):
    Path("bad.wav").write_text("not audio")
    Path("m.tsv").write_text(f"audio\ttext\n{seven}\tseven\nbad.wav\tsix\n")
    run = ebs("evaluate", "m.tsv", "-f", "json")
    assert (run.code, run.records[0]["words"]["accuracy"]) == (1, 0.5)
    assert run.records[0]["failures"][0]["audio"] == "bad.wav"
    assert "bad.wav" in run.err


def test_unknown_words_are_named_and_empty_transcripts_refused(manifest):
    with pytest.warns(UserWarning, match="sevn"):
        evaluate(manifest(("seven", "a", "sevn six")))
    with pytest.raises(GrammarError, match="sevn"):
        evaluate(manifest(("seven", "a", "sevn six")), lexicon=Lexicon(guess=False))
    with pytest.raises(DataError, match="nothing to score"):
        evaluate(manifest(("seven", "a", "")))


def test_a_timit_folder_is_scored_on_its_test_part_despite_unknown_words(tmp_path, seven, decoder):
    phone_of = {"SIL": "h#", "V": "eh", "SC": "n", "ST": "t", "Fr": "s"}
    rate, segments = soundfile.info(seven).samplerate, decoder.segment(seven).paths[0].segments
    labels = [f"{round(start * rate)} {round(end * rate)} {phone_of[c]}\n" for c, start, end in segments]
    for part in ("TRAIN", "TEST"):
        folder = tmp_path / part / "DR1" / f"F{part[:3]}0"
        folder.mkdir(parents=True)
        shutil.copy(seven, folder / "SX1.WAV")
        (folder / "SX1.TXT").write_text("0 16000 Seven zzyzxq.\n")
        (folder / "SX1.PHN").write_text("".join(labels[:-1]))
    found = evaluate(tmp_path)
    assert (list(found.speakers), found.unknown_words) == (["ftes0"], ("zzyzxq",))
    assert (found.classes.total, found.classes.correct, found.classes.insertions) == (len(labels) - 1, 1, 1)
    classes_only = evaluate(tmp_path, split=None, classes_only=True).to_dict()
    assert (classes_only["recordings"], classes_only["words"], classes_only["rejection"]) == (2, None, None)


@pytest.mark.parametrize("grammar", [None, "digit-string"])
def test_a_numeral_is_scored_as_it_was_said(manifest, grammar):
    found = evaluate(manifest(("digit-string", "a", "41592"), ("digit-string", "a", "41593")), grammar)
    assert [" ".join(trial.reference) for trial in found.trials] == [
        "four one five nine two",
        "four one five nine three",
    ]
    assert [(trial.right, trial.in_grammar) for trial in found.trials] == [(True, True), (False, True)]


def test_a_few_faultless_recordings_do_not_pass_for_certainty(manifest):
    found = evaluate(manifest(*[("digit-string", "a", "4 1 5 9 2")] * 2), "digit-string")
    assert found.words.accuracy == 1
    assert found.word_interval == wilson_interval(10, 10)


def test_a_recording_is_no_manifest(seven):
    with pytest.raises(DataError, match="list it in a manifest"):
        evaluate(seven)
