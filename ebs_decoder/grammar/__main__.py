"""``python -m ebs_decoder.grammar`` rebuilds the bundled grammars from their sources."""

from .bundled import BUNDLED, compiled_path, source_of
from .grammar import Grammar

if __name__ == "__main__":
    for name in BUNDLED:
        source, lexicon = source_of(name)
        grammar = Grammar.load(source, lexicon=lexicon)
        grammar.save(compiled_path(name))
        print(f"{compiled_path(name)}: {grammar}")
