"""The recipes in the manual run, and do what they say."""

import re

import pytest


@pytest.mark.parametrize(
    ("page", "place", "printed"),
    [
        ("recipes.md", 0, "Please say your five digits again.\nPIN 41592\n"),
        ("recipes.md", 1, "Listening\nCommand: no\n"),
        ("other-speech.md", 0, "stone bridge\n"),
    ],
)
def test_an_example_prints(examples, monkeypatch, capsys, page, place, printed):
    monkeypatch.chdir(examples.parent)
    text = (examples.parent / "docs" / page).read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[place], {})
    assert re.sub(r" \d+\.\d+", "", capsys.readouterr().out) == printed
