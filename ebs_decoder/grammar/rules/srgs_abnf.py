"""Parsing one SRGS 1.0 file in its ABNF form."""

import re
from typing import Any

from lark import Token

from ...errors import GrammarError
from . import srgs, tree
from .syntax import parse, place
from .tree import NULL, SPECIAL, Node, Reference, Repeat, Rule, RuleFile, TagText, Words

_SYNTAX = r"""
start: HEADER? (declaration | rule)*
?declaration: "language" (WORD | QUOTED) ";" -> language
    | "mode" WORD ";" -> mode
    | "root" RULE ";" -> root
    | "tag-format" (ANGLED | QUOTED) ";" -> tag_format
    | "base" ANGLED ";" -> base
    | "lexicon" ANGLED ";" -> lexicon
    | ("meta" | "http-equiv") META "is" META ";" -> meta
    | TAG ";" -> header_tag
rule: [PUBLIC | PRIVATE] RULE "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: atom | item ANGLED -> repeated
?atom: (WORD | QUOTED | RULE | URI | group) _LANGUAGE? | TAG
?group: "(" choice ")" | "[" choice "]" -> optional | "(" ")" -> empty | "[" "]" -> empty

HEADER.2: /#ABNF[^;\n]*;?/i
PUBLIC: "public"
PRIVATE: "private"
RULE: /\$[^\s;=|*+?<>()\[\]{}\/"!$]+/
URI: /\$<[^<>]*>(~<[^<>]*>)?/
ANGLED: /<[^<>]*>(~<[^<>]*>)?/
_LANGUAGE: /![-\w]+/
WORD: /[^\s;=|*+?<>()\[\]{}\/"!$]+/
QUOTED: /"[^"]*"/
META: /"[^"]*"|'[^']*'/
TAG: /\{!\{[\s\S]*?\}!\}|\{(?!!\{)[^}]*\}/
"""
_TERMINALS = {"WORD": "a word", "RULE": "a $rule", "META": "a quoted string"}
_REPEAT = re.compile(r"<([^/]*)/([^/]*)/\s*>")
_DTMF = re.compile(r"\bmode\s+dtmf\s*;", re.IGNORECASE)


def parse_abnf(text: str, source: str) -> RuleFile:
    file = RuleFile(source, "SRGS")
    try:
        parts: list[Any] = parse(text, source, _SYNTAX, _TERMINALS).children
    except GrammarError:
        if _DTMF.search(text):  # whose keys, such as *, are no words
            raise srgs.dtmf_refusal(source) from None
        raise
    for part in parts:
        if isinstance(part, Token):
            continue
        if part.data == "rule":
            scope, token, body = part.children
            file.add(Rule(token[1:], scope == "public", _node(body, source), place(source, token)))
        else:
            _declare(file, part.data, *part.children)
    return file


def _declare(file: RuleFile, kind: str, token: Token, content: str = "") -> None:
    at = place(file.source, token)
    if kind == "mode":
        srgs.check_mode(token, at)
    elif kind == "language":
        srgs.check_language(token.strip('"'), at)
    elif kind == "lexicon":
        srgs.skip_lexicon(at)
    elif kind == "root":
        if file.root:
            raise GrammarError(f"{at}: the root is already declared, at {file.root.place}")
        file.root = Reference(f"#{token[1:]}", at)
    elif kind == "tag_format":
        file.tag_format = token[1:-1].strip()
    elif kind == "base":
        file.base = _inside_angles(token)
    elif kind == "meta" and token[1:-1] == "base":
        file.base = file.base or content[1:-1]
    elif kind == "header_tag":
        file.header_tags.append(_tag(token, at))


def _node(parsed: Any, source: str) -> Node:
    repeats = []
    while not isinstance(parsed, Token) and parsed.data == "repeated":
        parsed, written = parsed.children
        repeats.append(written)
    node = _leaf(parsed, place(source, parsed)) if isinstance(parsed, Token) else _group(parsed, source)
    for written in reversed(repeats):
        found = _REPEAT.fullmatch(written)
        times, probability = found.groups() if found else (written[1:-1], None)
        node = srgs.repeat(node, times, probability, place(source, written))
    return node


def _group(parsed: Any, source: str) -> Node:
    if parsed.data == "empty":
        return NULL
    if parsed.data == "optional":
        return Repeat(_group(parsed.children[0], source), 0, 1)
    options = []
    for option in parsed.children:
        written, *items = option.children
        weight = tree.parse_weight(written[1:-1], place(source, written)) if written else 1.0
        options.append((tree.series([_node(item, source) for item in items]), weight))
    return tree.choice(options)


def _leaf(token: Token, at: str) -> Node:
    if token.type == "RULE":
        return SPECIAL.get(token[1:]) or Reference(f"#{token[1:]}", at)
    if token.type == "URI":
        return Reference(_inside_angles(token), at)
    return _tag(token, at) if token.type == "TAG" else Words(token.strip('"'), at)


def _tag(token: str, at: str) -> TagText:
    return TagText(token[3:-3] if token.startswith("{!{") else token[1:-1], at)


def _inside_angles(token: str) -> str:
    """Without the media type that may follow, since a file's form is told from its content."""
    return token[token.index("<") + 1 : token.index(">")].strip()
