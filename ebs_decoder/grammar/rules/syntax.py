"""What the parsers of JSGF and ABNF share: running lark within limits, and wording its errors."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import islice

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from ...errors import GrammarError
from ..limits import MAX_NESTING, check_time, too_large
from .tree import MAX_SYMBOLS

SHARED_SYNTAX = r"""
WEIGHT: /\/[^\/*\n][^\/\n]*\//
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""
_SYMBOL = re.compile(
    r"//[^\n]*|/\*.*?(?:\*/|\Z)|/[\d.]+/|\{[^}]*\}?|<?[^\s;=|*+<>()\[\]{}/]+>?|\S", re.DOTALL
)
_EXPECTED = {"SEMICOLON": "';'", "EQUAL": "'='", "VBAR": "'|'", "RPAR": "')'", "RSQB": "']'"}
_UNCLOSED = {"{": "tag", '"': "quotation", "<": "angle bracket", "/": "weight or comment"}
_BRACKETS = {"LPAR": 1, "LSQB": 1, "RPAR": -1, "RSQB": -1}


def place(source: str, at: Token | UnexpectedCharacters) -> str:
    return f"{source}:{at.line}:{at.column}"


@cache
def _parser(syntax: str) -> Lark:
    return Lark(syntax + SHARED_SYNTAX, parser="lalr")


def parse(text: str, source: str, syntax: str, terminals: Mapping[str, str]) -> Tree:
    """``terminals`` says what to call those that an error may ask for."""
    # Counting is far quicker than parsing, so a file that could never be compiled is refused at once.
    if len(text) > MAX_SYMBOLS and any(islice(_SYMBOL.finditer(text), MAX_SYMBOLS, None)):
        raise too_large(source, MAX_SYMBOLS, "words and signs in one file")
    parser = _parser(syntax).parse_interactive(text)
    depth, token = 0, None
    try:
        for token in parser.iter_parse():
            check_time(source)
            depth += _BRACKETS.get(token.type, 0)
            if depth > MAX_NESTING:
                raise GrammarError(f"{place(source, token)}: brackets nest past the limit of {MAX_NESTING}")
        return parser.feed_eof(token)
    except UnexpectedCharacters as error:
        unclosed = _UNCLOSED.get(error.char)
        problem = f"this {unclosed} is not closed" if unclosed else f"unexpected {error.char!r}"
        raise GrammarError(f"{place(source, error)}: {problem}") from None
    except UnexpectedToken as error:
        found = "end of file" if error.token.type == "$END" else repr(error.token[:40])
        accepted = parser.accepts()
        expected = " or ".join(text for name, text in {**terminals, **_EXPECTED}.items() if name in accepted)
        hint = "; is the ';' missing from the rule before?" if error.token == "=" else ""
        raise GrammarError(f"{place(source, error.token)}: expected {expected}, not {found}{hint}") from None
