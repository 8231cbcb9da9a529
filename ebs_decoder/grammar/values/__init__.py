"""What a sentence means: it is parsed against the grammar's rules, and the tags on the way are read."""

from .evaluation import Value
from .interpreter import Interpreter, Meaning, plain_value

__all__ = ["Interpreter", "Meaning", "Value", "plain_value"]
