"""From tokens as people type them to words that the lexicon knows."""

import re
from itertools import islice, product

from ...errors import GrammarError
from ...phonetics import GARBAGE_WORD
from ..automaton import Automaton
from ..text import fold
from . import Lexicon
from .numerals import spoken_numeral

Reading = tuple[str, ...]

#: What Sphinx and Kaldi grammars write for silence, which is optional between any two words anyway.
PAUSES = frozenset({"<s>", "</s>", "<sil>", "!sil"})
_ANY_SPEECH = frozenset({"[unk]", "<unk>", "<garbage>"})
_NOTE = re.compile(r"<[^<>]+>|\{[^{}]+\}|\((laughs|laughter|coughs|sighs)\)")
_FILLER = re.compile(r"sil|\[(noise|speech|breath|cough|smack|laughter|uh|um)\]|\+\+\w+\+\+", re.IGNORECASE)
_VARIANT = re.compile(r"\([0-9]+\)$")
_DASHES = "-\N{HYPHEN}\N{EN DASH}\N{EM DASH}"
_MARKS = '.,;:!?"“”„«»\N{LEFT SINGLE QUOTATION MARK}'
# In a grammar these may be meant as operators, so they are not dropped there.
_PROSE_MARKS = f"{_MARKS}{_DASHES}()[]*_/"
_REMARK = re.compile(r"\[\w+\]")
_SIGNS = {"&": "and", "+": "plus", "=": "equals", "@": "at", "%": "percent"}
_JOINT = re.compile(rf"[{_DASHES}_]+|\.\.+")
_LOOSE_JOINT = re.compile(r"[/;!?()]+|(?<![0-9])[,.:]|[,.:](?![0-9])")
_LETTERS_AND_DIGITS = re.compile(r"(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])")
_MAX_PARTS = 100
_MAX_READINGS = 64
_MAX_SUGGESTED = 20


def label_as_token(label: str) -> str:
    """Recognisers write fillers, which give no token, and ``zero(2)`` into the automata that they save."""
    return "" if _FILLER.fullmatch(label) else _VARIANT.sub("", label)


def resolve_tokens(tokens: Automaton, lexicon: Lexicon, *, prose: bool = False) -> Automaton:
    """Replace each token by its words. ``prose`` is running text, whose punctuation means nothing."""
    used = {arc.label for arc in tokens.arcs}
    found = {token: readings(token, lexicon, prose) for token in tokens.places if token in used}
    if unknown := {fold(token): tokens.places[token] for token in found if not found[token]}:
        raise _unknown_words(unknown, lexicon, tokens.name)
    words = tokens.without_arcs()
    for source, target, label, weight in tokens.arcs:
        for reading in found.get(label) or [(label,)]:
            words.add_path(source, target, reading, weight)
    return words


def readings(token: str, lexicon: Lexicon, prose: bool) -> list[Reading]:
    """The word sequences that a token may stand for; none if it is unknown."""
    token = fold(token)
    if token in PAUSES:
        return [()]
    marks = _PROSE_MARKS if prose else _MARKS
    bare = token.strip(marks)
    # CMUdict has "a." for the letter, but in prose that stop ends a sentence.
    if token in lexicon and not (prose and token == f"{bare}." and bare in lexicon):
        return [(token,)]
    if token.strip(_MARKS) in _ANY_SPEECH or (prose and _NOTE.fullmatch(token.strip(_MARKS))):
        return [(GARBAGE_WORD,)]
    unquoted = bare.strip(marks + "'")
    if not unquoted:
        return [()] if prose else []
    signed = token.rstrip(marks + "'").lstrip(marks.replace(".", "").replace("-", "") + "'")
    phrases = spoken_numeral(signed, any_style=prose) or spoken_numeral(unquoted, any_style=prose)
    if phrases and not (signed == bare and bare in lexicon):
        return [tuple(phrase.split()) for phrase in phrases]
    for word in (bare, f"{bare}.", unquoted, _SIGNS.get(bare, bare)):
        if word in lexicon:
            # In a transcript, [noise] may be a remark and not a word.
            return [(word,), ()] if prose and _REMARK.match(token) else [(word,)]
    return _compound(unquoted, lexicon, prose)


def _compound(token: str, lexicon: Lexicon, prose: bool) -> list[Reading]:
    for joint in (_JOINT, _LOOSE_JOINT, _LETTERS_AND_DIGITS) if prose else (_JOINT, _LETTERS_AND_DIGITS):
        parts = joint.split(token)
        if 1 < len(parts) <= _MAX_PARTS and (prose or all(parts)):
            choices = product(*(readings(part, lexicon, prose) for part in parts if part))
            return [
                tuple(word for part in choice for word in part) for choice in islice(choices, _MAX_READINGS)
            ]
    return []


def _unknown_words(places: dict[str, str], lexicon: Lexicon, name: str) -> GrammarError:
    described = []
    example = ""
    for number, (token, place) in enumerate(places.items()):
        word = token.strip(_MARKS) or token
        near = lexicon.near(word) if number < _MAX_SUGGESTED else []
        notes = (
            [] if place == name else [f"line {place.removeprefix(f'{name}:')}" if name in place else place]
        )
        if near:
            notes.append(f"did you mean {', '.join(near)}?")
        described.append(f"{word!r} ({'; '.join(notes)})" if notes else repr(word))
        if not example:
            phones = lexicon.pronunciations(near[0])[0].symbols if near else ("<its", "ARPAbet", "phones>")
            example = f"{word} {' '.join(phones)}"
    return GrammarError(
        f"{name}: unknown word{'s' if len(places) > 1 else ''} {', '.join(described)}. "
        f"Correct the spelling, or add a line to a lexicon file (--lexicon), like: {example}"
    )
