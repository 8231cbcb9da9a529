"""Imports point up the table in docs/architecture.md, and form no circle."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "ebs_decoder"


def running(node):
    """``ast.walk``, without what only a type checker reads."""
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from running(child)


def imports_of(package, walk=running):
    """What each module imports from its own package, inside functions too."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package.rglob("*.py")
    }
    found = {module: set() for module in paths}
    for module, path in paths.items():
        home = module if path.stem == "__init__" else module.rpartition(".")[0]
        for node in walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), home)
                names = [f"{source}.{alias.name}" for alias in node.names]
                found[module] |= {name if name in paths else source for name in names}
    return {module: targets & paths.keys() for module, targets in found.items()}


def test_imports_point_one_way():
    imports = imports_of(PACKAGE, ast.walk)
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.split("## The package")[1].split("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    rank = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)/?`", row)}
    row_of = {module: rank[module.split(".")[1]] for module in imports if re.match(r"\w+\.(?!__)", module)}
    upward = [(m, target) for m in row_of for target in imports[m] if row_of.get(target, 0) > row_of[m]]
    assert len(row_of) > 100
    assert upward == []


def test_no_module_imports_itself_through_others():
    imports = imports_of(PACKAGE)
    assert sum(map(len, imports.values())) > 500
    TopologicalSorter(imports).prepare()


def test_a_circle_would_be_found(tmp_path):
    (tmp_path / "p" / "q").mkdir(parents=True)
    files = {"a": "def f():\n from .q import x", "q/__init__": "from . import b", "q/b": "from ..a import f"}
    for name, code in files.items():
        (tmp_path / "p" / f"{name}.py").write_text(code)
    with pytest.raises(CycleError):
        TopologicalSorter(imports_of(tmp_path / "p")).prepare()
