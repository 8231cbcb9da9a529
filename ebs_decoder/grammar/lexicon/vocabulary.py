"""The words of all of a grammar's tokens, with guesses for those that no dictionary has."""

import re
from collections.abc import Collection, Mapping
from itertools import chain
from typing import NamedTuple

from ...errors import GrammarError
from ..limits import check_time
from ..notices import GuessWarning, notify
from ..text import fold
from . import Lexicon
from .guesses import Guess, guess_ways
from .tokens import MARKS, Reading, readings

MAX_GUESSES = 50_000
_MOST_FAR_MATCHES = 10  # words for which more than one slip is looked for
_MOST_SUGGESTED = 20
_CAPITALS = re.compile(r"(?<![^\W\d_])[A-Z]{2,}(?:'s|'S)?(?![^\W\d_])")
_OPERATOR = re.compile(r"[\[\]()<>{}|*+/=]")


class Vocabulary(NamedTuple):
    readings: dict[str, list[Reading]]  # of each token
    lexicon: Lexicon  # has every word of those
    guesses: tuple[Guess, ...]


def read_tokens(places: Mapping[str, str], lexicon: Lexicon, name: str, *, prose: bool = False) -> Vocabulary:
    """As `look_up`, with one warning that names every guess."""
    vocabulary = look_up(places, lexicon, name, prose=prose)
    if vocabulary.guesses:
        notify(GuessWarning("\n".join(f"{name}: {guess}" for guess in vocabulary.guesses)))
    return vocabulary


def look_up(places: Mapping[str, str], lexicon: Lexicon, name: str, *, prose: bool = False) -> Vocabulary:
    """``places`` says where each token was first typed. In ``prose``, punctuation means nothing."""
    found = {}
    unknown: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    for token, place in places.items():
        check_time(name)
        found[token] = readings(token, lexicon, prose, unknown=True)
        if not found[token]:
            unreadable.setdefault(fold(token).strip(MARKS) or token, place)
        for word in dict.fromkeys(chain(*found[token])):
            if word not in lexicon:
                unknown.setdefault(word, place)
        if len(unknown) > MAX_GUESSES:
            raise GrammarError(
                f"{name}: more than {MAX_GUESSES:,} words are unknown; give them in a lexicon (--lexicon)"
            )
    if unreadable or (unknown and not lexicon.guess):
        raise _refusal(unreadable, {} if lexicon.guess else unknown, lexicon, name)
    if not unknown:
        return Vocabulary(found, lexicon, ())
    ways = guess_ways(list(unknown), lexicon.listed, _acronyms(places, lexicon))
    far = len(unknown) <= _MOST_FAR_MATCHES
    guesses = []
    for word in unknown:
        check_time(name)
        guesses.append(Guess(word, ways[word], tuple(lexicon.near(word, far=far))))
    return Vocabulary(found, lexicon.with_guesses(guesses), tuple(guesses))


def _acronyms(tokens: Collection[str], lexicon: Lexicon) -> set[str]:
    """The words in capitals, unless ordinary words are typed so too."""
    text = " ".join(tokens)
    capitals = set(map(fold, _CAPITALS.findall(text)))
    return set() if text.isupper() and any(word in lexicon for word in capitals) else capitals


def _refusal(
    unreadable: Mapping[str, str], unknown: Mapping[str, str], lexicon: Lexicon, name: str
) -> GrammarError:
    places = {**unreadable, **unknown}
    described = []
    for number, (word, place) in enumerate(places.items()):
        notes = [] if place == name else [place.replace(f"{name}:", "line ")]
        if word in unknown and number < _MOST_SUGGESTED and (near := lexicon.near(word)):
            notes.append(f"did you mean {', '.join(near)}?")
        described.append(f"{word!r} ({'; '.join(notes)})" if notes else repr(word))
    if unknown:
        word = next(iter(unknown))
        cause, example = "", f"{word} {guess_ways([word], lexicon.listed)[word][0][0]}"
    else:
        word = next(iter(unreadable))
        cause = "Only words in Latin letters are guessed. "
        if _OPERATOR.search(word):
            cause = "Brackets and operators have a meaning only in a JSGF or SRGS rule. "
        example = f"{word} <its ARPAbet phones>"
    return GrammarError(
        f"{name}: unknown word{'s' if len(places) > 1 else ''} {', '.join(described)}. {cause}"
        f"Correct the spelling, or add a line to a lexicon file (--lexicon), like: {example}"
    )
