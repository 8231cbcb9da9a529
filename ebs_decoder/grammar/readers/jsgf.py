"""What JSGF rules mean: names, imports, weights and repeats."""

import math
import os
import re
from pathlib import Path
from typing import Any

from lark import Token

from ...errors import GrammarError
from ..automaton import Automaton, Tag
from ..text import parse_number, read_bytes, read_text
from .jsgf_syntax import JsgfFile, Rule, parse_jsgf, unescape
from .rules import ENTRY, EXIT, Call, expand_rules

_ENCODING = re.compile(rb"\s*#JSGF[ \t]+[^\s;]+[ \t]+([-\w]+)", re.IGNORECASE)
_GRAMMAR_NAME = re.compile(r"[-\w$]{1,100}(\.[-\w$]{1,100}){0,20}")


def read_jsgf_file(path: Path, rule: str | None) -> Automaton:
    reader = _Reader()
    return reader.read(reader.load(path), rule)


def read_jsgf(text: str, folder: Path, rule: str | None) -> Automaton:
    reader = _Reader()
    file = parse_jsgf(text, "JSGF")
    reader.folders[file] = folder
    return reader.read(file, rule)


class _Reader:
    def __init__(self) -> None:
        self.files: dict[Path, JsgfFile] = {}
        self.folders: dict[JsgfFile, Path] = {}
        self.imports: dict[JsgfFile, list[tuple[JsgfFile, Rule]]] = {}
        self.calls: dict[Rule, Call] = {}
        self.pending: list[tuple[JsgfFile, Rule]] = []

    def read(self, file: JsgfFile, rule: str | None) -> Automaton:
        self.imported(file)
        roots = [self.call(file, root) for root in _roots(file, rule)]
        bodies = {}
        for home, called in self.pending:  # grows as rules call others
            body = bodies[self.calls[called]] = Automaton(called.place, states=2, final={EXIT: 0.0})
            self.build(home, called.body, body, ENTRY, EXIT)
        return expand_rules(bodies, roots, file.source)

    def load(self, path: Path) -> JsgfFile:
        if path.resolve() not in self.files:
            declared = _ENCODING.match(read_bytes(path))
            file = parse_jsgf(
                read_text(path, encoding=declared[1].decode() if declared else "UTF-8"), str(path)
            )
            self.files[path.resolve()] = file
            self.folders[file] = path.parent
        return self.files[path.resolve()]

    def call(self, file: JsgfFile, rule: Rule) -> Call:
        if rule not in self.calls:
            self.calls[rule] = Call(rule.name, rule.place)
            self.pending.append((file, rule))
        return self.calls[rule]

    def build(self, file: JsgfFile, node: Any, body: Automaton, source: int, target: int) -> None:
        """Add paths from ``source`` to ``target``. None enters the first or leaves the second."""
        if isinstance(node, Token):
            if node.type != "RULE":
                body.add_phrase(
                    source, target, unescape(node) if node.type == "QUOTED" else str(node), file.place(node)
                )
            elif node != "<VOID>":
                body.add_arc(source, target, None if node == "<NULL>" else self.call(*self.find(file, node)))
        elif node.data == "optional":
            body.add_arc(source, target)
            self.build(file, node.children[0], body, source, target)
        elif node.data == "postfixed":
            first, last = body.add_state(), body.add_state()
            self.build(file, node.children[0], body, first, last)
            for operator in node.children[1:]:
                first, last = _apply(operator, body, first, last)
            body.add_arc(source, first)
            body.add_arc(last, target)
        else:
            for option, weight in zip(node.children, _weights(file, node.children), strict=True):
                if weight == -math.inf:
                    continue
                items = option.children[1:]
                states = [
                    body.add_state() if weight else source,
                    *(body.add_state() for _ in items[1:]),
                    target,
                ]
                if weight:
                    body.add_arc(source, states[0], None, weight)
                for item, before, after in zip(items, states, states[1:], strict=False):
                    self.build(file, item, body, before, after)

    def find(self, file: JsgfFile, token: Token) -> tuple[JsgfFile, Rule]:
        """The rule that a reference names. A file's own rules come before imported ones."""
        grammar, _, name = token[1:-1].rpartition(".")
        for own in (token[1:-1], name if _is_named(file, grammar) else ""):
            if own in file.rules:
                return file, file.rules[own]
        found = [
            (home, rule)
            for home, rule in self.imported(file)
            if rule.name == name and (not grammar or _is_named(home, grammar))
        ]
        if len(found) > 1:
            choices = " or ".join(f"<{home.name or Path(home.source).stem}.{name}>" for home, _ in found)
            raise GrammarError(f"{file.place(token)}: {token} is ambiguous; write {choices}")
        if not found and (not grammar or name == "*"):
            raise GrammarError(f"{file.place(token)}: {token} is not defined; {_list_rules(file)}")
        return (found or self.public_rules(file, token))[0]

    def imported(self, file: JsgfFile) -> list[tuple[JsgfFile, Rule]]:
        if file not in self.imports:
            found = (pair for token in file.imports for pair in self.public_rules(file, token))
            self.imports[file] = list(dict.fromkeys(found))
        return self.imports[file]

    def public_rules(self, file: JsgfFile, token: Token) -> list[tuple[JsgfFile, Rule]]:
        """What ``<grammar.rule>`` or ``<grammar.*>`` names in another file."""
        grammar, _, name = token[1:-1].rpartition(".")
        if not _GRAMMAR_NAME.fullmatch(grammar):
            raise GrammarError(f"{file.place(token)}: {token} should read like <grammar.rule> or <grammar.*>")
        folder = self.folders[file]
        stems = (grammar.replace(".", "/"), grammar, grammar.rpartition(".")[2])
        paths = [folder / f"{stem}{suffix}" for stem in stems for suffix in (".gram", ".jsgf")]
        # A grammar in a package folder finds other packages from the top of the tree.
        paths.append(folder.joinpath(*[".."] * file.name.count("."), f"{stems[0]}.gram"))
        path = next(filter(os.path.isfile, paths), None)
        if path is None:
            raise GrammarError(f"{file.place(token)}: cannot import {token}: there is no file {paths[0]}")
        home = self.load(path)
        found = [(home, rule) for rule in home.rules.values() if rule.public and name in ("*", rule.name)]
        if not found and name != "*":
            raise GrammarError(f"{file.place(token)}: {path} has no public rule <{name}>")
        return found


def _roots(file: JsgfFile, name: str | None) -> list[Rule]:
    if name is None:
        if public := [rule for rule in file.rules.values() if rule.public]:
            return public
        raise GrammarError(f"{file.source}: no rule is public; {_list_rules(file)}")
    name = name.removeprefix("<").removesuffix(">")
    grammar, _, simple = name.rpartition(".")
    if rule := file.rules.get(simple if _is_named(file, grammar) else name):
        return [rule]
    raise GrammarError(f"{file.source}: there is no rule <{name}>; {_list_rules(file)}")


def _list_rules(file: JsgfFile) -> str:
    return (
        f"the rules are {', '.join(f'<{name}>' for name in file.rules)}"
        if file.rules
        else "there are no rules"
    )


def _is_named(file: JsgfFile, grammar: str) -> bool:
    return bool(grammar) and grammar in (file.name, file.name.rpartition(".")[2], Path(file.source).stem)


def _apply(operator: Token, body: Automaton, first: int, last: int) -> tuple[int, int]:
    """Wrap the paths from ``first`` to ``last`` in a repeat or a tag, and return their new ends."""
    before, after = body.add_state(), body.add_state()
    body.add_arc(before, first)
    body.add_arc(last, after, Tag(unescape(operator)) if operator.type == "TAG" else None)
    if operator.type != "TAG":
        body.add_arc(last, first)
    if operator.type == "STAR":
        body.add_arc(before, after)
    return before, after


def _weights(file: JsgfFile, options: list[Any]) -> list[float]:
    """Natural logs, with 0 for the heaviest, so that equal weights mean the same as none."""
    written = [option.children[0] for option in options]
    if not any(written):
        return [0.0] * len(options)
    values = []
    for option, token in zip(options, written, strict=True):
        if token is None:
            first = next(option.scan_values(lambda value: isinstance(value, Token)))
            raise GrammarError(
                f"{file.place(first)}: this alternative has no weight; weight all of them or none"
            )
        value = parse_number(token[1:-1].strip().rstrip("fFdD"))  # Java's 8f
        if value is None or not 0 <= value < math.inf:
            raise GrammarError(f"{file.place(token)}: a weight must be a number, 0 or more, not {token}")
        values.append(value)
    best = max(values)
    return [math.log(value) - math.log(best) if value else -math.inf for value in values]
