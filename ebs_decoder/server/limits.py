"""What one client may ask of the server. docs/server.md states the same figures."""

import math
from dataclasses import dataclass

from ..errors import OptionError

MAX_ALTERNATIVES = 100
MAX_UTTERANCE_SECONDS = 60.0


@dataclass(frozen=True)
class Limits:
    connections: int = 500
    message_bytes: int = 1 << 20
    #: Asterisk connects when a call begins, and sends nothing between prompts.
    idle_seconds: float = 300.0
    grammar_characters: int = 200_000
    grammar_arcs: int = 200_000  # of the compiled grammar
    compile_seconds: float = 5.0
    cached_grammars: int = 256
    cached_arcs: int = 1_000_000
    arcs_in_use: int = 5_000_000  # of all clients' grammars, in the cache or in a call

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < math.inf:
                raise OptionError(f"the limit on {name.replace('_', ' ')} must be above 0, not {value!r}")
