"""Each reader turns one kind of file into an `Automaton` of tokens as typed."""
