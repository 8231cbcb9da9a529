"""From tokens as people type them to words that the lexicon knows."""

import re
from itertools import islice, product

from ..errors import GrammarError
from .automaton import Automaton
from .lexicon import Lexicon
from .numerals import spoken_numeral
from .text import fold

Reading = tuple[str, ...]

#: What Sphinx and Kaldi grammars write for silence, which is optional between any two words anyway.
PAUSES = frozenset({"<s>", "</s>", "<sil>", "!sil"})
_DASHES = "-\N{HYPHEN}\N{EN DASH}\N{EM DASH}"
_PUNCTUATION = '.,;:!?"“”„«»()[]*_\N{LEFT SINGLE QUOTATION MARK}'
_SIGNS = {"&": "and", "+": "plus", "=": "equals", "@": "at", "%": "percent"}
_JOINT = re.compile(rf"[{_DASHES}_]+|\.\.+")
_LOOSE_JOINT = re.compile(r"[/;!?()]+|(?<![0-9])[,.:]|[,.:](?![0-9])")
_LETTERS_AND_DIGITS = re.compile(r"(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])")
_MAX_READINGS = 64
_MAX_SUGGESTED = 10


def resolve_tokens(tokens: Automaton, lexicon: Lexicon, *, prose: bool = False) -> Automaton:
    """Replace each token by its words. ``prose`` is running text, whose punctuation means nothing."""
    found = {token: readings(token, lexicon, prose) for token in tokens.places}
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
    bare = token.strip(_PUNCTUATION + _DASHES)
    if not bare.strip("'"):
        return [(token,)] if token in lexicon else [()] if prose else []
    # CMUdict has "a." for the letter, but in prose that stop ends a sentence.
    if token in lexicon and not (prose and token == f"{bare}." and bare in lexicon):
        return [(token,)]
    signed = token.rstrip(_PUNCTUATION + _DASHES).lstrip(_PUNCTUATION.replace(".", ""))
    if (signed == bare and bare in lexicon) or not (phrases := spoken_numeral(signed, any_style=prose)):
        unquoted = bare.strip(_PUNCTUATION + "'")
        for word in (bare, f"{bare}.", unquoted, _SIGNS.get(bare, bare)):
            if word in lexicon:
                return [(word,)]
        phrases = spoken_numeral(unquoted, any_style=prose)
        if not phrases:
            return _compound(unquoted, lexicon, prose)
    return [tuple(p.split()) for p in phrases if all(word in lexicon for word in p.split())]


def _compound(token: str, lexicon: Lexicon, prose: bool) -> list[Reading]:
    for joint in (_JOINT, _LOOSE_JOINT, _LETTERS_AND_DIGITS) if prose else (_JOINT, _LETTERS_AND_DIGITS):
        parts = joint.split(token)
        if len(parts) > 1:
            choices = product(*(readings(part, lexicon, prose) for part in parts if part))
            return [
                tuple(word for part in choice for word in part) for choice in islice(choices, _MAX_READINGS)
            ]
    return []


def _unknown_words(places: dict[str, str], lexicon: Lexicon, name: str) -> GrammarError:
    described = []
    example = ""
    for number, (token, place) in enumerate(places.items()):
        word = token.strip(_PUNCTUATION) or token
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
