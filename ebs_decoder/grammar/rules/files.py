"""Reading a grammar of rules in any form, with the files and built-in grammars that it refers to."""

import codecs
import re
from pathlib import Path

from ...errors import GrammarError
from ..bundled import source_of
from ..lexicon import Lexicon
from ..text import read_bytes, read_text
from . import builtin
from .bodies import BodyBuilder
from .jsgf_names import JsgfNames, is_named
from .network import Network, link
from .srgs import find_by_uri
from .tree import Found, Node, Reference, Rule, RuleFile

_ENCODING = re.compile(
    rb"""\s*(?:#(?:JSGF|ABNF)[ \t]+[^\s;]+[ \t]+|<\?xml[^>]{,100}encoding\s*=\s*["'])([-\w]+)""",
    re.IGNORECASE,
)
_XML = re.compile(r"\s*<(?:[?!]|[\w:]+\s[^<>]*=|(?:\w+:)?grammar\s*>(?!\s*=))", re.IGNORECASE)
_HEADER = re.compile(r"\s*#(JSGF|ABNF)", re.IGNORECASE)
_ABNF_RULE = re.compile(r"(?:^|;)[ \t]*+(?:root[ \t]+\$|(?:public |private )? *+\$\w++ *+=)", re.MULTILINE)
_JSGF_RULE = re.compile(r"<[^<>\s]++>\s*+=")


def read_rule_file(source: Path | str, rule: str | None) -> Network:
    """``source`` is a file, or a name such as ``builtin:digits?length=4``."""
    reader = _Reader()
    if isinstance(source, str) and builtin.is_builtin(source):
        return reader.read(reader.load_builtin(source, ""), rule)
    return reader.read(reader.load(Path(source)), rule)


def read_rule_text(text: str, folder: Path | None, rule: str | None) -> Network:
    """Other files are looked for in ``folder``. If that is None, referring to one is an error."""
    if not isinstance(text, str):
        raise GrammarError(f"a grammar's text is one string, not {type(text).__name__}")
    file = _parse(re.sub("\r\n?", "\n", text.removeprefix("\ufeff")), None)
    file.folder = folder
    return _Reader().read(file, rule)


class _Reader:
    def __init__(self) -> None:
        self.files: dict[Path | str, RuleFile] = {}
        self.jsgf_names = JsgfNames(self.load)

    def read(self, file: RuleFile, rule: str | None) -> Network:
        self.jsgf_names.imported(file)
        roots = self.roots(file, rule)
        builder = BodyBuilder(self.find)
        # One root is in every sentence, and is the value. Of several, the slots tell which was said.
        uses = [builder.use(file, root, slot=len(roots) > 1) for root in roots]
        bodies = builder.build()
        # Built-in grammars hear digits as the bundled ones do.
        has_builtin = any(loaded.builtin for loaded in self.files.values())
        return link(bodies, uses, file.source, source_of("digits")[1] if has_builtin else Lexicon())

    def roots(self, file: RuleFile, name: str | None) -> list[Rule]:
        if name is not None:
            name = name.lstrip("#$" if file.form == "SRGS" else "").removeprefix("<").removesuffix(">")
            grammar, _, simple = name.rpartition(".")
            if rule := file.rules.get(simple if is_named(file, grammar) else name):
                return [rule]
            raise GrammarError(f"{file.source}: there is no rule {file.show(name)}; {file.list_rules()}")
        if file.root:
            return [find_by_uri(file, file.root, self.load)[1]]
        if public := [rule for rule in file.rules.values() if rule.public]:
            return public
        if file.form == "SRGS" and len(file.rules) == 1:
            return list(file.rules.values())
        no_root = "no root is declared, and " if file.form == "SRGS" else ""
        raise GrammarError(f"{file.source}: {no_root}no rule is public; {file.list_rules()}")

    def find(self, file: RuleFile, reference: Reference) -> Found | Node:
        if builtin.is_builtin(reference.target) and reference.target not in file.rules:
            home = self.load_builtin(reference.target, f"{reference.place}: ")
            return home, self.roots(home, None)[0]
        if file.form == "JSGF":
            return self.jsgf_names.find(file, reference)
        return find_by_uri(file, reference, self.load)

    def load(self, path: Path) -> RuleFile:
        key = path.resolve()
        if key not in self.files:
            if key.parent == builtin.FOLDER:
                self.files[key] = builtin.source(key.stem)
            else:
                self.files[key] = _parse(read_text(path, encoding=_encoding(read_bytes(path))), path)
                self.files[key].folder = path.parent
        return self.files[key]

    def load_builtin(self, uri: str, place: str) -> RuleFile:
        if uri not in self.files:
            self.files[uri] = builtin.load(uri, f"{place}{uri[:100]}")
        return self.files[uri]


def _encoding(data: bytes) -> str:
    """As the file declares it. A header may give a language in that place, as ``#JSGF V1.0 en;`` does."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    declared = _ENCODING.match(data)
    try:
        # A file whose declaration could be read here is not in a wide encoding, whatever it says.
        if declared and not codecs.lookup(declared[1].decode()).name.startswith(("utf-16", "utf-32")):
            return declared[1].decode()
    except LookupError:
        pass
    return "UTF-8"


def _parse(text: str, path: Path | None) -> RuleFile:
    """Both JSGF and ABNF are kept in ``.gram`` files, so the form is told from the text."""
    suffix = path.suffix.lower() if path else ""
    if header := _HEADER.match(text):
        form = header[1].upper()
    elif _XML.match(text) or suffix in (".grxml", ".xml"):
        form = "XML"
    else:
        form = (
            "ABNF"
            if suffix == ".abnf" or (_ABNF_RULE.search(text) and not _JSGF_RULE.search(text))
            else "JSGF"
        )
    # Each parser is imported when needed, since lark is slow to load.
    if form == "XML":
        from .srgs_xml import parse_xml as parse
    elif form == "ABNF":
        from .srgs_abnf import parse_abnf as parse
    else:
        from .jsgf import parse_jsgf as parse
    return parse(text, str(path) if path else "JSGF" if form == "JSGF" else "SRGS")
