import csv
import io
import shutil
from pathlib import Path

import pytest

from ebs_decoder.phonetics import CLASSES


def table(text):
    rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def test_words_of_several_recordings_share_a_header(ebs, examples, seven, decoder):
    ebs("decode", "missing.wav", seven, examples / "sentence.wav", "-o", "words.csv")
    missing, found, other = table(Path("words.csv").read_text())
    (word,) = decoder.decode(seven).hypotheses[0].words
    assert (found["audio"], found["rank"], found["word"]) == (str(seven), "1", "seven")
    assert [float(found[name]) for name in ("start", "end", "confidence")] == pytest.approx(
        word[1:4], abs=1e-4
    )
    assert [(row["status"], row["word"]) for row in (missing, other)] == [("error", ""), ("no_match", "")]


def test_phones_classes_and_landmarks_name_their_word(ebs, seven, decoder):
    best = decoder.decode(seven).hypotheses[0]
    phones, classes, marks = (
        table(ebs("decode", seven, "-f", "csv", "--tier", tier).out)
        for tier in ("phones", "classes", "landmarks")
    )
    assert [(row["phone"], float(row["start"]), float(row["end"])) for row in phones] == list(best.phones)
    assert [row["word"] for row in phones] == ["", *["seven"] * 5, ""]
    assert [row["class"] for row in classes] == [segment.label for segment in best.segments]
    assert [(row["landmark"], row["word"]) for row in marks] == [
        (mark.kind, "seven") for mark in best.landmarks
    ]
    assert float(marks[0]["strident"]) == best.landmarks[0].features["strident"]
    assert marks[0]["nasal"] == ""


def test_a_segmentation_lists_the_classes_of_each_rank(ebs, seven):
    rows = table(ebs("segment", seven, "-n", 2, "-f", "csv").out)
    assert {row["rank"] for row in rows} == {"1", "2"}
    assert {row["class"] for row in rows} <= set(CLASSES)


@pytest.mark.parametrize("command", [["decode"], ["segment"], ["align"]])
def test_frames_hold_the_posteriors(ebs, seven, decoder, command):
    shutil.copy(seven, "100%, sure.wav")
    Path("100%, sure.lab").write_text("seven")
    rows = table(ebs(*command, "100%, sure.wav", "-f", "csv", "--tier", "frames").out)
    posteriors = decoder.posteriors(seven)
    assert list(rows[0]) == ["audio", "start", "end", *posteriors.labels]
    assert (len(rows), rows[30]["audio"], rows[30]["start"]) == (
        len(posteriors.values),
        "100%, sure.wav",
        "0.3",
    )
    assert [float(rows[30][label]) for label in posteriors.labels] == pytest.approx(
        posteriors.values[30], abs=1e-3
    )


def test_users_text_is_never_a_formula(ebs, seven):
    shutil.copy(seven, '=1+"1".wav')
    Path("own.dict").write_text("@sum S EH V AH N\n")
    for tier in ("words", "phones", "landmarks"):
        row = table(ebs("decode", '=1+"1".wav', "-g", "own.dict", "-f", "csv", "--tier", tier).out)[-2:][0]
        assert (row["audio"], row["word"]) == ('\'=1+"1".wav', "'@sum")
