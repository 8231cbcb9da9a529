"""Telling scripts from literal tags, and checking the scripts when a grammar is loaded."""

import re

from ...errors import GrammarError
from ..values.script import CONSTANTS, ScriptError, parse_script
from ..values.steps import Action
from .tree import RuleFile, TagText

_SCRIPT_FORMAT = re.compile(r"(swi-)?semantics(-ms)?/(?!.*-literals)", re.IGNORECASE)
_SRGS_SCRIPT = re.compile(r"=|\w\(")
_ASSIGNED = re.compile(
    r"(?:^|[;{)\n]|\*/)[^\S\n]*+(?:(var\s++\w++\s*+[=;,])"
    r"|(\w++)(?:\.(?!push\()\w++|\[[^][]*+\])*+\s*+(?:[-+*/]?=|\.push\())"
)
_KEY_AND_WORDS = re.compile(r"\s*out\s*=\s*([^\W\d][-\w ]*+)\s*")


class TagReader:
    """For the tags of one rule, in the order in which they are written."""

    def __init__(self, file: RuleFile) -> None:
        self.file = file
        self.variables = {"out"}

    def is_script(self, text: str) -> bool:
        if self.file.form == "JSGF":
            return self.assigns(text)
        if self.file.tag_format.lower().endswith("-literals"):
            return False
        return bool(_SCRIPT_FORMAT.match(self.file.tag_format) or _SRGS_SCRIPT.search(text))

    def assigns(self, text: str) -> bool:
        """A JSGF tag may be any text, so it is a script only if it plainly sets ``out`` or a variable."""
        pair = _KEY_AND_WORDS.fullmatch(text)
        if pair and pair[1].split()[0] not in {*self.variables, *CONSTANTS, "new"}:
            return False
        return any(found[1] or found[2] in self.variables for found in _ASSIGNED.finditer(text))

    def read(self, tag: TagText) -> Action:
        script = self.is_script(tag.text)
        if script:
            try:
                self.check(tag.text)
            except ScriptError as error:
                raise GrammarError(
                    f"{tag.place}: the tag {{{' '.join(tag.text.split())[:60]}}} is not supported: {error}. "
                    "A tag may assign strings, numbers, rules.name and their sums and products to out"
                    + (
                        "; for plain text, set tag-format to semantics/1.0-literals"
                        * (self.file.form == "SRGS")
                    )
                ) from None
        return Action(tag.text, script, shown=self.file.form == "JSGF" or not script)

    def check(self, text: str) -> None:
        script = parse_script(text)
        self.variables |= script.declared
        for name in script.used:
            if name not in self.variables:
                raise ScriptError(f"{name!r} is not declared with var")
