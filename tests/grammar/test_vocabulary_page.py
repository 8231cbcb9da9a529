import re
from pathlib import Path

import pytest

from ebs_decoder.grammar import limits

PAGE = (Path(__file__).parents[2] / "docs/vocabulary.md").read_text(encoding="utf-8")


def test_examples_run(tmp_path, monkeypatch):
    pytest.importorskip("pynini")
    monkeypatch.chdir(tmp_path)
    files = re.findall(r"`([\w.]+)`:\n\n```text\n(.*?)```", PAGE, re.DOTALL)
    assert len(files) == PAGE.count("```text")
    for name, text in files:
        Path(name).write_text(text, encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_stated_limits_are_the_real_ones():
    for limit in (limits.MAX_NGRAMS, limits.MAX_WORD_ARCS, limits.MAX_PHONES):
        assert f"| {limit:,}" in PAGE
    assert f"| {limits.MAX_FILE_BYTES >> 20} MiB" in PAGE
    assert f"±{limits.MAX_WEIGHT:,}" in PAGE
