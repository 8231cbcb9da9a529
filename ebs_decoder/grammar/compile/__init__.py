"""From an automaton of tokens to a graph of phones."""
