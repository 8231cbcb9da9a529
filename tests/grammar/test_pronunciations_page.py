import re
import warnings
from pathlib import Path

import pytest

from ebs_decoder.cli.app import run
from ebs_decoder.grammar import Grammar
from ebs_decoder.grammar.lexicon.vocabulary import MAX_GUESSES

PAGE = (Path(__file__).parents[2] / "docs/pronunciations.md").read_text(encoding="utf-8")


def test_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"`([\w.]+)`:\n\n```text\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(text, encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) > 3
    with warnings.catch_warnings():
        exec("\n".join(examples), {})
    assert f"{MAX_GUESSES:,} unknown words" in PAGE


def test_the_table_of_tokens_is_true():
    rows = re.findall(r"^\| (`.*) \| (.*) \|$", PAGE.split("| Typed |")[1], re.MULTILINE)
    assert len(rows) > 20
    for tokens, phrases in rows:
        for token in re.findall("`(.*?)`", tokens):
            grammar = Grammar.from_words([token], guess=False)
            assert all(grammar.sentence_weight(said.strip("`")) == 0 for said in phrases.split("; ")), token


def test_pronounce_prints_what_is_shown(capsys):
    words, shown = re.search(r"\$ ebs pronounce (.*?)\n(.*?)```", PAGE, re.DOTALL).groups()
    with pytest.raises(SystemExit, match="0"):
        run(["pronounce", *words.split()])
    assert capsys.readouterr().out.split() == shown.split()
