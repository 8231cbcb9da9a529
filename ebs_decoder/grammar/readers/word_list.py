"""Word lists and transcripts."""

import re
from collections.abc import Iterable

from ...errors import GrammarError
from ..automaton import Automaton
from ..lexicon.tokens import split_tokens
from ..notices import GrammarWarning, notify
from ..text import content_lines

# After other words, # is the sign in "apartment #5", "press #" and "press # to go on".
_COMMENT = re.compile(r"^\s*(?:;;|#).*|(?:^|(?<=\s))//.*|(?<=\s)#(?![0-9]|[\s,;.\"]*$| +# ).*")
_SIGN = "\N{FULLWIDTH NUMBER SIGN}"  # starts no comment, and is folded to #
_SPOKEN_SIGN = re.compile(
    r"\b(?:press|push|hit|dial|tap|enter|the|then|by|with) # "
    r"(?=(?:to|for|key|sign|then|and|or|when|if|now)\b)"
    r"|\b(?:apartment|apt\.?|room|suite|unit|flat|order|line|route|gate|box|item|track|table) # (?=[0-9])",
    re.IGNORECASE,
)
_NUMBER_IN_COMMENT = re.compile(r"^\s*#[0-9]+\s*$|\S # [0-9]+\s*$")
_THRESHOLD = re.compile(r"(?<=[^\s/])[\s,;]*/\s*[0-9.]+(?:e[-+]?[0-9]+)?\s*/(?=[\s,;\"]*$)", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)])\s+")
# Not the comma of 1,500.
_SEPARATOR = re.compile(r"[;\t\n|]|,(?![0-9]{3}\b)|(?<![0-9]),")
_DIGIT_GROUPS = re.compile(r"[0-9]+(?:,[0-9]+)+")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+")
_WEIGHTED = re.compile(r"(.*\S)\s+(?:0?\.[0-9]+|1\.0+)")
_RANGE = re.compile(r"([0-9]{1,3}) ?(?:[-\N{EN DASH}]|\.\.+) ?([0-9]{1,3})")


def split_entries(text: str) -> list[str]:
    """The entries of a list on one line. There ``100,200`` is two numbers, but nobody lists a ``000``."""

    def spaced(groups: re.Match[str]) -> str:
        if "000" not in groups[0].split(",")[1:]:
            return groups[0].replace(",", ", ")
        if not _THOUSANDS.fullmatch(groups[0]):
            raise GrammarError(
                f"word list: {groups[0]} can be read in several ways; write 1000 without a comma"
            )
        return groups[0]

    return _cells(_DIGIT_GROUPS.sub(spaced, text))


def _cells(text: str) -> list[str]:
    return [entry for entry in _SEPARATOR.split(text) if entry.strip(' "')]


def read_word_list(text: str, name: str) -> Automaton:
    rows = [(place, _cells(_BULLET.sub("", line))) for place, line in _without_thresholds(_lines(text, name))]
    for place, cells in rows:
        if len(cells) > 1:
            raise GrammarError(
                f"{place}: this line may be one phrase or {len(cells)} entries; "
                "put one word or phrase on each line, without commas, semicolons or tabs"
            )
    entries = [(place, cell) for place, cells in rows for cell in cells]
    weighted = [match[1] for _, entry in entries if (match := _WEIGHTED.fullmatch(entry))]
    if len(set(weighted)) == len(entries) > 1:
        raise GrammarError(
            f"{name}: each line ends in what may be a weight, but a word list has none; "
            "use JSGF, as in /0.8/ yes | /0.2/ no, or write the numbers as words"
        )
    return word_list(entries, name)


def _lines(text: str, name: str) -> list[tuple[str, str]]:
    """The lines without their comments. On a keypad's list, which has a line of *, a line of # is a key."""
    lines = text.splitlines()
    is_keypad = "*" in map(str.strip, lines)
    for number, line in enumerate(lines):
        if is_keypad and line.strip() == "#":
            lines[number] = _SIGN
        elif "#" in line:
            lines[number] = _SPOKEN_SIGN.sub(lambda sign: sign[0].replace("#", _SIGN), line)
            if _NUMBER_IN_COMMENT.search(lines[number]):
                notify(
                    GrammarWarning(
                        f"{name}:{number + 1}: # starts a comment here; to hear it, write 'number'"
                    )
                )
    return list(content_lines("\n".join(lines), name, _COMMENT))


def _without_thresholds(entries: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A PocketSphinx keyword list ends each phrase with one, as in ``lights on /1e-20/``."""
    if place := next((place for place, entry in entries if "/" in entry and _THRESHOLD.search(entry)), None):
        notify(
            GrammarWarning(
                f"{place}: the phrases are read, but PocketSphinx's thresholds do not carry over; "
                "--threshold sets one confidence for all"
            )
        )
        return [(place, _THRESHOLD.sub("", entry)) for place, entry in entries]
    return entries


def word_list(entries: list[tuple[str, str]], name: str) -> Automaton:
    """As `alternatives`, but ``0-9`` is refused: it would be heard as the phrase "zero nine"."""
    for place, entry in entries:
        if (ends := _RANGE.fullmatch(entry.strip())) and int(ends[1]) < int(ends[2]):
            raise GrammarError(
                f"{place}: {ends[0]} may be a range or a phrase; "
                f"list each number, or write {ends[1]} {ends[2]}"
            )
    return alternatives(_without_thresholds(entries), name)


def alternatives(phrases: Iterable[tuple[str, str]], name: str, *, prose: bool = False) -> Automaton:
    """Any one of the phrases, each given as ``(place, text)``. ``prose`` is running text."""
    tokens = Automaton(name)
    end = tokens.add_state()
    tokens.final[end] = 0.0
    for place, phrase in phrases:
        if phrase.strip():
            typed = split_tokens(phrase, prose=prose)
            for token in typed:
                tokens.places.setdefault(token, place)
            tokens.add_path(0, end, typed)
    if not tokens.arcs:
        raise GrammarError(f"{name}: there are no words to listen for")
    return tokens
