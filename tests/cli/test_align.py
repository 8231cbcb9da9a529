import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from praatio import textgrid

SENTENCE = "the small boat drifted past the old stone bridge"
ROUGH = "4 1 5 9 2, she keeps such fish. Six."


def test_align_lists_words_phones_and_classes(ebs, examples):
    audio = examples / "digit-string.wav"
    run = ebs("align", audio, "Four, one 5 nine two.")
    rows = [line.split("\t") for line in run.out.splitlines()]
    assert [row[3] for row in rows if row[0] == "words"] == ["four", "one", "five", "nine", "two"]
    assert {row[0] for row in rows} == {"words", "phones", "classes"}
    Path("said.txt").write_text("four one five\r\nnine two\r\n", encoding="utf-8-sig")
    assert ebs("align", audio, "said.txt") == ebs("align", audio, "four", "one", "five nine two") == run


def test_align_refuses_a_transcript_that_does_not_fit(ebs, seven):
    code, out, err = ebs(
        "align", seven, "the small boat drifted past the old stone bridge", "-o", "a.TextGrid"
    )
    assert (code, out, list(Path().iterdir())) == (1, "", [])
    assert "does not fit" in err


@pytest.fixture
def rough(clip, tmp_path):
    """A recording that says "banana" where ROUGH has other words."""
    samples = np.concatenate([clip(name) for name in ("digit-string", "banana", "six")])
    soundfile.write(tmp_path / "rough.wav", samples, 16000)
    return "rough.wav"


def tiers(path):
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    return {tier.name: tier.entries for tier in grid.tiers}


def labels(entries):
    return " ".join(entry.label for entry in entries)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_mismatches_are_named_and_marked_in_every_format(ebs, rough):
    run = ebs("align", rough, ROUGH, "-f", "json")
    (found,) = run.records[0]["hypotheses"]
    ((start, end),) = [gap.values() for gap in found["untranscribed"]]
    assert (run.code, found["text"]) == (0, "four one five nine two six")
    assert [gap["text"] for gap in found["unspoken"]] == ["she keeps such fish."]
    assert f"rough.wav: untranscribed speech from {start:.2f} to {end:.2f} s" in run.err
    assert "4 unspoken words not found at " in run.err

    assert f"untranscribed\t{start:.3f}\t{end:.3f}" in (text := ebs("align", rough, ROUGH).out)
    assert "\tshe keeps such fish.\n" in text
    comments = [
        line.split()[-1] for line in ebs("align", rough, ROUGH, "-f", "ctm").out.splitlines() if ";;" in line
    ]
    assert comments == ["unspoken:she_keeps_such_fish.", "untranscribed"]
    for tier in ("words", "phones", "classes", "landmarks"):
        rows = table(ebs("align", rough, ROUGH, "-f", "csv", "--tier", tier).out)
        marks = [
            (row["status"], float(row.get("start") or row["time"])) for row in rows if row["status"] != "ok"
        ]
        assert marks == [("unspoken", start), ("untranscribed", start)]
    ebs("align", rough, ROUGH, "-o", "a.TextGrid")
    grid = tiers("a.TextGrid")
    assert (grid["untranscribed"][0][:2], labels(grid["unspoken"])) == ((start, end), "she keeps such fish.")


def write_textgrid(path, end, **speakers):
    grid = textgrid.Textgrid()
    for name, entries in speakers.items():
        grid.addTier(textgrid.IntervalTier(name, entries, 0, end))
    grid.save(str(path), "long_textgrid", True)


@pytest.fixture
def corpus(tmp_path, examples, clip, rough):
    """As the Montreal Forced Aligner takes it."""
    for speaker in ("s1", "s2"):
        (tmp_path / "corpus" / speaker).mkdir(parents=True)
    s1, s2 = tmp_path / "corpus/s1", tmp_path / "corpus/s2"
    shutil.copy(examples / "seven.wav", s1 / "a.1.wav")
    (s1 / "a.1.LAB").write_text("SEVVIN\n")
    shutil.copy(tmp_path / rough, s1 / "b.wav")
    (s1 / "b.txt").write_text(ROUGH)
    samples = np.concatenate([clip("sentence"), clip("six"), clip("banana")])
    a, b = np.cumsum([len(clip("sentence")), len(clip("six"))]) / 16000
    soundfile.write(s2 / "talk.wav", samples, 16000)
    write_textgrid(
        s2 / "talk.TextGrid", len(samples) / 16000,
        A=[(a, b, "6")], B=[(0, a, SENTENCE)], notes=[(0, 1, "a door slams")],
    )  # fmt: skip
    return tmp_path / "corpus"


def test_a_folder_is_aligned_and_ranked(ebs, corpus):
    run = ebs("align", "corpus", "--output-dir", "out")
    assert run.code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "a.1.TextGrid",
        "b.TextGrid",
        "talk.TextGrid",
    ]
    talk = tiers("out/talk.TextGrid")
    assert (labels(talk["A - words"]), labels(talk["B - words"]), len(talk)) == ("six", SENTENCE, 8)
    assert talk["A - words"][0].start > talk["B - words"][-1].end
    fits, guesses = (part.splitlines()[1:] for part in run.out.split("\n\n"))
    assert [line.split()[0] for line in fits] == sorted(line.split()[0] for line in fits)
    counts = {Path(line.split()[-1]).name: line.split()[1:3] for line in fits}
    assert counts == {"a.1.wav": ["1", "0"], "b.wav": ["6", "4"], "talk.wav": ["10", "0"]}
    assert [line.split()[:3] for line in guesses] == [["1", "sevvin", "S"]]
    assert "sevvin" not in run.err


def test_jobs_give_the_same_files(ebs, corpus):
    one, two = (
        ebs("align", "corpus", "-f", "csv", "--tier", "phones", "--stress", "-j", jobs) for jobs in (1, 2)
    )
    assert one == two
    rows = table(one.out)
    assert {row["speaker"] for row in rows} == {"", "A", "B"}
    assert [row["phone"] for row in rows if row["speaker"] == "A" and row["word"]] == ["S", "IH1", "K", "S"]


@pytest.mark.parametrize(
    "options",
    [["--output-dir", "corpus/s2"], ["--output-dir", "corpus/s1", "-f", "text"], ["-o", "corpus/s1/b.txt"]],
)
def test_no_transcript_is_overwritten(ebs, corpus, options):
    before = {path: path.read_bytes() for path in corpus.rglob("*.*")}
    run = ebs("align", "corpus", *options, "--force")
    assert (run.code, "input" in run.err) == (2, True)
    assert {path: path.read_bytes() for path in corpus.rglob("*.*")} == before


def test_results_may_lie_beside_their_transcripts(ebs, corpus):
    first = ebs("align", "corpus/s1", "--output-dir", "corpus/s1")
    assert first.code == 0
    assert ebs("align", "corpus/s1", "--output-dir", "corpus/s1") == first


def test_bad_recordings_cost_no_others(ebs, corpus, seven):
    for name, text in (("none", None), ("empty", " \n"), ("wrong", "chocolate")):
        shutil.copy(seven, corpus / f"{name}.wav")
        if text:
            (corpus / f"{name}.lab").write_text(text)
    run = ebs("align", "corpus", "--output-dir", "out")
    assert (run.code, len(list(Path("out").iterdir()))) == (1, 3)
    assert all(cause in run.err for cause in ("no transcript", "is empty", "does not fit", "3 of 6"))
    assert [line.split()[0] for line in run.out.splitlines()[1:4]] == ["failed"] * 3


def test_manifests_and_kaldi_folders(ebs, rough, seven, clip):
    Path("m.csv").write_text(f"audio,text\n{seven},Seven!\n")
    assert [row["word"] for row in table(ebs("align", "m.csv", "-f", "csv").out)] == ["seven"]
    Path("data").mkdir()
    start = (len(clip("digit-string")) + len(clip("banana"))) / 16000
    Path("data/wav.scp").write_text(f"r {rough}\n")
    Path("data/segments").write_text(f"u1 r 0 2\nu2 r {start} -1\n")
    Path("data/text").write_text("u1 4 1 5 9 2\nu2 six\n")
    *_, last = rows = table(ebs("align", "data", "-f", "csv").out)
    assert (len(rows), last["audio"], last["word"]) == (6, "u2", "six")
    assert float(last["start"]) == pytest.approx(0.2, abs=0.05)


def test_a_recording_finds_the_transcript_beside_it(ebs, seven):
    shutil.copy(seven, "a.wav")
    assert "no transcript" in ebs("align", "a.wav").err
    Path("a.txt").write_text("0 14000 Seven.\n")  # as TIMIT writes it
    assert ebs("align", "a.wav") == ebs("align", "a.wav", "seven")


@pytest.mark.parametrize("order", [1, -1])
def test_each_party_of_a_call_is_aligned_on_its_own_channel(ebs, clip, order):
    talker, caller = clip("sentence"), np.pad(clip("digit-string"), (8000, 0))
    caller = np.pad(caller, (0, len(talker) - len(caller)))
    soundfile.write("call.wav", np.stack([talker, caller][::order], axis=1), 16000)
    end = len(talker) / 16000
    write_textgrid("call.TextGrid", end, A=[(0, end, SENTENCE)], B=[(0.5, end, "4 1 5 9 2")])
    (result,) = ebs("align", "call.wav", "-f", "json").records
    assert [(each["speaker"], each["text"]) for each in result["hypotheses"]] == [
        ("A", SENTENCE),
        ("B", "four one five nine two"),
    ]


def test_an_unknown_word_can_be_refused(ebs, corpus):
    run = ebs("align", "corpus", "--output-dir", "out", "--no-guess")
    assert (run.code, len(list(Path("out").iterdir()))) == (1, 2)
    assert "unknown word 'sevvin'" in run.err
