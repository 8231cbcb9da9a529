"""Which rule a name in a JSGF file means."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ...errors import GrammarError
from .tree import SPECIAL, Found, Node, Reference, RuleFile, Words

_GRAMMAR_NAME = re.compile(r"[-\w$]{1,100}(\.[-\w$]{1,100}){0,20}")


class JsgfNames:
    def __init__(self, load: Callable[[Path], RuleFile]) -> None:
        self.load = load
        self.imports: dict[RuleFile, dict[str, list[Found]]] = {}

    def find(self, file: RuleFile, reference: Reference) -> Found | Node:
        """A file's own rules come before imported ones, and those before the special rules."""
        written = reference.target
        grammar, _, name = written.rpartition(".")
        for own in (written, name if is_named(file, grammar) else ""):
            if own in file.rules:
                return file, file.rules[own]
        found = [
            (home, rule)
            for home, rule in self.imported(file).get(name, ())
            if not grammar or is_named(home, grammar)
        ]
        if len(found) > 1:
            choices = " or ".join(f"<{home.name or Path(home.source).stem}.{name}>" for home, _ in found)
            raise GrammarError(f"{reference.place}: <{written}> is ambiguous; write {choices}")
        if found or (grammar and name != "*"):
            return (found or self.public_rules(file, reference))[0]
        if written in SPECIAL or written.lower() == "unk":
            return SPECIAL.get(written, SPECIAL["GARBAGE"])
        if written.lower() == "sil":
            return Words("<sil>", reference.place)
        raise GrammarError(f"{reference.place}: <{written}> is not defined; {file.list_rules()}")

    def imported(self, file: RuleFile) -> dict[str, list[Found]]:
        """By their simple names."""
        if file not in self.imports:
            found = (pair for reference in file.imports for pair in self.public_rules(file, reference))
            self.imports[file] = {}
            for home, rule in dict.fromkeys(found):
                self.imports[file].setdefault(rule.name, []).append((home, rule))
        return self.imports[file]

    def public_rules(self, file: RuleFile, reference: Reference) -> list[Found]:
        """What ``<grammar.rule>`` or ``<grammar.*>`` names in another file."""
        written, place = f"<{reference.target}>", reference.place
        grammar, _, name = reference.target.rpartition(".")
        if not _GRAMMAR_NAME.fullmatch(grammar):
            raise GrammarError(f"{place}: {written} should read like <grammar.rule> or <grammar.*>")
        folder = file.folder
        if folder is None:
            raise GrammarError(f"{place}: cannot import {written}: this grammar may not refer to files")
        stems = (grammar.replace(".", "/"), grammar, grammar.rpartition(".")[2])
        paths = [folder / f"{stem}{suffix}" for stem in stems for suffix in (".gram", ".jsgf")]
        # A grammar in a package folder finds other packages from the top of the tree.
        paths.append(folder.joinpath(*[".."] * file.name.count("."), f"{stems[0]}.gram"))
        path = next(filter(os.path.isfile, paths), None)
        if path is None:
            raise GrammarError(f"{place}: cannot import {written}: there is no file {paths[0]}")
        home = self.load(path)
        found = [(home, rule) for rule in home.rules.values() if rule.public and name in ("*", rule.name)]
        if not found and name != "*":
            raise GrammarError(f"{place}: {path} has no public rule <{name}>")
        return found


def is_named(file: RuleFile, grammar: str) -> bool:
    return bool(grammar) and grammar in (file.name, file.name.rpartition(".")[2], Path(file.source).stem)
