import re
from pathlib import Path

from ebs_decoder.grammar import Grammar, limits
from ebs_decoder.grammar.rules import builtin, tree

PAGE = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")


def test_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"`([\w.]+)`:\n\n```text\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(text, encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_table_of_built_ins():
    rows = re.findall(r"^\| `(\w+)` \| ([a-z ]+) \| `(.+)` \|$", PAGE, re.MULTILINE)
    grammars = {name: Grammar.load(f"builtin:{name}") for name in builtin.NAMES}
    assert {name for name, _, _ in rows} == set(grammars)
    for name, said, value in rows:
        assert str(grammars[name].interpret(said)[0]) == value


def test_stated_limits_are_the_real_ones():
    assert f"| {tree.MAX_SYMBOLS:,} |" in PAGE
    assert f"| {limits.MAX_NESTING} |" in PAGE
    assert f"from 1 to {builtin.MAX_LENGTH}," in PAGE
