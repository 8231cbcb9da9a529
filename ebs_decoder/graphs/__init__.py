"""The automata that grammars, lattices and the search share."""
