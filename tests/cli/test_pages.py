"""The examples in the manual run as they are written."""

import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGES = (
    "../README.md",
    "cli.md",
    "batches.md",
    "python.md",
    "streams.md",
    "training.md",
    "alignment.md",
    "posteriors.md",
)


def blocks(language):
    pages = "".join((DOCS / name).read_text(encoding="utf-8") for name in PAGES)
    return re.findall(rf"^```{language}\n(.*?)^```", pages, re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch, examples):
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", "".join(blocks("sh")).splitlines())
def test_command(ebs, line):
    if " plot " in line:
        pytest.importorskip("matplotlib")
    code, out, err = ebs(*shlex.split(line, comments=True)[1:])
    assert code == 0
    assert err == "" or " train " in line or " align examples " in line  # which have notices
    assert out or len(list(Path().iterdir())) > 1


@pytest.mark.parametrize("source", blocks("python"), ids=lambda source: source.splitlines()[-1][:40])
def test_python(source, capsys):
    exec(source, {})
    assert capsys.readouterr().out
