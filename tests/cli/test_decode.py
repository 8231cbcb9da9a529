import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ebs_decoder import Decoder, Lattice, Model, OptionError, decode_batch
from ebs_decoder.corpus import read_manifest


def test_text_is_one_line_with_the_word(ebs, seven):
    code, out, err = ebs("decode", seven)
    (line,) = out.splitlines()
    assert (code, err, line.split("\t")[:2]) == (0, "", [str(seven), "seven"])


def test_json_is_the_python_result(ebs, seven, decoder):
    (record,) = ebs("decode", seven, "-n", 3, "--format", "JSON").records
    assert record == decoder.decode(seven, n_best=3).to_dict()
    assert len(record["hypotheses"]) == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_files_keep_their_place_and_stop_nothing(ebs, seven, examples, jobs):
    soundfile.write("empty.wav", np.zeros(0), 16000)
    soundfile.write("one.wav", np.zeros(1), 16000)
    Path("text.wav").write_text("not audio")
    names = [str(seven), "empty.wav", "one.wav", "text.wav", "missing.wav", str(examples / "six.wav")]
    run = ebs("decode", *names, "-f", "json", "--jobs", jobs)
    assert [record["audio"] for record in run.records] == names
    assert [record["text"] for record in run.records] == ["seven", None, None, None, None, "six"]
    assert [record["status"] for record in run.records[2:5]] == ["too_short", "error", "error"]
    assert run.code == 1
    assert "ebs: missing.wav: No such file or directory\n" in run.err
    assert len(ebs("decode", *names).out.splitlines()) == 6


def test_no_match_is_no_failure_and_a_choice_can_be_forced(ebs, examples):
    banana = examples / "banana.wav"
    assert ebs("decode", banana, "-w", "yes,six") == (0, f"{banana}\t(no_match)\n", "")
    assert ebs("decode", banana, "-w", "yes,six", "--threshold", 0).out.split("\t")[1] in ("yes", "six")


def test_explain(ebs, seven):
    assert '"seven" over "' in ebs("decode", seven, "--explain").out
    (record,) = ebs("decode", seven, "--explain", "-f", "json").records
    assert record["explanation"]["winner"] == "seven"


def test_rule_lexicon_and_tags_reach_the_grammar(ebs, seven):
    Path("g.gram").write_text("#JSGF V1.0; grammar g; public <a> = sieben {7} | two; public <b> = two | go;")
    Path("own.dict").write_text("sieben S EH V AH N\n")
    common = ("decode", seven, "-g", "g.gram", "--lexicon", "own.dict")
    assert ebs(*common).out.rstrip().split("\t")[1::3] == ["sieben", "{7}"]
    assert "sieben" not in ebs(*common, "--rule", "b", "-n", 5).out


def test_clip_and_search_options_reach_the_decoder(ebs, seven):
    expected = Decoder(model=replace(Model.load("paper"), clip=True), word_penalty=3).decode(seven).to_dict()
    common = ("decode", seven, "-m", "paper", "--word-penalty", 3, "-f", "json")
    assert ebs(*common, "--clip").records == [expected]
    assert ebs(*common).records != [expected]


def test_a_channel_can_be_chosen(ebs, examples):
    (left, rate), (right, _) = (soundfile.read(examples / name) for name in ("six.wav", "seven.wav"))
    soundfile.write("both.wav", np.stack([np.resize(left, len(right)), right], 1), rate)
    heard = [ebs("decode", "both.wav", "--channel", channel).out.split("\t")[1] for channel in (0, 1)]
    assert heard == ["six", "seven"]


def test_standard_input_among_files_and_workers(ebs, seven, digits):
    run = ebs("decode", digits[0], "-", digits[1], "-j", 2, "-f", "json", stdin=seven.read_bytes())
    assert [record["text"] for record in run.records] == ["zero", "seven", "three"]


def test_segment_is_free_unless_given_a_grammar(ebs, seven, decoder):
    assert ebs("segment", seven, "-n", 2, "-f", "json").records == [
        decoder.segment(seven, n_best=2).to_dict()
    ]
    classes = ebs("segment", seven, "-w", "me").out.splitlines()[0].split("\t")[1].split("-")
    assert [label for label in classes if label != "SIL"] == ["SC", "V"]


def test_segmentations_differ_in_boundaries_only_on_request(ebs, seven):
    def strings(*more):
        (record,) = ebs("segment", seven, "-n", 8, "-f", "json", *more).records
        return {tuple(s["label"] for s in entry["segments"]) for entry in record["segmentations"]}

    assert len(strings("--boundaries")) < len(strings()) == 8


@pytest.mark.parametrize("kind", ["slf", "fst"])
def test_namesakes_get_their_own_files(ebs, examples, kind):
    for folder, word in (("a", "six"), ("b", "seven")):
        Path(folder).mkdir()
        shutil.copy(examples / f"{word}.wav", f"{folder}/my take.wav")
    run = ebs("decode", "a", "b", "--output-dir", "out", "--lattice-dir", "out", "--lattice-format", kind)
    assert run == (0, "", "")
    for stem, word in (("a_my_take", "six"), ("b_my_take", "seven")):
        assert Path(f"out/{stem}.txt").read_text().split("\t")[1] == word
        assert Lattice.read(f"out/{stem}.{kind}").best_path().words == (word,)


def test_the_output_name_chooses_the_format(ebs, seven):
    assert ebs("decode", seven, "-o", "out.ctm").code == 0
    assert Path("out.ctm").read_text().split()[::4] == ["seven", "seven"]


def test_inputs_are_never_overwritten(ebs, seven):
    shutil.copy(seven, "a.wav")
    Path("list.tsv").write_text("audio\na.wav\n")
    assert ebs("decode", "-o", "a.wav", seven).code == 2
    assert ebs("decode", "-o", "list.tsv", "list.tsv").code == 2
    assert Path("a.wav").read_bytes() == seven.read_bytes()
    assert Path("list.tsv").read_text() == "audio\na.wav\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-n 0", "from 1 to"),
        ("--threshold 2", "threshold"),
        ("--beam nan", "beam"),
        ("--jobs -1", "jobs"),
        ("-g digits -w yes", "not both"),
        ("-w sevn --no-guess", "did you mean"),
        ("-m absent.ebsm", "absent.ebsm"),
        ("--explain -f ctm", "--explain"),
        ("--lattice-format fst", "--lattice-dir"),
        ("second.wav -f textgrid", "--output-dir"),
        ("-o nowhere/out.txt", "nowhere/out.txt: No such file"),
        ("-o .", "directory"),
    ],
)
def test_a_bad_option_gets_one_line(ebs, seven, arguments, cause):
    code, out, err = ebs("decode", seven, *arguments.split())
    assert code != 0
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize(("format", "name"), [("text", "seven.txt"), ("textgrid", "seven.TextGrid")])
def test_labels_beside_the_recordings_are_not_replaced(ebs, seven, format, name):
    shutil.copy(seven, ".")
    assert ebs("decode", ".", "-f", format, "--output-dir", ".").code == 0
    Path(name).write_text("corrected by hand")
    code, _, err = ebs("decode", ".", "-f", format, "--output-dir", Path.cwd())
    assert (code, Path(name).read_text()) == (2, "corrected by hand")
    assert name in err


def test_a_grammar_in_the_output_folder_is_not_replaced(ebs, seven):
    Path("seven.txt").write_text("seven")
    code, _, err = ebs("decode", seven, "-g", "seven.txt", "--output-dir", ".")
    assert (code, Path("seven.txt").read_text()) == (2, "seven")
    assert "is an input" in err


@pytest.mark.parametrize("options", [("segment", "-m", "paper"), ("decode", "-g", "digit-classes")])
def test_a_ctm_of_phones_that_the_result_lacks_is_refused(ebs, seven, options):
    code, out, err = ebs(*options, seven, "-f", "ctm", "--tier", "phones")
    assert (code, out) == (1, "")
    assert "classes tier" in err


def test_our_own_ctm_labels_recordings_with_spaces_in_their_names(ebs, seven):
    shutil.copy(seven, "take 1.wav")
    Path("manifest.tsv").write_text("audio\ntake 1.wav\n")
    assert ebs("decode", "manifest.tsv", "--tier", "phones", "-o", "phones.ctm").code == 0
    (utterance,) = read_manifest("manifest.tsv", labels=True)
    assert [span.label for span in utterance.phones if span.label != "SIL"][:3] == ["S", "EH", "V"]


def test_a_trained_model_cannot_hide_behind_a_bundled_name(ebs, examples):
    code, _, err = ebs("train", examples, "-o", "default")
    assert (code, Path("default").exists()) == (2, False)
    assert "default.ebsm" in err


def test_a_batch_of_arrays_names_the_cure(decoder):
    with pytest.raises(OptionError, match="takes paths"):
        list(decode_batch(decoder, [np.zeros(16000)]))


def test_a_ctm_is_sorted_and_holds_one_sentence_a_recording(ebs, seven):
    for name in ("b.wav", "a-2.wav", "a.wav", "Z.wav"):
        shutil.copy(seven, name)
    lines = ebs("decode", "b.wav", "a-2.wav", "a.wav", "Z.wav", "-f", "ctm", "-n", 2).out.splitlines()
    assert [line.split()[0] for line in lines if not line.startswith(";;")] == ["Z", "a", "a-2", "b"]


@pytest.mark.parametrize("format", ["json", "textgrid"])
def test_a_long_list_is_the_same_from_a_worker(ebs, seven, decoder, format):
    shutil.copy(seven, "copy.wav")
    for jobs in (1, 2):
        folders = ("--output-dir", jobs, "--lattice-dir", jobs)
        assert ebs("segment", seven, "copy.wav", "-n", 700, "-f", format, *folders, "-j", jobs).code == 0
    alone, shared = ({path.name: path.read_bytes() for path in Path(jobs).iterdir()} for jobs in "12")
    assert alone == shared
    if format == "json":
        assert len(alone["seven.json"]) > 1 << 20
        assert json.loads(alone["seven.json"]) == decoder.segment(seven, n_best=700).to_dict()


def test_the_value_can_be_had_alone(ebs, seven, examples):
    Path("g.gram").write_text("#JSGF V1.0; grammar g; public <a> = seven {out.n = 7} | six {out = 'VI'};")
    inputs = (seven, examples / "banana.wav", examples / "six.wav", "-g", "g.gram")
    assert ebs("decode", *inputs, "-f", "value").out == '{"n": 7}\n\nVI\n'
    assert ebs("decode", *inputs).out.splitlines()[0].endswith('\tvalue {"n": 7}')
