"""How large a grammar may be. docs/vocabulary.md states the same figures."""

from ..errors import GrammarError

MAX_FILE_BYTES = 32 << 20
MAX_NESTING = 100  # brackets and rule references inside one another
MAX_WORD_ARCS = 500_000  # of the word graph, at every step of its making
MAX_PHONES = 1_000_000  # in the pronunciations of all the word graph's arcs
MAX_PHONE_ARCS = 3 * MAX_PHONES  # with pauses; the two limits above keep a graph below it
MAX_WEIGHT = 1_000_000  # of one arc, as a natural log, so that float32 sums stay finite


def too_large(place: str, limit: int, what: str) -> GrammarError:
    return GrammarError(f"{place}: the grammar is too large: it passes the limit of {limit:,} {what}")
