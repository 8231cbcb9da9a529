"""What the labels of a user's FST mean: characters, words, phones or classes."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, Literal, get_args

from ...errors import GrammarError
from ...graphs.openfst import SymbolNames
from ...phonetics import SILENCE
from ..automaton import Automaton, Step, Tag, explore
from ..compile.compiler import Compiled, compile_tokens
from ..compile.optimize import load_pynini
from ..lexicon import Lexicon
from ..lexicon.lexicon_file import CLASS_NAMES, PHONE_NAMES
from ..lexicon.tokens import PAUSES, label_as_token
from .fst_formats import RawFst, read_binary
from .sound_fst import compile_sounds

Level = Literal["words", "phones", "classes"]

_EPSILON = re.compile(r"[<\[@]?(eps|epsilon|ε)[>\]@]?|@0@|-|#[0-9]+|", re.IGNORECASE)
_WORD_POSITION = re.compile("_[BEIS]$")  # Kaldi's AH0_B
_FIRST_GENERATED_LABEL = 0xF0000  # pynini numbers [bracketed] symbols from here
_LONGEST_WORD = 100
_NO_TABLE = (
    "attach one with set_input_symbols() and set_output_symbols(), or put it beside the file, "
    "under the same name with the suffix .syms"
)


def compile_pynini(fst: Any, lexicon: Lexicon, level: Level | None) -> Compiled:
    if not hasattr(fst, "write_to_string"):
        raise GrammarError(f"expected a pynini.Fst, not {type(fst).__name__}")
    generated = dict(load_pynini().generated_symbols())
    return compile_fst(read_binary(fst.write_to_string(), "FST"), lexicon, level, generated)


def compile_fst(
    raw: RawFst, lexicon: Lexicon, level: Level | None, generated: SymbolNames | None = None
) -> Compiled:
    if level not in (None, *get_args(Level)):
        raise GrammarError(f"level must be one of {', '.join(get_args(Level))}, not {level!r}")
    fst = _named(raw, generated or {})
    if any(isinstance(label, int) for arc in fst.arcs for label in arc.label):
        fst = _join_characters(fst).trimmed()
    is_transducer = any(arc.label[1] not in (None, arc.label[0]) for arc in fst.arcs)
    inputs = list(dict.fromkeys(arc.label[0] for arc in fst.arcs if arc.label[0]))
    level = level or _level(inputs, is_transducer, lexicon, fst.name)
    if level == "words":
        return compile_tokens(_tokens(fst), lexicon)
    spellings = {name: _spelling(name, level) for name in inputs}
    if unknown := [name for name, symbols in spellings.items() if not symbols]:
        raise GrammarError(f"{fst.name}: these labels are not {level}: {', '.join(map(repr, unknown))}")
    sounds = fst.without_arcs()
    for source, target, (name, word), weight in fst.arcs:
        word = word if is_transducer and word and not _is_pause(word) else None
        first, *rest = spellings.get(name, [None])
        sounds.add_path(source, target, [(first, word), *((symbol, None) for symbol in rest)], weight)
    return compile_sounds(sounds, has_words=is_transducer)


def _named(raw: RawFst, generated: SymbolNames) -> Automaton:
    """Make each label a name, None for epsilon, or a character's code where there is no symbol table."""
    fst, inputs, outputs = raw.automaton.trimmed(), raw.input_symbols, raw.output_symbols
    if (inputs is None or outputs is None) and all(arc.label[0] == arc.label[1] for arc in fst.arcs):
        inputs = outputs = inputs or outputs

    def name_of(label: int | str, symbols: SymbolNames | None) -> str | int | None:
        if label == 0:
            zero = symbols.get(0, "") if symbols else ""
            if zero.isalpha() and not _EPSILON.fullmatch(zero):
                raise GrammarError(f"{fst.name}: {zero!r} has number 0, which OpenFst keeps for <eps>")
            return None
        if isinstance(label, int):
            if symbols is None and (label in (9, 10, 13) or 32 <= label < _FIRST_GENERATED_LABEL):
                return label
            if label not in (symbols or generated):
                problem = "is not in the symbol table" if symbols else f"has no symbol table; {_NO_TABLE}"
                raise GrammarError(f"{fst.name}: label {label} {problem}")
            label = (symbols or generated)[label]
        return None if _EPSILON.fullmatch(label) else label

    named = fst.without_arcs()
    for source, target, (consumed, emitted), weight in fst.arcs:
        named.add_arc(source, target, (name_of(consumed, inputs), name_of(emitted, outputs)), weight)
    return named


def _join_characters(fst: Automaton) -> Automaton:
    """Gather the characters between spaces into names, on both sides. A state remembers those so far."""
    outgoing = fst.outgoing()

    def advance(held: str, label: str | int | None) -> tuple[str, list[str]]:
        if label is None:
            return held, []
        if isinstance(label, int) and not chr(label).encode(errors="replace").isspace():
            if len(held) >= _LONGEST_WORD:
                raise GrammarError(
                    f"{fst.name}: {held[:20]!r}... runs past {_LONGEST_WORD} characters without a space; "
                    "put a space between repeated words"
                )
            return held + chr(label), []
        return "", [name for name in (_decoded(held), label) if name and isinstance(name, str)]

    def step(held: tuple[str, str], labels: tuple[Any, Any], target: int | None, weight: float) -> Step:
        (consumed, inputs), (emitted, outputs) = map(advance, held, labels)
        pairs = list(zip_longest(inputs, outputs)) or [(None, None)]
        return pairs, weight, None if target is None else (target, (consumed, emitted))

    def steps(state: int, held: tuple[str, str]) -> Iterator[Step]:
        for arc in outgoing[state]:
            yield step(held, arc.label, arc.target, arc.weight)
        if state in fst.final:
            yield step(held, (ord(" "), ord(" ")), None, fst.final[state])

    return explore(fst, ("", ""), steps)


def _decoded(characters: str) -> str:
    """pynini's labels are UTF-8 bytes by default, and code points on request."""
    try:
        return characters.encode("latin-1").decode()
    except UnicodeError:
        return characters.encode(errors="replace").decode()


def _is_pause(name: str) -> bool:
    return name.lower() in PAUSES or name.upper() == SILENCE


def _spelling(name: str, level: Level) -> list[str]:
    """The symbols of ``AH0`` or of ``Fr-V-SC``; none if the name is not of this level."""
    table = CLASS_NAMES if level == "classes" else PHONE_NAMES
    parts = [SILENCE] if _is_pause(name) else _WORD_POSITION.sub("", name.upper()).split("-")
    return [table[part] for part in parts] if all(part in table for part in parts) else []


def _level(names: list[str], is_transducer: bool, lexicon: Lexicon, place: str) -> Level:
    sounded = [name for name in names if not _is_pause(name)]
    levels: tuple[Level, ...] = ("phones", "classes")
    fits = [level for level in levels if sounded and all(_spelling(name, level) for name in sounded)]
    may_be_words = not is_transducer and SILENCE not in names and all(name in lexicon for name in sounded)
    if fits == ["phones"] and may_be_words:
        fits.append("words")
    if len(fits) > 1:
        raise GrammarError(
            f"{place}: labels {' '.join(names)} may be {' or '.join(fits)}; say which with the level option"
        )
    return fits[0] if fits else "words"


def _tokens(fst: Automaton) -> Automaton:
    """Inputs are what is said. An output that differs from its input becomes a tag."""
    tokens = fst.without_arcs()
    for source, target, (said, output), weight in fst.arcs:
        if output not in (None, said):
            tagged = tokens.add_state()
            tokens.add_arc(tagged, target, Tag(output))
            target = tagged
        tokens.add_phrase(source, target, label_as_token(said or ""), fst.name, weight)
    return tokens
