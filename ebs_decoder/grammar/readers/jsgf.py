"""JSGF as an automaton of tokens."""

from pathlib import Path

from ..automaton import Automaton
from ..rules import read_rule_file, read_rule_text


def read_jsgf_file(path: Path, rule: str | None) -> Automaton:
    network = read_rule_file(path, rule)
    return network.written_out(network.tokens)


def read_jsgf(text: str, folder: Path, rule: str | None) -> Automaton:
    network = read_rule_text(text, folder, rule)
    return network.written_out(network.tokens)
