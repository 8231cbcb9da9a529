from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ebs_decoder import Grammar, Model


def test_compile_saves_draws_and_reports(ebs, seven):
    Path("words.txt").write_text("seven\nto\ntwo\none\nnine\n")
    run = ebs("compile", "words.txt", "-o", "words.ebsg", "--draw", "words.dot")
    assert f"{Grammar.load('words.txt').size.arcs} arcs" in run.out
    assert 'label="seven"' in Path("words.dot").read_text()
    assert ebs("decode", seven, "-g", "words.ebsg") == ebs("decode", seven, "-g", "words.txt")


@pytest.mark.parametrize(("model", "alike"), [("default", ["to, two"]), ("paper", ["to, two", "one, nine"])])
def test_compile_lists_what_the_model_cannot_tell_apart(ebs, model, alike):
    out = ebs("compile", "--words", "seven,to,two,one,nine", "--model", model).out
    listed = [set(line.strip().split(", ")) for line in out.splitlines() if line.startswith("  ")]
    assert sorted(map(sorted, listed)) == sorted(sorted(group.split(", ")) for group in alike)


def test_compile_refuses_a_graph_that_the_model_cannot_spell(ebs):
    paper = Model.load("paper")
    replace(paper, topology={s: ways for s, ways in paper.topology.items() if s != "ZH"}).save("no-zh.ebsm")
    code, _, err = ebs("compile", "-w", "measure", "-m", "no-zh.ebsm", "-o", "g.ebsg")
    assert (code, Path("g.ebsg").exists()) == (1, False)
    assert "ZH" in err


def test_plot_draws_an_excerpt_on_the_recordings_clock(decoder, seven):
    pytest.importorskip("matplotlib")
    from ebs_decoder.plot import plot

    samples, rate = soundfile.read(seven)
    figure = plot(decoder, np.concatenate([np.zeros(30 * rate), samples]), rate, start=30, n_best=3)
    assert {panel.get_xlim() for panel in figure.axes} == {figure.axes[0].get_xlim()}
    assert figure.axes[0].get_xlim() == pytest.approx((30, 30 + len(samples) / rate))
    (word,) = decoder.decode(seven).hypotheses[0].words
    first = figure.axes[-1].texts[0]
    assert first.get_text() == "seven"
    assert first.get_position()[0] == pytest.approx(30 + (word.start + word.end) / 2, abs=0.03)


def test_plot_writes_a_picture_or_names_the_limit(ebs):
    pytest.importorskip("matplotlib")
    soundfile.write(r"a $\x$.wav", np.zeros(21 * 8000), 8000)
    assert "--start and --end" in ebs("plot", r"a $\x$.wav").err
    assert ".png" in ebs("plot", r"a $\x$.wav", "-o", "a.wav").err
    run = ebs("plot", r"a $\x$.wav", "--end", 0.5)
    assert Path(run.out.strip()).read_bytes().startswith(b"\x89PNG")


def test_plot_aligns_a_transcript_and_shows_its_mismatches(ebs, decoder, clip, seven):
    pytest.importorskip("matplotlib")
    from ebs_decoder.plot import plot

    samples = np.concatenate([clip("seven"), clip("digit-string"), clip("banana"), clip("six")])
    text = "seven four one five nine two six and nothing more"
    words = plot(decoder, samples, 16000, transcript=text, start=1.1).axes[-1]
    labels = [each.get_text() for each in words.texts]
    assert labels[:6] == ["four", "one", "five", "nine", "two", "six"]
    assert "unspoken: and nothing more" in labels
    (filler,) = [box for box in words.patches if box.get_gid() == "filler"]
    assert filler.get_x() == pytest.approx(
        (len(clip("seven")) + len(clip("digit-string"))) / 16000 + 0.2, abs=0.1
    )
    assert ebs("plot", seven, "7", "--stress", "-o", "a.svg").code == 0
    assert "EH1" in Path("a.svg").read_text()
