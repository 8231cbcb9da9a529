"""What an arc of a network of rules may do, other than take a word."""

from dataclasses import dataclass
from enum import Enum

ENTRY, EXIT = 0, 1  # of a network, and of a rule's body. No arc enters the first or leaves the second.


@dataclass(frozen=True, slots=True)
class Call:
    """Take a path between two other states. It never leads back to this call."""

    entry: int
    exit: int


@dataclass(frozen=True, slots=True)
class Open:
    """A rule begins."""

    name: str
    slot: bool  # whether its value is reported under its name
    inherits: bool  # whether, if its tags give no value, it takes that of the last rule that it used
    tagged: bool = False  # whether it has tags anywhere. Only such a rule's value is passed up.


@dataclass(frozen=True, slots=True)
class Action:
    """A tag, which is either a script or the rule's value as it stands."""

    text: str
    script: bool
    shown: bool  # whether it also comes back with the word before it


class Mark(Enum):
    CLOSE = "close"  # a rule ends
    # Recursion is turned into loops, so what stands between a recursive call and its rule's edge is
    # met out of order. It then begins with ASIDE, and ends with the mark that says where it belongs.
    ASIDE = "aside"
    DEFER = "defer"  # after the rule that follows
    HOIST = "hoist"  # before the rule that has just ended
    RETURN = "return"  # on no arc: a path has it where a `Call` ends


Step = Call | Open | Action | Mark
