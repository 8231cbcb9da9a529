"""VoiceXML's built-in grammars, and spelled letters. Their sources are in ``grammars/builtin``."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ..._base.files import bundled
from ...errors import GrammarError
from ..text import read_text
from ..values.steps import ENTRY, EXIT
from .srgs import dtmf_refusal
from .tree import NULL, VOID, Choice, Node, Paths, Reference, RuleFile, Series, TagText

FOLDER = (bundled("grammars") / "builtin").resolve()
NAMES = ("digits", "boolean", "number", "currency", "date", "time", "phone", "letters", "alphanumeric")
MAX_LENGTH = 100

_URI = re.compile(r"builtin:(?:(grammar|speech|dtmf)/)?([^?]*)(?:\?(.*))?", re.IGNORECASE | re.DOTALL)
_COUNTED = ("digits", "letters", "alphanumeric")
#: The alternatives of those grammars' rules $run and $last, and how many characters each stands for.
_SIZES = {"one": 1, "nonzero": 1, "zero": 1, "two": 2, "tens": 2}
_SIZES |= {"three": 3, "cardinal": 3, "hundreds": 3, "thousands": 4}
_AFTER_TENS = ("one", "zero", "two", "tens", "three")  # or "twenty one" could be 201
#: Multiplies the costs of runs under a fixed length, which a string that is one short would reach by having
#: its "seven" heard as "seventy".
_FIXED_LENGTH_CAUTION = 2
_LENGTHS = ("length", "minlength", "maxlength")


def is_builtin(uri: str) -> bool:
    return uri[:8].lower() == "builtin:"


@cache
def source(name: str) -> RuleFile:
    from .srgs_abnf import parse_abnf

    file = parse_abnf(read_text(FOLDER / f"{name}.abnf"), f"builtin:{name}")
    return replace(file, folder=FOLDER, builtin=True)


def load(uri: str, place: str) -> RuleFile:
    found = _URI.fullmatch(uri)
    assert found
    mode, name, query = (part.strip().lower() for part in found.groups(""))
    if mode == "dtmf":
        raise dtmf_refusal(place)
    if name not in NAMES:
        raise GrammarError(f"{place}: the built-in grammars are {', '.join(NAMES)}")
    lengths = _lengths(name, query, place)
    file = source(name)
    root = file.rules[name]
    body = _counted(file, *lengths) if lengths else root.body
    # A new rule each time, since it is a slot only where a user's grammar refers to it.
    return replace(file, rules=file.rules | {name: replace(root, body=body)})


def _lengths(name: str, query: str, place: str) -> tuple[int, int | None] | None:
    given = {}
    for parameter in filter(None, re.split("[;&]", query)):
        key, _, value = (part.strip() for part in parameter.partition("="))
        if name == "boolean" and key in ("y", "n"):  # the keys to press, which speech has no use for
            continue
        if name not in _COUNTED or key not in _LENGTHS:
            takes = ", ".join(_LENGTHS) if name in _COUNTED else "no parameters"
            raise GrammarError(f"{place}: {name} takes {takes}, not {key[:40]!r}")
        if not re.fullmatch("[0-9]{1,3}", value) or not (key != "minlength") <= int(value) <= MAX_LENGTH:
            raise GrammarError(f"{place}: {key} must be a whole number from 1 to {MAX_LENGTH}")
        given[key] = int(value)
    least = max(1, given.get("length", 1), given.get("minlength", 1))
    most = min((given[key] for key in ("length", "maxlength") if key in given), default=None)
    if most is not None and least > most:
        raise GrammarError(f"{place}: no length fits all of these parameters")
    return (least, most) if given else None


def _counted(file: RuleFile, least: int, most: int | None) -> Node:
    """Runs that add up to a length. A state is the count so far, and whether bare tens came last."""
    runs = list(_runs(file, _FIXED_LENGTH_CAUTION if least == most else 1))
    states = {(0, False): ENTRY}
    pending = list(states)
    arcs: list[tuple[int, int, Node]] = []
    for count, after_tens in pending:  # grows as states are reached
        state = states[count, after_tens]
        for run, is_last, said in runs:
            total = count + _SIZES[run]
            if (after_tens and run not in _AFTER_TENS) or (most and total > most):
                continue
            if not is_last:
                reached = (total if most else min(total, least), run == "tens")
                if reached not in states:
                    states[reached] = len(states) + 1
                    pending.append(reached)
                arcs.append((state, states[reached], said))
            elif total >= least:
                arcs.append((state, EXIT, said))
        if count >= least:
            arcs.append((state, EXIT, NULL))
    return Paths(len(states) + 1, arcs)


def _runs(file: RuleFile, caution: float) -> Iterator[tuple[str, bool, Node]]:
    """Each run's name, whether it can only come last, and the run with its weight."""
    append = TagText("out += rules.latest()", file.source)
    for name in ("run", "last"):
        body = file.rules[name].body if name in file.rules else VOID
        assert isinstance(body, Choice)
        for run, weight in body.options:
            assert isinstance(run, Reference)
            yield (
                run.target.removeprefix("#"),
                name == "last",
                Choice([(Series([run, append]), caution * weight)]),
            )
