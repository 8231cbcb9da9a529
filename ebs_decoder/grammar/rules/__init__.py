"""Grammars made of rules: JSGF, SRGS in both its forms, and the built-in grammars.

Each form is parsed into the one `tree`. `files` follows references, `bodies` makes an automaton of each
rule, `recursion` turns recursion into loops, and `network` writes the rules out for the compiler.
"""

from .files import read_rule_file, read_rule_text
from .network import Network

__all__ = ["Network", "read_rule_file", "read_rule_text"]
