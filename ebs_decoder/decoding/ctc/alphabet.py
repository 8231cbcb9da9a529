"""What the columns of a CTC model stand for."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from ...errors import GrammarError, ModelError
from ...graphs.topology import Piece, Realisation, State, Topology
from ...phonetics import PHONE_CLASSES, SILENCE

#: Graph symbols for what stands between words, beside ``SILENCE``, which is the blank.
DELIMITER = "<delimiter>"
_DELIMITERS = ("|", " ", "<space>", "<sp>", "\N{LOWER ONE EIGHTH BLOCK}")
_SILENCES = ("sil", "<sil>", "sp", "pau", "h#")
_SPECIAL = re.compile(r"<.+>|\[.+\]|spn|#\d+", re.IGNORECASE)
_JOINTS = "_-"
_LETTER_CLASSES = (
    dict.fromkeys("lmnrw", "SC") | dict.fromkeys("bcdgkpqt", "ST") | dict.fromkeys("fhjsvxz", "Fr")
)


def held(column: int) -> str:
    """The symbol of a run of one label."""
    return f"<{column}>"


def released(column: int) -> str:
    """The symbol of a run of one label and then of blanks."""
    return f"<{column} blank>"


class Alphabet(NamedTuple):
    columns: Mapping[str, tuple[int, ...]]  # of each phone, or each letter in lower case
    blank: int
    delimiters: tuple[int, ...]
    silences: tuple[int, ...]
    has_letters: bool

    @staticmethod
    def of(labels: tuple[str, ...], blank: int) -> "Alphabet":
        others = {column: label for column, label in enumerate(labels) if column != blank}
        delimiters = tuple(column for column, label in others.items() if label.lower() in _DELIMITERS)
        silences = tuple(column for column, label in others.items() if label.lower() in _SILENCES)
        sounds = {
            column: label.strip()
            for column, label in others.items()
            if column not in (*delimiters, *silences) and not _SPECIAL.fullmatch(label)
        }
        phones = {column: label.upper().rstrip("012") for column, label in sounds.items()}
        has_letters = not all(phone in PHONE_CLASSES for phone in phones.values())
        if not sounds or (has_letters and any(len(label) != 1 for label in sounds.values())):
            odd = [label for column, label in sounds.items() if phones[column] not in PHONE_CLASSES]
            raise ModelError(
                "beside the blank, CTC labels must be all ARPAbet phones or all single letters; "
                f"not {', '.join(sorted(odd, key=lambda label: len(label) == 1)[:8]) or 'none'}"
            )
        columns: dict[str, tuple[int, ...]] = {}
        for column, label in sounds.items():
            name = label.lower() if has_letters else phones[column]
            columns[name] = (*columns.get(name, ()), column)
        return Alphabet(columns, blank, delimiters, silences, has_letters)

    def topology(self) -> Topology:
        def way(label: str, name: str, *columns: int) -> Realisation:
            return Realisation((Piece(label, tuple(map(State, columns))),), phone=name)

        topology = {
            SILENCE: tuple(way(SILENCE, SILENCE, column) for column in (self.blank, *self.silences)),
            DELIMITER: tuple(way(SILENCE, SILENCE, column) for column in self.delimiters),
        }
        for column in self.delimiters:
            topology[released(column)] = (way(SILENCE, SILENCE, column, self.blank),)
        for name, columns in self.columns.items():
            label = _LETTER_CLASSES.get(name, "V") if self.has_letters else PHONE_CLASSES[name][-1]
            for column in columns:
                topology[held(column)] = (way(label, name, column),)
                topology[released(column)] = (way(label, name, column, self.blank),)
        return topology

    def letters(self, word: str) -> list[str]:
        """A word's spelling. Accents and marks that the model lacks are dropped, and a hyphen parts words."""
        spelled = []
        for character in unicodedata.normalize("NFC", word.lower()):
            plain = character if character in self.columns else unicodedata.normalize("NFD", character)[0]
            if plain in self.columns:
                spelled.append(plain)
            elif plain in _JOINTS and self.delimiters:
                spelled.append(DELIMITER)
            elif plain.isalnum():
                raise GrammarError(
                    f"the grammar does not suit the model, which lacks the {plain!r} of {word!r}"
                )
        if not spelled:
            raise GrammarError(f"the grammar does not suit the model, which cannot spell {word!r}")
        return spelled
