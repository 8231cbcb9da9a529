"""Parsing one SRGS 1.0 file in its XML form. Expat reads nothing but the text that it is given."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from ...errors import GrammarError
from ..limits import MAX_NESTING, check_time, too_large
from . import srgs, tree
from .tree import MAX_SYMBOLS, SPECIAL, Node, Reference, Rule, RuleFile, TagText, Words

_EXPANSIONS = {"item", "one-of", "ruleref", "token", "tag"}
_CHILDREN = {
    "grammar": {"rule", "tag"},
    "rule": _EXPANSIONS,
    "item": _EXPANSIONS,
    "one-of": _EXPANSIONS - {"tag"},
}
_SKIPPED = {"example", "lexicon", "meta", "metadata"}
_DECLARATION = re.compile(r"\A(\s*)(<\?xml\s[^>]*>)")
_MAX_ENTITY_TEXT = 10_000_000


@dataclass
class _Element:
    name: str
    attributes: dict[str, str]
    place: str
    children: list[tuple[Node, float]] = field(default_factory=list)  # with their weights


def parse_xml(text: str, source: str) -> RuleFile:
    if text.count("<") > MAX_SYMBOLS:
        raise too_large(source, MAX_SYMBOLS, "XML tags in one file")
    reader = _Reader(source, text.count("&"))
    try:
        # Text pasted into a program often starts with a new line, where XML allows none.
        reader.parser.Parse(_DECLARATION.sub(r"\2\1", text), True)
    except expat.ExpatError as error:
        place = f"{source}:{error.lineno}:{error.offset + 1}"
        raise GrammarError(f"{place}: not well-formed XML: {expat.ErrorString(error.code)}") from None
    except UnicodeError:
        raise GrammarError(f"{source}: not Unicode text") from None
    return reader.file


class _Reader:
    def __init__(self, source: str, entity_uses: int) -> None:
        self.file = RuleFile(source, "SRGS")
        self.entity_uses = entity_uses  # at most
        self.prefix = ""
        self.open: list[_Element] = []
        self.skipping = 0  # how many elements deep
        self.text: list[str] = []
        self.text_place = ""
        self.words = 0
        parser = self.parser = expat.ParserCreate()
        parser.specified_attributes = True
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.characters
        parser.EntityDeclHandler = self.entity
        parser.SkippedEntityHandler = self.unknown_entity

    @property
    def place(self) -> str:
        return f"{self.file.source}:{self.parser.CurrentLineNumber}:{self.parser.CurrentColumnNumber + 1}"

    def entity(self, name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None:
            raise GrammarError(f"{self.place}: the entity {name} is external, and those are never read")
        nested = is_parameter or re.search("&(?!#|amp;|lt;|gt;|quot;|apos;)|<", value)
        if nested or len(value) * self.entity_uses > _MAX_ENTITY_TEXT:
            raise GrammarError(
                f"{self.place}: the entity {name} could expand without bound; it must be short, plain text"
            )

    def unknown_entity(self, name: str, _: bool) -> None:
        raise GrammarError(f"{self.place}: the entity {name} is not defined in this file")

    def start(self, written: str, attributes: dict[str, str]) -> None:
        check_time(self.file.source)
        prefix, _, name = written.rpartition(":")
        if not self.open:
            self.prefix = prefix
            self.start_grammar(name, attributes)
        elif self.skipping or prefix != self.prefix or name in _SKIPPED:
            if not self.skipping and name == "meta" and attributes.get("name") == "base":
                self.file.base = self.file.base or attributes.get("content", "")
            if not self.skipping and name == "lexicon":
                srgs.skip_lexicon(self.place)
            self.skipping += 1
            self.text.append(" ")
            return
        elif name not in _CHILDREN.get(self.open[-1].name, ()):
            raise GrammarError(f"{self.place}: SRGS has no <{name}> inside <{self.open[-1].name}>")
        elif len(self.open) > MAX_NESTING:
            raise GrammarError(f"{self.place}: elements nest past the limit of {MAX_NESTING}")
        else:
            self.add_words(self.open[-1])
        self.open.append(_Element(name, attributes, self.place))

    def start_grammar(self, name: str, attributes: dict[str, str]) -> None:
        if name != "grammar":
            raise GrammarError(f"{self.place}: an SRGS file is one <grammar> element, not <{name}>")
        srgs.check_mode(attributes.get("mode", "voice"), self.place)
        srgs.check_language(attributes.get("xml:lang", "en"), self.place)
        self.file.tag_format = attributes.get("tag-format", "")
        self.file.base = attributes.get("xml:base", "")
        if root := attributes.get("root", "").strip().removeprefix("#"):
            self.file.root = Reference(f"#{root}", self.place)

    def characters(self, text: str) -> None:
        if not self.skipping:
            self.text.append(text)
            if not self.text_place and not text.isspace():
                self.text_place = self.place

    def take_text(self) -> tuple[str, str]:
        taken = "".join(self.text), self.text_place
        self.text, self.text_place = [], ""
        return taken

    def add_words(self, element: _Element) -> None:
        text, place = self.take_text()
        if not place:
            return
        if element.name not in ("rule", "item", "token"):
            hint = "; put each alternative in an <item>" if element.name == "one-of" else ""
            raise GrammarError(f"{place}: words cannot stand directly inside <{element.name}>{hint}")
        self.words += len(text.split(maxsplit=MAX_SYMBOLS))
        if self.words > MAX_SYMBOLS:
            raise too_large(self.file.source, MAX_SYMBOLS, "words in one file")
        element.children.append((Words(text.replace('"', " "), place), 1.0))

    def end(self, _: str) -> None:
        if self.skipping:
            self.skipping -= 1
            return
        element = self.open.pop()
        if element.name == "tag":
            tag = TagText(self.take_text()[0], element.place)
            if len(self.open) == 1:
                self.file.header_tags.append(tag)
            else:
                self.open[-1].children.append((tag, 1.0))
            return
        self.add_words(element)
        if element.name == "rule":
            self.file.add(_rule(element))
        elif element.name != "grammar":
            weight = tree.parse_weight(element.attributes.get("weight", "1"), element.place)
            self.open[-1].children.append((_node(element), weight))


def _rule(element: _Element) -> Rule:
    name = element.attributes.get("id", "").strip()
    if not name:
        raise GrammarError(f"{element.place}: this <rule> has no id")
    if not element.children:
        raise GrammarError(f"{element.place}: the rule {name} is empty")
    return Rule(name, element.attributes.get("scope", "").lower() == "public", _node(element), element.place)


def _node(element: _Element) -> Node:
    attributes = element.attributes
    if element.name == "one-of":
        return tree.choice(element.children)
    if element.name == "ruleref":
        special = attributes.get("special", "").upper()
        if ("uri" in attributes) == (special in SPECIAL):
            raise GrammarError(
                f"{element.place}: a <ruleref> needs either a uri, or special set to NULL, VOID or GARBAGE"
            )
        return SPECIAL.get(special) or Reference(attributes["uri"].strip(), element.place)
    node = tree.series([child for child, _ in element.children])
    if "repeat" in attributes:
        return srgs.repeat(node, attributes["repeat"], attributes.get("repeat-prob"), element.place)
    return node
