"""Only what ebs wrote, and nobody has changed, is replaced."""

import os
import shutil
import stat
from pathlib import Path

import pytest

WRITERS = {
    "out.txt": "decode a.wav -o out.txt",
    "out.json": "evaluate m.tsv -o out.json",
    "out.ctm": "align a.wav seven -o out.ctm",
    "lab/a.TextGrid": "segment m.tsv -f textgrid --output-dir lab",
    "lab/a.slf": "decode a.wav --lattice-dir lab",
    "out.ebsg": "compile -w yes,no -o out.ebsg",
    "out.dot": "compile -w yes,no --draw out.dot",
    "out.svg": "plot a.wav -o out.svg",
}


@pytest.fixture(autouse=True)
def corpus(ebs, seven):
    shutil.copy(seven, "a.wav")
    Path("m.tsv").write_text("audio\ttext\na.wav\tseven\n")


@pytest.mark.parametrize("name", WRITERS)
def test_our_output_is_replaced_until_it_is_edited(ebs, name):
    if name.endswith(".svg"):
        pytest.importorskip("matplotlib")
    line, path = WRITERS[name].split(), Path(name)
    assert (ebs(*line).code, ebs(*line).code) == (0, 0)
    edited = b"#" + path.read_bytes()[1:-30]
    path.write_bytes(edited)
    code, _, err = ebs(*line)
    assert (code, path.read_bytes(), "--force" in err) == (2, edited, True)
    assert ebs(*line, "--force").code == 0
    assert path.read_bytes() != edited


def test_an_edit_far_into_a_file_counts_though_its_size_stays(ebs):
    line = ("segment", "a.wav", "-n", 60, "-o", "a.TextGrid")
    ebs(*line)
    with open("a.TextGrid", "r+b") as file:
        assert file.seek(-4, os.SEEK_END) > 1 << 16
        file.write(b"X")
    assert ebs(*line).code == 2


@pytest.mark.parametrize("name", ["imported.gram", "a.lab", "first.tsv", "take.raw", "notes"])
def test_nobody_elses_file_is_replaced(ebs, name):
    Path(name).write_text("mine")
    assert ebs("decode", "-o", name, "m.tsv").code == 2
    assert Path(name).read_text() == "mine"


def test_a_grammar_is_replaced_only_by_a_grammar(ebs):
    ebs("compile", "-w", "yes,no", "-o", "made.ebsg")
    shutil.copy("made.ebsg", "copied.ebsg")
    assert ebs("decode", "a.wav", "-o", "made.ebsg").code == 2
    assert ebs("compile", "-w", "go", "-o", "copied.ebsg").code == 0


def test_not_even_force_replaces_an_input_or_a_recording(ebs):
    ebs("segment", "a.wav", "-f", "textgrid", "--output-dir", "lab")
    Path("m.tsv").write_text("audio\tlabels\na.wav\tlab/a.TextGrid\n")
    shutil.copy("a.wav", "take")
    for target in ("-f textgrid --output-dir lab", "-o m.tsv", "-o take"):
        code, _, err = ebs("segment", "m.tsv", *target.split(), "--force")
        assert (code, "--force" in err) == (2, False)


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_an_empty_file_is_filled_and_keeps_its_mode_and_links(ebs, mode):
    Path("out").touch()
    Path("out").chmod(mode)
    Path("link").symlink_to("out")
    assert (ebs("decode", "a.wav", "-o", "link").code, ebs("decode", "a.wav", "-o", "out").code) == (0, 0)
    assert (stat.S_IMODE(os.stat("out").st_mode), Path("link").is_symlink()) == (mode, True)


@pytest.mark.parametrize("name", ["old.json", "old.txt", "old.ctm"])
@pytest.mark.parametrize("typos", [["typo.wav"], ["typo.wav", "wrong.wav"]])
def test_a_run_with_no_results_keeps_the_old_ones(ebs, name, typos):
    ebs("decode", "a.wav", "-o", name)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, _, err = ebs("decode", *typos, "-o", name)
    assert (code, err.splitlines()) == (1, [f"ebs: {typo}: No such file or directory" for typo in typos])
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_results_of_a_recording_that_has_gone_bad_are_set_aside(ebs):
    line = ("decode", "m.tsv", "-f", "json", "--output-dir", "out", "--lattice-dir", "out")
    ebs(*line)
    old = Path("out/a.json").read_text()
    Path("out/a.slf.old").write_text("mine")
    Path("a.wav").write_bytes(b"")
    code, _, err = ebs(*line)
    assert sorted(os.listdir("out")) == ["a.json.old", "a.slf.old", "a.slf.old.old"]
    assert (code, Path("out/a.json.old").read_text(), Path("out/a.slf.old").read_text()) == (1, old, "mine")
    assert "a.json.old" in err
