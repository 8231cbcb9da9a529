"""When an utterance ends."""

from dataclasses import dataclass
from numbers import Real

from ..errors import OptionError

_LONGEST_SETTING = 3600.0


@dataclass(frozen=True)
class Endpointing:
    """Seconds. Which pause ends an utterance depends on what the grammar makes of the words so far."""

    #: After a sentence that could go on, such as a string of digits.
    end_pause: float = 0.8
    #: After a sentence that cannot go on. Never more than ``end_pause``.
    complete_pause: float = 0.12
    #: After words that are not yet a sentence. Never less than ``end_pause``.
    unfinished_pause: float = 1.5
    #: If nobody speaks for this long, a result says ``no_speech``.
    timeout: float | None = None
    #: An utterance is cut at this length. In the last fifth of it, ``complete_pause`` will do.
    longest: float = 60.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 1.0 if name == "longest" else 0.05
            fits = isinstance(value, Real) and least <= float(value) <= _LONGEST_SETTING
            if not fits and (name, value) != ("timeout", None):
                raise OptionError(
                    f"{name} must be from {least:g} to {_LONGEST_SETTING:g} seconds, not {value!r}"
                )

    @property
    def shortest_pause(self) -> float:
        return min(self.complete_pause, self.end_pause)

    def pause_after(self, is_sentence: bool, could_continue: bool) -> float:
        if not is_sentence:
            return max(self.unfinished_pause, self.end_pause)
        return self.end_pause if could_continue else self.shortest_pause
