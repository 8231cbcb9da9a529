import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from praatio import textgrid

from ebs_decoder import AudioError, Decoder, Grammar, Posteriors
from ebs_decoder.corpus.labels import LabelReader
from ebs_decoder.formats import to_ctm, to_json, to_text, to_textgrid, to_value


@pytest.fixture
def reopen(tmp_path):
    def read(result):
        path = tmp_path / "result.TextGrid"
        path.write_text(to_textgrid(result), encoding="utf-8")
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True, reportingMode="error")
        for tier in grid.tiers:
            if isinstance(tier, textgrid.IntervalTier):
                assert (tier.entries[0].start, tier.entries[-1].end) == pytest.approx((0, result.duration))
                assert all(entry.start < entry.end for entry in tier.entries)
                assert all(left.end == right.start for left, right in pairwise(tier.entries))
        return grid

    return read


def labelled(tier):
    return [(entry.label, entry.start, entry.end) for entry in tier.entries if entry.label]


def test_textgrid_holds_every_tier_of_every_hypothesis(decoder, seven, reopen):
    result = decoder.decode(seven, n_best=2)
    grid = reopen(result)
    for suffix, entry in zip(("", "-2"), result.hypotheses, strict=True):
        assert labelled(grid.getTier(f"words{suffix}")) == [word[:3] for word in entry.words]
        assert labelled(grid.getTier(f"phones{suffix}")) == list(entry.phones)
        assert labelled(grid.getTier(f"classes{suffix}")) == list(entry.segments)
        points = grid.getTier(f"landmarks{suffix}").entries
        assert len({point.time for point in points}) == len(points)
        marks = [(kind, point.time) for point in points for kind in point.label.split()]
        assert marks == [(mark.kind, mark.time) for mark in entry.landmarks]


def test_one_sample_is_written_without_an_exponent(decoder, reopen):
    assert reopen(decoder.decode(np.zeros(1), 16000)).maxTimestamp == 0.0000625


def test_no_samples_cannot_make_a_textgrid(decoder):
    empty = Posteriors(np.empty((0, 5)), ("SIL", "V", "SC", "ST", "Fr"), 0.01)
    with pytest.raises(AudioError, match="no samples"):
        to_textgrid(decoder.decode(empty))


def test_a_last_frame_past_the_end_is_cut(decoder, seven, reopen):
    result = decoder.segment(seven)
    end = result.paths[0].segments[-1].end - 0.00002
    assert reopen(replace(result, duration=end)).getTier("classes").entries[-1].end == pytest.approx(end)


@pytest.mark.parametrize("label", ["fünf", 'a"b'])
def test_labels_stay_text(seven, reopen, label):
    grammar = Grammar.from_words(["seven"])
    result = Decoder(replace(grammar, graph=replace(grammar.graph, words=(label,)))).decode(seven)
    assert labelled(reopen(result).getTier("words"))[0][0] == label
    assert to_ctm(result).split()[4] == label
    assert json.loads(to_json(result))["text"] == label
    assert to_text(result).split("\t")[1] == label


def test_a_rejected_word_is_not_passed_off_as_heard(examples, reopen):
    result = Decoder(Grammar.from_words("six")).decode(examples / "banana.wav")
    assert to_ctm(result) == ";; banana no_match\n"
    assert labelled(reopen(result).getTier("words")) == []
    assert "six" not in to_text(result).split("\t", 1)[1]


def test_ctm_has_six_fields_and_a_name_for_each_rank(decoder, seven):
    result = replace(decoder.decode(seven, n_best=2), audio="some folder/my take.wav")
    best, second = to_ctm(result).splitlines()
    assert second.startswith(";; ")  # or sclite would abort
    rows = [best.split(), second.split()[1:]]
    assert [row[:2] for row in rows] == [["my_take", "1"], ["my_take#2", "1"]]
    for (*_, start, length, word, confidence), entry in zip(rows, result.hypotheses, strict=True):
        (said,) = entry.words
        assert word == said.word
        expected = pytest.approx((said.start, said.end - said.start, said.confidence), abs=1e-3)
        assert (float(start), float(length), float(confidence)) == expected


def test_phones_can_be_read_back_as_training_labels(decoder, seven, tmp_path):
    result = decoder.decode(seven, n_best=2)
    for name, text in (("x.ctm", to_ctm(result, tier="phones")), ("x.TextGrid", to_textgrid(result))):
        (tmp_path / name).write_text(text)
        spans = LabelReader(tmp_path).read(seven, tmp_path / name)
        phones = result.hypotheses[0].phones
        assert spans[: len(phones)] == phones


def test_a_name_cannot_break_a_line(decoder, seven):
    result = replace(decoder.decode(seven), audio="a\tb\nc.wav")
    assert to_text(result).splitlines()[0].split("\t")[:2] == [r"a\tb\nc.wav", "seven"]
    assert len(to_json(result).splitlines()) == len(to_ctm(result).splitlines()) == 1


def test_detections_in_every_format(examples, reopen):
    result = Decoder(Grammar.from_words("four,nine"), threshold=0.5).spot(examples / "digit-string.wav")
    found = [(each.text, each.start, each.end) for each in result.detections]
    names = [text for text, _, _ in found]
    assert names == ["four", "nine"] == to_value(result).split()
    assert [line.split("\t")[1] for line in to_text(result).splitlines()] == names
    assert [line.split()[4] for line in to_ctm(result).splitlines()] == names
    grid = reopen(result)
    assert labelled(grid.getTier("phrases")) == labelled(grid.getTier("words")) == found
    nothing = replace(result, audio="a.wav", status="no_match", detections=())
    assert (to_text(nothing), to_ctm(nothing), to_value(nothing)) == (
        "a.wav\t(no_match)\n",
        ";; a no_match\n",
        "",
    )
