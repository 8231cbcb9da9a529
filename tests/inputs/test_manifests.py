"""Manifests, label files and corpus folders."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from praatio import textgrid

from ebs_decoder.audio import load_audio
from ebs_decoder.corpus import Label, expand_inputs, read_corpus, read_manifest
from ebs_decoder.errors import DataError
from ebs_decoder.phonetics import PHONES
from ebs_decoder.scoring import class_string

CLEAN = "audio\tspeaker\ttext\na.wav\tann\tone two\nsub/b.wav\tbob\tno\n"
COMMAS = CLEAN.replace("\t", ",")
SAVED = {
    "clean": CLEAN,
    "commas": COMMAS,
    "spaced commas": CLEAN.replace("\t", " , "),
    "semicolons": CLEAN.replace("\t", ";"),
    "aligned with spaces": CLEAN.replace("\t", "   "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\").strip(),
    "titles": "Audio\nRecorded in May, by hand,,\n,,\n" + COMMAS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n\t\t\n"),
    "empty columns": "".join(f",{line},,\n" for line in COMMAS.splitlines()),
    "comments": "# a list\n" + CLEAN + "# more to come\n",
    "repeated header": CLEAN + CLEAN.splitlines()[0],
    "reordered": "Text,Notes,AUDIO,Speaker ID\none  two,x,a.wav,ann\nno,,sub/b.wav,bob\n",
    "unnamed last column": "audio,speaker,text,\na.wav,ann,one two,\nsub/b.wav,bob,no,\n",
    "line break in a cell": COMMAS.replace("one two", '"one\ntwo"'),
    "quotes between tabs": CLEAN.replace("one two", '"one two"'),
    "line break before the audio": 'text,audio,speaker\n"one\n\ntwo",a.wav,ann\nno,sub/b.wav,bob\n',
    "pasted with its fence": f"```\n{CLEAN}```\n",
    "quotes": '"audio","speaker","text"\n"a.wav", "ann" ,"one two"\n"sub/b.wav","bob","no"\n',
}
EIGHT = (Label("SIL", 0, 0.1), Label("EY", 0.1, 0.3), Label("T", 0.3, 0.5))
CTM = "a 1 0.00 0.10 sil\na 1 0.10 0.20 EY1\na 1 0.30 0.20 t_E 0.98\n"


@pytest.fixture(autouse=True)
def clips(write):
    return write("a.wav", rate=8000), write("sub/b.wav")


@pytest.fixture
def phones(write):
    return lambda table="audio\na.wav": read_manifest(write("m.tsv", table), labels=True)[0].phones


def grid(path, tiers, form="long_textgrid"):
    result = textgrid.Textgrid()
    for name, entries in tiers.items():
        result.addTier(textgrid.IntervalTier(name, entries, 0, 0.5))
    result.save(str(path), form, includeBlankSpaces=True)
    return path


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_manifest_as_people_save_it(write, clips, text):
    rows = [(u.audio, u.speaker, u.text, u.phones) for u in read_manifest(write("m.tsv", text))]
    assert rows == [(clips[0], "ann", "one two", None), (clips[1], "bob", "no", None)]


def test_speaker_and_text_are_optional(write):
    path = write("m.tsv", "audio\na.wav\nsub/b.wav\n")
    assert [(u.speaker, u.text) for u in read_manifest(path)] == [("a.wav", ""), ("sub/b.wav", "")]
    with pytest.raises(DataError, match="no 'text' column"):
        read_manifest(path, require_text=True)


def test_a_stray_quote_does_not_swallow_the_next_row(write):
    first, second = read_manifest(write("m.tsv", 'audio\ttext\na.wav\t"Don\'t, Ann.\nsub/b.wav\tNo!"\n'))
    assert first.text == "\"Don't, Ann."
    assert (first.words, second.words) == (("don't", "ann"), ("no",))


def test_one_error_names_every_bad_row(write):
    path = write("m.csv", 'audio,text\ngone.wav,a\na.wav,fine\n\na.wav,one, two\n,b\na.wav,"c\na.wav,d\n')
    with pytest.raises(DataError) as caught:
        read_manifest(path)
    expected = ["2: no such audio file", "5: 3 cells under 2", "6: the audio cell", "7: unbalanced quotes"]
    for line, start in zip(str(caught.value).split("\n"), expected, strict=True):
        assert line.startswith(f"{path}:{start}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("a.wav\tann\tone\n", "no header row"),
        ("audio\ttext\n", "no recordings"),
        ("audio,text,Text\na.wav,a,b", "two columns are named 'text'"),
        (CLEAN.encode("utf-16"), "save the file as UTF-8"),
        (CLEAN.encode("utf-16-le"), "save the file as UTF-8"),
    ],
)
def test_unusable_manifests(write, text, message):
    with pytest.raises(DataError, match=message):
        read_manifest(write("m.tsv", text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ctm", CTM),
        ("a.ctm", CTM.replace("a 1", "utt7 A")),
        ("a.ctm", "\n".join(reversed(CTM.splitlines()))),
        ("phones.ctm", f";; aligned\nb 1 0 1 SIL\n\n{CTM}".replace(" ", "\t").replace(".", ",")),
        ("phones.ctm.gz", gzip.compress(CTM.encode(), mtime=0)),
        ("a.PHN", "0 800 sp\r\n800 2400 ey\r\n2400 2400 sil\r\n2400 4000 T\r\n"),
    ],
)
def test_labels_are_found_and_normalised(write, phones, name, text):
    write(name, text)
    assert phones() == EIGHT


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_textgrid_labels_from_a_column(tmp_path, phones, form):
    tiers = {"words": [(0.1, 0.5, "eight")], "ann - phones": [(0.1, 0.3, "EY1"), (0.3, 0.5, "T")]}
    path = grid(tmp_path / "other.TextGrid", tiers, form)
    assert phones("audio,labels\na.wav,other.TextGrid") == EIGHT
    path.write_text("\n".join(path.read_text().splitlines()[: -4 if form == "long_textgrid" else -3]) + "\n")
    with pytest.raises(DataError, match=r"other\.TextGrid"):
        phones("audio,labels\na.wav,other.TextGrid")


def test_an_ambiguous_textgrid_is_refused(tmp_path, phones):
    grid(tmp_path / "a.TextGrid", {"x": [], "y": []})
    with pytest.raises(DataError, match="name one interval tier 'phones'"):
        phones()


def test_timit_labels_stay_timit(write, phones):
    write("a.phn", "0 800 H#\n800 900 q\n900 2400 ey\n2400 3000 tcl\n3000 4000 t\n")
    assert [span.label for span in phones()] == ["h#", "q", "ey", "tcl", "t"]


def test_unknown_sounds_are_left_unlabelled_and_rounding_is_mended(write, phones):
    write("a.ctm", "a 1 0 0.1 spn\na 1 0.1 0.21 AX\na 1 0.3 0.1 T\n")
    assert phones() == (Label("AH", 0.1, 0.31), Label("T", 0.31, 0.4))


def test_labels_are_optional_and_read_only_on_request(write, phones):
    assert phones() is None
    write("a.phn", "nonsense")
    assert read_manifest(write("m.tsv", CLEAN))[0].phones is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.phn", "0 0.1 sil\n1 2 t\n3 t\n", r"(?s)m.tsv:2: .*a.phn:1: .*whole samples.*a.phn:3"),
        ("a.phn", "", "holds no labels"),
        ("a.phn", "0 8000 sil\n8000 16000 t\n", "past the recording's end"),
        ("a.ctm", "a 1 0 0.1 eight\n", "a.ctm:1: 'eight' is not an ARPAbet"),
        ("a.ctm", "a 1 0 nan T\n", "cannot run from"),
        ("a.ctm", "a 1 0.5 -0.1 T\n", "cannot run from"),
        ("a.ctm", "a 1 0 0.3 T\na 1 0.1 0.3 S\n", "a.ctm:2: starts at 0.1 s"),
        ("phones.ctm", CTM.replace(" ", ","), "phones.ctm:1: expected"),
        ("phones.ctm.gz", gzip.compress(CTM.encode(), mtime=0)[:-9], "phones.ctm.gz"),
        ("a.TextGrid", "nonsense", "not a readable TextGrid"),
    ],
)
def test_bad_labels_are_named(write, phones, name, text, message):
    write(name, text)
    with pytest.raises(DataError, match=message):
        phones()


def test_namesakes_never_share_labels(write, phones):
    write("sub/a.wav")
    write("phones.ctm", CTM)
    with pytest.raises(DataError, match="'a' could mean"):
        phones("audio\na.wav\nsub/a.wav")


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_timit_as_distributed(write, tmp_path, case):
    for stem in ("train/dr1/fabc0/sa1", "train/dr1/fabc0/sx12", "test/dr2/mxyz0/si900"):
        write("c/" + case(f"timit/{stem}.wav"))
        write("c/" + case(f"timit/{stem}.txt"), "0 16000 Eight, then.\n")
        write("c/" + case(f"timit/{stem}.phn"), "0 8000 h#\n8000 16000 ey\n")
    rows = [(u.speaker, u.split, u.words) for u in read_corpus(tmp_path / "c")]
    assert rows == [("mxyz0", "test", ("eight", "then")), ("fabc0", "train", ("eight", "then"))]
    (only,) = read_corpus(tmp_path / "c", labels=True, split="train")
    assert (only.speaker, only.phones) == ("fabc0", (Label("h#", 0, 0.5), Label("ey", 0.5, 1)))
    with pytest.raises(DataError, match="only: test, train"):
        read_corpus(tmp_path / "c", split="dev")


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_tidigits_as_distributed(write, tmp_path, case):
    write("c/" + case("tidigits/train/man/ae/z9o1a.wav"), rate=20000)
    write("c/" + case("tidigits/test/woman/ae/7b.wav"), rate=20000)
    rows = [(u.speaker, u.split, u.text) for u in read_corpus(tmp_path / "c")]
    assert rows == [("woman-ae", "test", "seven"), ("man-ae", "train", "zero nine oh one")]


def test_a_folder_needs_a_manifest_or_a_known_layout(write, tmp_path):
    write("sub/1a.wav")  # one name in TIDIGITS' style does not make a folder TIDIGITS
    with pytest.raises(DataError, match="not a TIMIT or TIDIGITS folder"):
        read_corpus(tmp_path)
    write("manifest.tsv", CLEAN)
    assert len(read_corpus(tmp_path, split="train")) == 2


PIECES = [*'\t\n\r ,;|"#~\\\0.-\u2028', "audio", "text", "labels", "a.wav", "a", "1", "0.1", "inf", "h#", "T"]
PIECES += ["\N{SUPERSCRIPT TWO}", "x" * 300, "9" * 5000, "a 1 0 1 T\n", "0 10 t\n", "audio,labels\na.wav,"]


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_valid_records_or_a_data_error(write, phones, text):
    for name in ("f.tsv", "f.scp"):
        assert expand_inputs([write(name, text)])
    with suppress(DataError):
        assert read_manifest(write("f.tsv", text), labels=True)
    for name in ("f.phn", "f.ctm", "f.TextGrid"):
        write(name, text)
        with suppress(DataError):
            assert all(0 <= span.start < span.end < 2 for span in phones(f"audio,labels\na.wav,{name}"))


def test_the_examples_are_as_their_manifest_says(examples):
    utterances = read_manifest(examples / "manifest.tsv")
    assert {u.audio for u in utterances} == set(examples.glob("*.wav"))
    assert all(0.5 < load_audio(u.audio).duration < 5 for u in utterances)


def test_real_labels(speech):
    for utterance in read_manifest(speech / "dev/timit/manifest.tsv", labels=True):
        assert class_string(span.label for span in utterance.phones)[0] == "SIL"
    spelled = read_corpus(speech / "train/spelled", labels=True)
    assert {span.label for utterance in spelled for span in utterance.phones} <= set(PHONES)


CHRONOLOGICAL = """"Praat chronological TextGrid text file"
0 0.5   ! Time domain.
2   ! Number of tiers.
"TextTier" "notes" 0 0.5
"IntervalTier" "phones" 0 0.5

! phones:
2 0 6.25e-05
    ""
2 6.25e-05 0.5
    "EY1"

! notes:
1 0.2
    "a ""gr\u00fcn"" 2 ! note"
"""
SHORT = '"ooTextFile"\n"TextGrid"\n0\n0.5\n<exists>\n1\n"IntervalTier"\n"phones"\n0\n0.5\n2\n'
SHORT += '0\n6.25e-05\n""\n6.25e-05\n0.5\n"EY1"\n'


@pytest.mark.parametrize("text", [CHRONOLOGICAL, SHORT])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_textgrid_as_praat_saves_it(write, phones, text, encoding):
    write("a.TextGrid", text.encode(encoding))
    assert phones() == (Label("SIL", 0, 6.25e-05), Label("EY", 6.25e-05, 0.5))
    write("a.TextGrid", text[: text.rindex("6.25e-05") - 2])
    with pytest.raises(DataError, match="truncated"):
        phones()


def test_a_binary_textgrid_is_named(write, phones):
    write("a.TextGrid", b"ooBinaryFile\x08TextGrid\0")
    with pytest.raises(DataError, match="binary"):
        phones()
