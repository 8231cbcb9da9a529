"""Users' FSTs, in OpenFst's binary and AT&T text formats."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import GrammarError
from ...graphs.openfst import MAGIC, SymbolNames, read_fst
from ..automaton import Automaton
from ..lexicon.numerals import spoken_numeral
from ..limits import MAX_WEIGHT, MAX_WORD_ARCS, check_lines, too_large
from ..text import parse_number, read_bytes, read_text

_INTEGER = re.compile("[0-9]{1,18}")
# Not "#0", which is a disambiguation symbol.
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#(?![0-9])|//).*")


class RawFst(NamedTuple):
    """Labels are ``(input, output)``, each a name or a number that its side's table may explain."""

    automaton: Automaton
    input_symbols: SymbolNames | None
    output_symbols: SymbolNames | None


def read_fst_file(path: Path) -> RawFst:
    """Symbol tables that the file lacks are taken from ``NAME.isyms``, ``NAME.osyms`` or ``NAME.syms``."""
    data = read_bytes(path)
    inputs, outputs = _symbols_beside(path, ".isyms"), _symbols_beside(path, ".osyms")
    if not data.startswith(MAGIC):
        if b"\0" in data and path.suffix.lower() == ".fst":
            raise GrammarError(f"{path}: damaged, or neither an OpenFst binary file nor UTF-8 text")
        return RawFst(_read_att(read_text(path), str(path), inputs, outputs), inputs, outputs)
    raw = read_binary(data, str(path))
    return RawFst(raw.automaton, raw.input_symbols or inputs, raw.output_symbols or outputs)


def looks_like_att(text: str) -> bool:
    """Whether a ``.txt`` file holds arcs and final states, as ``G.txt`` does, and not phrases."""
    rows = [fields for _, fields in _rows(text, "")]
    arcs = [fields for fields in rows if len(fields) > 2]
    return (
        all(_INTEGER.fullmatch(state) for fields in rows for state in fields[: 2 if len(fields) > 2 else 1])
        and any(not _INTEGER.fullmatch(fields[2]) for fields in arcs)
        and len(arcs) < len(rows)
    )


class _Builder:
    """Renumbers states, and turns costs into weights."""

    def __init__(self, name: str, start: int) -> None:
        self.automaton = Automaton(name, state_names={0: start})
        self.numbers = {start: 0}

    def state(self, number: int) -> int:
        if number not in self.numbers:
            self.numbers[number] = self.automaton.add_state()
            self.automaton.state_names[self.numbers[number]] = number
        return self.numbers[number]

    def add_arc(self, source: int, target: int, labels: tuple[Any, Any], cost: float) -> None:
        if self.is_possible(source, cost):
            self.automaton.add_arc(self.state(source), self.state(target), labels, 0.0 - cost)

    def set_final(self, state: int, cost: float) -> None:
        if self.is_possible(state, cost):
            self.automaton.final[self.state(state)] = 0.0 - cost

    def is_possible(self, state: int, cost: float) -> bool:
        if cost != math.inf and not abs(cost) <= MAX_WEIGHT:
            raise GrammarError(
                f"{self.automaton.name}: state {state} has a cost of {cost:g}; the limit is ±{MAX_WEIGHT:,}"
            )
        return cost != math.inf


def read_binary(data: bytes, name: str) -> RawFst:
    try:
        fst = read_fst(data)
    except ValueError as error:
        raise GrammarError(f"{name}: {error}") from None
    if max(len(fst.source), len(fst.final) - 1) > MAX_WORD_ARCS:
        raise too_large(name, MAX_WORD_ARCS, "arcs")
    builder = _Builder(name, fst.start)
    columns = (column.tolist() for column in (fst.source, fst.target, fst.input, fst.output, fst.cost))
    for source, target, consumed, emitted, cost in zip(*columns, strict=True):
        builder.add_arc(source, target, (consumed, emitted), cost)
    for state, cost in enumerate(fst.final.tolist()):
        builder.set_final(state, cost)
    return RawFst(builder.automaton, fst.input_symbols, fst.output_symbols)


def _rows(text: str, name: str) -> list[tuple[str, list[str]]]:
    check_lines(text, name)
    rows = ((number, _COMMENT.sub("", line)) for number, line in enumerate(text.splitlines(), 1))
    return [(f"{name}:{number}", line.split()) for number, line in rows if line.strip(",; \t")]


def _symbols_beside(path: Path, suffix: str) -> SymbolNames | None:
    stem = path.with_suffix("") if path.name.lower().endswith(".fst.txt") else path
    table = next(filter(Path.is_file, (stem.with_suffix(suffix), stem.with_suffix(".syms"))), None)
    if table is None:
        return None
    symbols = {}
    for place, fields in _rows(read_text(table), str(table)):
        if len(fields) != 2 or not _INTEGER.fullmatch(fields[1]):
            raise GrammarError(f"{place}: expected a symbol and its number")
        symbols[int(fields[1])] = fields[0]
    return symbols


def _read_att(text: str, name: str, inputs: SymbolNames | None, outputs: SymbolNames | None) -> Automaton:
    rows = _rows(text, name)
    if not rows:
        raise GrammarError(f"{name}: the grammar accepts nothing: the file has no arcs")
    for place, fields in rows:
        if len(fields) > 5 or not all(map(_INTEGER.fullmatch, fields[: 2 if len(fields) > 2 else 1])):
            raise GrammarError(
                f"{place}: expected FROM TO LABEL [OUTPUT] [COST] or STATE [COST], with spaces between"
            )
    arcs = [fields for _, fields in rows if len(fields) > 2]
    width = 4 if _has_outputs(arcs, name) else 3
    if arcs and inputs is None and all(_INTEGER.fullmatch(fields[2]) for fields in arcs):
        raise GrammarError(
            f"{name}: the labels are numbers; write them as words, or put their symbol table beside the "
            "file, under the same name with the suffix .syms"
        )
    consumed = _label_reader([fields[2] for fields in arcs], inputs)
    emitted = _label_reader(
        [fields[min(width, len(fields)) - 1] for fields in arcs], outputs if width == 4 else inputs
    )
    builder = _Builder(name, int(rows[0][1][0]))
    for place, fields in rows:
        if 2 < len(fields) < width:
            raise GrammarError(f"{place}: this arc has no output label, though others have")
        written = "".join(fields[width if len(fields) > 2 else 1 :]) or "0"
        if (cost := parse_number(written)) is None:
            raise GrammarError(f"{place}: expected a cost, such as 0.5, not {written[:40]!r}")
        if len(fields) > 2:
            labels = consumed(fields[2]), emitted(fields[width - 1]) if width == 4 else 0
            builder.add_arc(int(fields[0]), int(fields[1]), labels, cost)
            builder.automaton.places.setdefault(fields[2], place)
        else:
            builder.set_final(int(fields[0]), cost)
    return builder.automaton


def _label_reader(labels: list[str], symbols: SymbolNames | None) -> Callable[[str], int | str]:
    return int if symbols and all(map(_INTEGER.fullmatch, labels)) else str


def _has_outputs(arcs: list[list[str]], name: str) -> bool:
    """The format does not say whether a fourth column is an output label or a cost."""
    widths = set(map(len, arcs))
    if widths != {4}:
        return 5 in widths
    # A decimal comma marks a mistyped cost, not a label.
    if any(parse_number(fields[3].replace(",", ".")) is None for fields in arcs):
        return True
    if all(fields[2] == fields[3] for fields in arcs):
        return True
    if all(_INTEGER.fullmatch(fields[2] + fields[3]) for fields in arcs) or all(
        spoken_numeral(fields[3])[:1] == [fields[2].lower()] for fields in arcs
    ):
        raise GrammarError(
            f"{name}: the fourth column may be outputs or costs; write a cost with a point (1.0), "
            "or follow an output with a fifth column (0)"
        )
    return False
