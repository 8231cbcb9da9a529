"""From arguments to inputs, and from inputs to output names."""

import io
import pickle
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ebs_decoder.corpus import Input, expand_inputs, output_stems
from ebs_decoder.errors import AudioError


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outcomes(*arguments):
    def outcome(entry):
        try:
            return entry.load().duration
        except AudioError as error:
            return str(error)

    return [(entry.name, outcome(entry)) for entry in pickle.loads(pickle.dumps(expand_inputs(arguments)))]


def test_folders_are_searched_in_order(write, tmp_path):
    for name in ("d/z.WAV", "d/b/c.flac", "d/a.wav", "d/._a.wav", "d/.git/x.wav"):
        write(name)
    write("d/notes.txt", "not audio")
    (tmp_path / "d/b/loop").symlink_to(tmp_path / "d")
    assert outcomes("d") == [("d/a.wav", 1), ("d/b/c.flac", 1), ("d/z.WAV", 1)]


def test_bad_entries_keep_their_places(write, tmp_path):
    write("a.wav")
    write("m.csv", "audio,text\ngone.wav,x\n,y\na.wav,z\n")
    (tmp_path / "empty").mkdir()
    results = outcomes("absent.wav", "empty", "absent.tsv", "", "m.csv")
    causes = ["No such file", "no audio files", "No such file", "name is empty", "gone.wav", "m.csv:3"]
    assert all(cause in result for cause, (_, result) in zip(causes, results[:-1], strict=True))
    assert results[-1] == ("a.wav", 1)


def test_wav_scp_commands_are_never_run(write):
    write("my clips/a.wav")
    write("data/b.wav")
    write("data/wav.scp", "\ufeffu1 my clips/a.wav\r\n\r\nu2 touch ran |\nu3\nu4 x.ark:12\nu5\tb.wav \nu6 -")
    results = dict(outcomes("data/wav.scp"))
    assert results["u1"] == results["u5"] == 1
    assert "wav.scp:3: commands are never run" in results["u2"]
    assert "wav.scp:4: expected a key" in results["u3"]
    assert "archives" in results["u4"]
    assert "No such file" in results["u6"]
    assert not Path("ran").exists()


def test_standard_input(write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(write("a.wav").read_bytes())))
    assert outcomes("-") == [("-", 1)]
    assert output_stems(expand_inputs(["-"])) == ["stdin"]


@pytest.mark.parametrize(
    ("names", "stems"),
    [
        (["x/a.wav", "x/b.v2.flac", "fünf.wav", "spk.1"], ["a", "b.v2", "fünf", "spk.1"]),
        (["/d/ann/7.wav", "/d/bob/7.wav", "/d/bob/8.wav"], ["ann_7", "bob_7", "8"]),
        (["a.wav", "a.flac", "A.wav", "a-2.wav"], ["a", "a-3", "A-4", "a-2"]),
        (["../../etc/x y", "..", "nul.wav"], ["x_y", "_", "_nul"]),
    ],
)
def test_output_stems(names, stems):
    assert output_stems([Input(name, Path(name)) for name in names]) == stems


PIECES = [*"aA/\\._- 2é\0\udcff", ".wav", "x" * 300]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), max_size=12))
def test_output_stems_are_always_distinct_and_safe(names):
    stems = output_stems([Input(name, Path(name)) for name in names])
    assert len({stem.casefold() for stem in stems}) == len(names)
    assert all(re.fullmatch(r"[\w+][\w.+-]*", stem) and len(stem.encode()) < 200 for stem in stems)
