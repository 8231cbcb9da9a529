"""What pynini saves: ``python benchmarks/optimization.py SPEECH_DIR [--every N]``.

Each grammar is compiled with pynini and without it, and both graphs decode the same posteriors.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from common import DIGITS, Clip, load_clips, print_table, word_list, words_of

from ebs_decoder import Decoder, Grammar


def without_pynini(make: Callable[[], Grammar]) -> Grammar:
    installed, sys.modules["pynini"] = sys.modules["pynini"], None
    try:
        return make()
    finally:
        sys.modules["pynini"] = installed


def compare(make: Callable[[], Grammar], clips: Sequence[Clip]) -> list[str]:
    grammars = make(), without_pynini(make)
    decoders = [Decoder(grammar, threshold=0) for grammar in grammars]
    posteriors = [decoders[0].posteriors(clip.samples, clip.rate) for clip in clips]
    texts, costs = [], []
    for decoder in decoders:
        decoder.decode(posteriors[0])
        start = time.process_time()
        texts.append([decoder.decode(each).text for each in posteriors])
        costs.append(1000 * (time.process_time() - start) / sum(clip.seconds for clip in clips))
    same = sum(ours == theirs for ours, theirs in zip(*texts, strict=True))
    return [
        *(f"{grammar.size.arcs:,}" for grammar in grammars),
        *(f"{cost:.2f}" for cost in costs),
        f"{same} of {len(clips)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder with dev/")
    parser.add_argument("--every", type=int, default=4, metavar="N", help="decode every Nth command")
    options = parser.parse_args()
    commands = load_clips(options.speech / "dev/commands")[:: options.every]
    strings = load_clips(options.speech / "dev/digit-strings")
    words = word_list(words_of(commands), 20_000)
    loop = partial(Grammar.from_words, word_list([*DIGITS, "oh"], 1000), repeat=True)
    cases = {
        **{
            f"list of {n:,} words": (partial(Grammar.from_words, words[:n]), commands)
            for n in (10, 1000, 20_000)
        },
        "loop of 1,000 words": (loop, strings),
        "`builtin:digits`": (partial(Grammar.load, "builtin:digits"), strings),
    }
    print_table(
        ["Grammar", "Arcs", "Without pynini", "Search, ms a second", "Without pynini", "Same words"],
        ((name, *compare(*case)) for name, case in cases.items()),
    )


if __name__ == "__main__":
    main()
