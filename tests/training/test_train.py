import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from ebs_decoder import DataError, Decoder, Grammar, Model, OptionError
from ebs_decoder.corpus import Label, read_manifest
from ebs_decoder.training import train
from ebs_decoder.training.paper.topology import paper_topology


@pytest.fixture(scope="module")
def utterances(examples):
    return read_manifest(examples / "manifest.tsv")


def ebs_train(*arguments):
    command = [sys.executable, "-m", "ebs_decoder", "train", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_adapting_raises_the_scores_of_what_was_taught(examples, tmp_path, decoder):
    done = ebs_train(examples / "manifest.tsv", "-o", tmp_path / "mine.ebsm")
    assert done.returncode == 0
    assert "Fitting SVMs" in done.stderr
    adapted = Decoder(model=tmp_path / "mine.ebsm")
    assert adapted.model.name == "adapted"
    gains = []
    for word in ("two", "five", "seven", "nine"):
        before, after = (each.decode(examples / f"{word}.wav").hypotheses[0] for each in (decoder, adapted))
        assert after.text == word
        gains.append(after.score - before.score)
    assert np.mean(gains) > 0.1


def test_a_wrong_transcript_is_left_out_and_named(utterances):
    wrong = replace(utterances[6], text="two")
    model = train([wrong, utterances[7]])
    assert model.notes["left_out"] == [wrong.origin]
    np.testing.assert_array_equal(
        model.svms.layers[-1].weights, train([utterances[7]]).svms.layers[-1].weights
    )
    with pytest.raises(DataError, match="no transcript fits"):
        train([wrong])


def test_labels_alone_will_do(utterances, decoder):
    def labelled(utterance):
        phones = decoder.align(utterance.audio, utterance.text).hypotheses[0].phones
        return replace(utterance, text="", phones=tuple(Label(*phone) for phone in phones))

    model = train([labelled(utterance) for utterance in utterances[:10]])
    assert Decoder(model=model).decode(utterances[3].audio).text == utterances[3].text


def test_the_paper_recipe_needs_only_transcripts(utterances, examples):
    decoder = Decoder(model=train(utterances * 2, "paper"))
    labels = [segment.label for segment in decoder.segment(examples / "six.wav").segmentations[0].segments]
    assert labels[:3] == ["SIL", "Fr", "V"]


def test_with_enough_speakers_the_paper_recipe_fits_its_phones_to_words(utterances):
    rows = [replace(each, speaker=str(i)) for i, each in enumerate(utterances * 2)]
    model = train(rows, "paper")
    lone = [each for each in utterances if len(each.words) == 1]
    grammar = Grammar.from_words([each.text for each in lone])
    fitted, rough = (
        sum(Decoder(grammar, each, threshold=0).decode(row.audio).text == row.text for row in lone)
        for each in (model, replace(model, topology=paper_topology()))
    )
    assert fitted > rough


def test_the_full_recipe_learns_and_resumes_to_the_same_model(utterances, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default import learning, recipe

    monkeypatch.setattr(learning, "BATCH_FRAMES", 768)
    monkeypatch.setattr(recipe, "SHAPE", recipe.Shape(width=64, hidden=64, blocks=2))
    monkeypatch.setattr(recipe, "_ROUNDS", (0, 0.5, 1))
    monkeypatch.setattr(recipe, "_CHECKPOINT_SECONDS", 0.5)
    run = partial(train, utterances[:10], "full", steps=160, seed=1)
    run().save(tmp_path / "whole")
    steps = []

    def stop_once(stage, done, total):
        if stage == "Learning the kernel map":
            steps.append(done)
            if len(steps) == 130:
                raise KeyboardInterrupt

    resumable = partial(run, checkpoint=tmp_path / "saved", progress=stop_once)
    with pytest.raises(KeyboardInterrupt):
        resumable()
    resumable().save(tmp_path / "resumed")
    assert 80 < steps[130] <= 130
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "resumed").read_bytes()
    decoder = Decoder(model=Model.load(tmp_path / "whole"), threshold=0)
    assert sum(decoder.decode(each.audio).text == each.text for each in utterances[:10]) >= 8
    with pytest.raises(OptionError, match="other data or settings"):
        resumable(seed=2)
    (tmp_path / "saved").write_text("cut short")
    with pytest.raises(OptionError, match="damaged"):
        resumable()


def test_every_bad_row_is_named_and_the_old_model_is_kept(examples, tmp_path):
    (tmp_path / "text.wav").write_text("not audio")
    rows = [
        (examples / "one.wav", "one"),
        (examples / "two.wav", "twwo"),
        ("text.wav", "six"),
        (examples / "oh.wav", "seven " * 50),
    ]
    (tmp_path / "m.tsv").write_text("audio\ttext\n" + "".join(f"{audio}\t{text}\n" for audio, text in rows))
    (tmp_path / "old.ebsm").write_text("kept")
    done = ebs_train(tmp_path / "m.tsv", "-o", tmp_path / "old.ebsm", "--force")
    assert done.returncode == 1
    assert "3 of 4 rows" in done.stderr
    assert all(part in done.stderr for part in ("m.tsv:3", "twwo", "m.tsv:4", "m.tsv:5", "too short"))
    assert (tmp_path / "old.ebsm").read_text() == "kept"


def test_ctrl_c_leaves_the_old_model(examples, tmp_path):
    (tmp_path / "old.ebsm").write_text("kept")
    command = [
        sys.executable,
        "-m",
        "ebs_decoder",
        "train",
        *[examples / "manifest.tsv"] * 200,
        "-o",
        tmp_path / "old.ebsm",
        "--force",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=default_interrupt
    ) as process:
        assert "Reading" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode in (130, -signal.SIGINT)  # a shell shows both as 130
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.ebsm", "kept")]


def default_interrupt():
    """A shell starts background jobs with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_requests_that_make_no_sense(utterances):
    with pytest.raises(OptionError, match="paper recipe"):
        train(utterances[:1], model="paper")
    with pytest.raises(OptionError, match="full recipe"):
        train(utterances, steps=5)
    with pytest.raises(DataError, match="no recordings"):
        train([])
    with pytest.raises(DataError, match="neither a transcript"):
        train([replace(utterances[0], text="")])
