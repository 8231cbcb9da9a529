"""Parsing one JSGF 1.0 file."""

import re
from typing import Any

from lark import Token

from ...errors import GrammarError
from . import tree
from .syntax import parse, place
from .tree import Node, Reference, Repeat, Rule, RuleFile, TagText, Words

_SYNTAX = r"""
start: HEADER? name? imported* rule*
name: "grammar" WORD ";"
imported: "import" RULE ";"
rule: [PUBLIC] RULE "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: atom | atom (STAR | PLUS | TAG)+ -> postfixed
?atom: WORD | QUOTED | RULE | "(" choice ")" | "[" choice "]" -> optional

HEADER.2: /#JSGF[^;\n]*;?/i
PUBLIC: "public"
STAR: "*"
PLUS: "+"
RULE: /<[^<>\s]+>/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
QUOTED: /"(\\.|[^"\\\n]+)*+"/
TAG: /\{(\\[\s\S]|[^}\\]+)*+\}/
"""
_TERMINALS = {"WORD": "a word", "RULE": "a <rule>"}


def parse_jsgf(text: str, source: str) -> RuleFile:
    file = RuleFile(source, "JSGF")
    parts: list[Any] = parse(text, source, _SYNTAX, _TERMINALS).children
    for part in parts:
        if isinstance(part, Token):
            continue
        if part.data == "name":
            file.name = str(part.children[0])
        elif part.data == "imported":
            file.imports.append(Reference(part.children[0][1:-1], place(source, part.children[0])))
        else:
            public, token, body = part.children
            file.add(Rule(token[1:-1], public is not None, _node(body, source), place(source, token)))
    return file


def _node(parsed: Any, source: str) -> Node:
    if isinstance(parsed, Token):
        if parsed.type == "RULE":
            return Reference(parsed[1:-1], place(source, parsed))
        return Words(_unescape(parsed) if parsed.type == "QUOTED" else str(parsed), place(source, parsed))
    if parsed.data == "choice":
        options = [
            tree.series([_node(item, source) for item in option.children[1:]]) for option in parsed.children
        ]
        return tree.choice(list(zip(options, _weights(parsed.children, source), strict=True)))
    node = _node(parsed.children[0], source)
    if parsed.data == "optional":
        is_vosk_filler = isinstance(node, Words) and node.text.lower() == "unk"
        return Reference("unk", place(source, _first(parsed))) if is_vosk_filler else Repeat(node, 0, 1)
    for operator in parsed.children[1:]:
        if operator.type == "TAG":
            node = tree.Series([node, TagText(_unescape(operator), place(source, operator))])
        else:
            node = Repeat(node, int(operator.type == "PLUS"), None)
    return node


def _weights(options: list[Any], source: str) -> list[float]:
    written = [option.children[0] for option in options]
    if not any(written):
        return [1.0] * len(options)
    if not all(written):
        at = place(source, _first(options[written.index(None)]))
        raise GrammarError(f"{at}: this alternative has no weight; weight all of them or none")
    return [tree.parse_weight(token[1:-1], place(source, token)) for token in written]


def _first(parsed: Any) -> Token:
    return next(parsed.scan_values(lambda value: isinstance(value, Token)))


def _unescape(token: str) -> str:
    """The text inside quotes or braces."""
    return re.sub(r'\\([\\"{}])', r"\1", token[1:-1])
