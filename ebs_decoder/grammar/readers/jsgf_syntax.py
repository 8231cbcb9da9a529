"""Parsing one JSGF 1.0 file, with lark."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from ...errors import GrammarError
from ..limits import MAX_NESTING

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
QUOTED: /"(\\.|[^"\\\n])*"/
TAG: /\{(\\[\s\S]|[^}\\])*\}/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""
_EXPECTED = {
    **{"WORD": "a word", "RULE": "a <rule>", "SEMICOLON": "';'", "EQUAL": "'='", "VBAR": "'|'"},
    **{"RPAR": "')'", "RSQB": "']'"},
}
_UNCLOSED = {"{": "tag", '"': "quotation", "<": "rule name", "/": "weight or comment"}
_BRACKETS = {"LPAR": 1, "LSQB": 1, "RPAR": -1, "RSQB": -1}


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    public: bool
    body: Tree
    place: str


@dataclass(frozen=True, eq=False)
class JsgfFile:
    source: str  # for error messages
    name: str  # as declared, if it is
    imports: list[Token]
    rules: dict[str, Rule]

    def place(self, token: Token) -> str:
        return _place(self.source, token)


def parse_jsgf(text: str, source: str) -> JsgfFile:
    name, imports = "", []
    rules: dict[str, Rule] = {}
    for part in _parse(re.sub("\r\n?", "\n", text.removeprefix("\ufeff")), source).children:
        if isinstance(part, Token):
            continue
        if part.data == "name":
            name = str(part.children[0])
        elif part.data == "imported":
            imports.append(part.children[0])
        else:
            public, token, body = part.children
            rule = Rule(token[1:-1], public is not None, body, _place(source, token))
            if rule.name in rules:
                raise GrammarError(f"{rule.place}: {token} is already defined, at {rules[rule.name].place}")
            if rule.name in ("NULL", "VOID"):
                raise GrammarError(f"{rule.place}: {token} is a special rule, and cannot be defined")
            rules[rule.name] = rule
    return JsgfFile(source, name, imports, rules)


def unescape(token: str) -> str:
    """The text inside quotes or braces."""
    return re.sub(r'\\([\\"{}])', r"\1", token[1:-1])


def _place(source: str, at: Token | UnexpectedCharacters) -> str:
    return f"{source}:{at.line}:{at.column}"


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr")


def _parse(text: str, source: str) -> Any:
    parser = _parser().parse_interactive(text)
    depth, token = 0, None
    try:
        for token in parser.iter_parse():
            depth += _BRACKETS.get(token.type, 0)
            if depth > MAX_NESTING:
                raise GrammarError(f"{_place(source, token)}: brackets nest past the limit of {MAX_NESTING}")
        return parser.feed_eof(token)
    except UnexpectedCharacters as error:
        unclosed = _UNCLOSED.get(error.char)
        problem = f"this {unclosed} is not closed" if unclosed else f"unexpected {error.char!r}"
        raise GrammarError(f"{_place(source, error)}: {problem}") from None
    except UnexpectedToken as error:
        found = "end of file" if error.token.type == "$END" else repr(error.token[:40])
        accepted = parser.accepts()
        expected = " or ".join(text for name, text in _EXPECTED.items() if name in accepted)
        hint = "; is the ';' missing from the rule before?" if error.token == "=" else ""
        raise GrammarError(f"{_place(source, error.token)}: expected {expected}, not {found}{hint}") from None
