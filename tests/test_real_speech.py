"""Regression floors on real recordings. They run when EBS_SPEECH_DIR is set."""

import pytest

from ebs_decoder import Decoder, Grammar
from ebs_decoder.corpus import read_manifest
from ebs_decoder.evaluation import evaluate
from ebs_decoder.training import train

DIGITS = Grammar.from_words("zero, one, two, three, four, five, six, seven, eight, nine")


def manifest(speech, name):
    return speech / "dev" / name / "manifest.tsv"


@pytest.mark.parametrize(
    ("name", "floor"),
    [("digits-8k", 0.95), ("digits-16k", 0.95), ("commands", 0.96), ("digit-strings", 0.98)],
)
def test_word_accuracy(speech, name, floor):
    assert evaluate(manifest(speech, name)).words.accuracy >= floor


def test_broad_classes(speech):
    classes = evaluate(manifest(speech, "timit"), classes_only=True).classes
    assert classes.correct >= 0.88
    assert classes.accuracy >= 0.84


def test_rejection_at_the_default_threshold(speech):
    digits = [row for name in ("digits-8k", "digits-16k") for row in read_manifest(manifest(speech, name))]
    bundled = Grammar.load("digits")
    assert evaluate(digits, bundled).right_rejected.rate <= 0.04
    assert evaluate(manifest(speech, "commands"), bundled).outside_accepted.rate <= 0.12
    assert evaluate(manifest(speech, "background"), DIGITS).outside_accepted.rate <= 0.01


def test_the_same_threshold_serves_commands(speech):
    commands = evaluate(manifest(speech, "commands"))
    assert commands.right_rejected.rate <= 0.05
    assert (
        evaluate(
            manifest(speech, "digits-16k"), Grammar.from_words(commands.vocabulary)
        ).outside_accepted.rate
        <= 0.20
    )


def test_adaptation_halves_the_hardest_speakers_errors(speech):
    rows = [row for row in read_manifest(manifest(speech, "digits-8k")) if row.speaker == "nicolas"]
    lessons = [row for row in rows if int(row.audio.stem.split("_")[-1]) < 3]
    others = [row for row in rows if row not in lessons]
    before, after = (
        1 - evaluate(others, DIGITS, model).words.accuracy for model in ("default", train(lessons))
    )
    assert after <= before / 2


def test_true_transcripts_are_aligned(speech):
    decoder = Decoder()
    for row in read_manifest(manifest(speech, "digit-strings")):
        assert decoder.align(row.audio, row.text).text == row.text
