"""The examples in docs/lattices.md run."""

import re

from ebs_decoder.lattice import Lattice


def test_the_examples_run(examples, tmp_path, monkeypatch):
    page = (examples.parent / "docs" / "lattices.md").read_text(encoding="utf-8")
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert Lattice.read("seven.slf").best_path().words == ("seven",)
    assert len(names["trellis"].best.units) == len(names["so_far"].path.units) == 100
