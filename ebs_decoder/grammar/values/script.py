"""Parsing the subset of SISR that tags may use. Nothing here or in `evaluation` runs a tag as code."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from ..limits import MAX_NESTING

#: A kind, and then its parts:
#:   ("constant", value)           ("variable", name)        ("member", expression, keys)
#:   ("rule", name or None)        ("text", name or None)    ("own text",)      where None is the latest rule
#:   ("chain", first, ((operator, expression), ...))         ("object", pairs)  ("array", items)
Expression = tuple[Any, ...]

_LEXEME = re.compile(
    r"""(?:\s+|//[^\n]*|/\*.*?\*/)*+
    ( (?:[^\W\d]|\$)[\w$]* | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | \+\+ | -- | [-+*/=]= | /\*.* | ["'].* | . | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(r"(?:[^\W\d]|\$)[\w$]*")
_NUMBER = re.compile(r"\.?[0-9]")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=")
CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_KEYWORDS = {"if", "else", "for", "while", "do", "switch", "function", "return", "try", "delete", "typeof"}
_MAX_LENGTH = 100_000


class ScriptError(ValueError):
    """What is wrong with a tag. The caller knows where it stands."""


class Statement(NamedTuple):
    operator: str  # an assignment, "push", or "var" to declare without a value
    variable: str
    keys: tuple[Expression, ...]
    value: Expression


class Script(NamedTuple):
    statements: tuple[Statement, ...]
    declared: frozenset[str]
    used: tuple[str, ...]  # variables other than ``out``


@lru_cache(maxsize=4096)
def parse_script(text: str) -> Script:
    if len(text) > _MAX_LENGTH:
        raise ScriptError(f"it passes the limit of {_MAX_LENGTH:,} characters")
    return _Parser(text).script()


class _Parser:
    def __init__(self, text: str) -> None:
        self.lexemes = _LEXEME.findall(text)[::-1]  # the end of the tag is ""
        self.depth = 0
        self.declared: set[str] = set()
        self.used: list[str] = []

    def take(self, *choices: str) -> str | None:
        return self.lexemes.pop() if self.lexemes[-1] in choices else None

    def expect(self, *sequence: str) -> None:
        for lexeme in sequence:
            if not self.take(lexeme):
                raise self.unexpected(repr(lexeme))

    def unexpected(self, wanted: str) -> ScriptError:
        found = self.lexemes[-1]
        if found == "(":
            return ScriptError("functions cannot be called")
        return ScriptError(f"expected {wanted}, not {repr(found[:40]) if found else 'its end'}")

    def name(self, wanted: str = "a name") -> str:
        if not _NAME.fullmatch(self.lexemes[-1]):
            raise self.unexpected(wanted)
        return self.lexemes.pop()

    def script(self) -> Script:
        statements = []
        while self.lexemes[-1]:
            if self.take("var"):
                statements.append(self.declaration())
                while self.take(","):
                    statements.append(self.declaration())
            elif not self.take(";"):
                statements.append(self.assignment())
        return Script(tuple(statements), frozenset(self.declared), tuple(self.used))

    def declaration(self) -> Statement:
        name = self.name()
        self.declared.add(name)
        if self.take("="):
            return Statement("=", name, (), self.sum())
        return Statement("var", name, (), ("constant", None))

    def assignment(self) -> Statement:
        kind, *variable = self.subject(self.name("an assignment"))
        if kind != "variable":
            raise ScriptError("only out and declared variables can be assigned to")
        keys = self.keys()
        if keys[-1:] == (("constant", "push"),) and self.take("("):
            statement = Statement("push", variable[0], keys[:-1], self.sum())
            self.expect(")")
            return statement
        if operator := self.take(*_ASSIGNMENTS):
            return Statement(operator, variable[0], keys, self.sum())
        raise self.unexpected("'='")

    def sum(self) -> Expression:
        self.depth += 1
        if self.depth > MAX_NESTING // 2:
            raise ScriptError(f"brackets nest past the limit of {MAX_NESTING // 2}")
        expression = self.chain(lambda: self.chain(self.signed, "*", "/"), "+", "-")
        self.depth -= 1
        return expression

    def chain(self, operand: Callable[[], Expression], *operators: str) -> Expression:
        first, rest = operand(), []
        while operator := self.take(*operators):
            rest.append((operator, operand()))
        return ("chain", first, tuple(rest)) if rest else first

    def signed(self) -> Expression:
        if sign := self.take("-", "+"):
            return "chain", self.atom(), (("*", ("constant", float(f"{sign}1"))),)
        return self.atom()

    def atom(self) -> Expression:
        if _NUMBER.match(self.lexemes[-1]):
            return "constant", float(self.lexemes.pop())
        if _STRING.fullmatch(self.lexemes[-1]):
            return "constant", _unquote(self.lexemes.pop())
        if self.take("("):
            inner = self.sum()
            self.expect(")")
            return inner
        if self.take("["):
            return "array", self.listed(self.sum, "]")
        if self.take("{"):
            return "object", self.listed(self.pair, "}")
        if self.take("new"):
            if not (kind := self.take("Object", "Array")):
                raise self.unexpected("Object or Array")
            if self.take("("):
                self.expect(")")
            return kind.lower(), ()
        subject, keys = self.subject(self.name("a value")), self.keys()
        return ("member", subject, keys) if keys else subject

    def listed(self, item: Callable[[], Any], closing: str) -> tuple[Any, ...]:
        items = []
        while not self.take(closing):
            items.append(item())
            if self.lexemes[-1] != closing:
                self.expect(",")
        return tuple(items)

    def pair(self) -> tuple[Expression, Expression]:
        key = ("constant", self.name()) if _NAME.fullmatch(self.lexemes[-1]) else self.sum()
        self.expect(":")
        return key, self.sum()

    def subject(self, name: str) -> Expression:
        if name in _KEYWORDS:
            raise ScriptError(f"{name!r} cannot be used")
        if name in CONSTANTS:
            return "constant", CONSTANTS[name]
        if name == "rules":
            return "rule", self.rule_name()
        if name == "meta":
            if own := self.lexemes[-3:] == ["(", "current", "."]:
                self.expect(".", "current", "(", ")")
            text = ("own text",) if own else ("text", self.rule_name())
            self.expect(".", "text")
            return text
        # Drafts of SISR, and the grammars written to them, have $, $$ and $name.
        if name in ("out", "$"):
            return "variable", "out"
        if name.startswith("$"):
            return "rule", None if name == "$$" else name[1:]
        self.used.append(name)
        return "variable", name

    def rule_name(self) -> str | None:
        if self.take("["):
            if not _STRING.fullmatch(self.lexemes[-1]):
                raise self.unexpected("a rule's name in quotes")
            name = _unquote(self.lexemes.pop())
            self.expect("]")
            return name
        self.expect(".")
        name = self.name()
        if name == "latest" and self.take("("):
            self.expect(")")
            return None
        return name

    def keys(self) -> tuple[Expression, ...]:
        keys: list[Expression] = []
        while opening := self.take(".", "["):
            keys.append(("constant", self.name()) if opening == "." else self.sum())
            if opening == "[":
                self.expect("]")
        return tuple(keys)


def _unquote(string: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _ESCAPED.get(escape[3], escape[3])

    # An escape is a UTF-16 unit: pairs are joined, and a lone half could be written to no file.
    return _ESCAPE.sub(character, string[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
