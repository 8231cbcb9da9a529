"""Imports point up the table in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "ebs_decoder"


def test_imports_point_one_way():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = [line.split("|")[1] for line in page.splitlines() if line.startswith("| `")]
    rank = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)/?`", row)}
    upward, checked = [], 0
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        if parts[0].startswith("__"):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                targets = [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]
                upward += [(parts, target) for target in targets if rank[target] > rank[parts[0]]]
                checked += 1
    assert checked > 100
    assert upward == []
