"""Sphinx's finite-state grammar files."""

import math
import re

from ...errors import GrammarError
from ..automaton import Automaton
from ..lexicon.tokens import label_as_token
from ..limits import check_lines
from ..text import content_lines, parse_number

_KEYWORDS = {"N": "NUM_STATES", "S": "START_STATE", "F": "FINAL_STATE", "T": "TRANSITION"}


def read_fsg(text: str, name: str) -> Automaton:
    check_lines(text, name)
    lines = [(place, line.split()) for place, line in content_lines(text, name)]
    keywords = [_KEYWORDS.get(fields[0].upper(), fields[0].upper()) for _, fields in lines]
    # As in Sphinx, whatever comes before FSG_BEGIN or after FSG_END is ignored.
    first = keywords.index("FSG_BEGIN") if "FSG_BEGIN" in keywords else 0
    stop = keywords.index("FSG_END", first) + 1 if "FSG_END" in keywords[first:] else None
    if keywords.count("FSG_BEGIN") == 1:
        lines, keywords = lines[first:stop], keywords[first:stop]
    for required in ("FSG_BEGIN", "NUM_STATES", "START_STATE", "FINAL_STATE", "FSG_END"):
        if required not in keywords:
            raise GrammarError(f"{name}: there is no {required} line; is this a whole Sphinx FSG file?")
        if required != "FINAL_STATE" and keywords.count(required) > 1:
            raise GrammarError(f"{name}: there is more than one {required} line")
    place, fields = lines[keywords.index("NUM_STATES")]
    size = _integer(" ".join(fields[1:]), place, math.inf)
    tokens = Automaton(name)
    numbers: dict[int, int] = {}

    def state(text: str, place: str) -> int:
        number = _integer(text, place, size)
        if number not in numbers:
            numbers[number] = tokens.add_state()
            tokens.state_names[numbers[number]] = number
        return numbers[number]

    for keyword, (place, (typed, *fields)) in zip(keywords, lines, strict=True):
        if keyword == "START_STATE":
            tokens.add_arc(0, state(" ".join(fields), place))
        elif keyword == "FINAL_STATE":
            tokens.final[state(" ".join(fields), place)] = 0.0
        elif keyword == "TRANSITION":
            if len(fields) not in (3, 4):
                raise GrammarError(f"{place}: expected TRANSITION FROM TO PROBABILITY and at most one word")
            source, target = state(fields[0], place), state(fields[1], place)
            word = label_as_token("".join(fields[3:]))
            if probability := _probability(fields[2], place):
                tokens.add_phrase(source, target, word, place, math.log(probability))
        elif keyword not in ("FSG_BEGIN", "NUM_STATES", "FSG_END"):
            raise GrammarError(f"{place}: expected TRANSITION, not {typed[:40]!r}")
    return tokens


def _integer(text: str, place: str, end: float) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise GrammarError(f"{place}: expected a whole number, not {text[:40]!r}")
    if int(text) >= end:
        raise GrammarError(f"{place}: there is no state {text}: states count from 0, and NUM_STATES is {end}")
    return int(text)


def _probability(text: str, place: str) -> float:
    if (value := parse_number(text)) is None or not 0 <= value < math.inf:
        raise GrammarError(f"{place}: expected a probability, not {text[:40]!r}")
    return value
