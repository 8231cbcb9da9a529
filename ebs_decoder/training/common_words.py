"""Listing the commonest words of some transcripts, which doubtful words are compared with.

python -m ebs_decoder.training.common_words MANIFEST...
"""

import sys
from collections import Counter
from collections.abc import Iterable

from ..corpus import read_corpus
from ..decoding.rivals import COMMON_WORDS
from ..grammar import Lexicon

COUNT = 2000
#: Read speech has none of these.
_HESITATIONS = ("ah", "eh", "er", "hm", "huh", "mm", "uh", "um")


def common_words(sentences: Iterable[tuple[str, ...]], lexicon: Lexicon) -> list[str]:
    """A word counts once for each distinct sentence that it is in."""
    counts = Counter(word for sentence in set(sentences) for word in set(sentence) if word in lexicon)
    return sorted({*sorted(counts, key=lambda word: (-counts[word], word))[:COUNT], *_HESITATIONS})


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    lexicon = Lexicon()
    words = common_words((each.words for corpus in sys.argv[1:] for each in read_corpus(corpus)), lexicon)
    lines = [f"{word} {' '.join(way.symbols)}" for word in words for way in lexicon.pronunciations(word)]
    header = "# Written by python -m ebs_decoder.training.common_words. Pronunciations are from CMUdict."
    COMMON_WORDS.write_text("\n".join([header, *lines, ""]), "utf-8")


if __name__ == "__main__":
    main()
