"""CPU time and peak memory of compiling and loading grammars: ``python benchmarks/grammar_loading.py``.

Each row runs in a new process, so the first call pays for importing pynini and lark and for reading CMUdict.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from common import word_list

from ebs_decoder.grammar import Grammar

SENTENCE = (
    "Turn the 2 kitchen lights off at 9:30, then lock the front door and tell me what the weather will be."
)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(make: Callable[[], Grammar]) -> str:
    first = seconds(make)
    again = min(seconds(make) for _ in range(5 if first < 0.5 else 1))
    grammar = make()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grammar.ebsg")
        grammar.save(path)
        load = min(seconds(partial(Grammar.load, path)) for _ in range(5))
    times = " | ".join(f"{1000 * value:,.1f}" for value in (first, again, load))
    return f"{grammar.size.arcs:,} | {times} | {peak_megabytes():.0f}"


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def in_new_process(function: Callable[[Any], Any], argument: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, (argument,))


def main() -> None:
    words = in_new_process(partial(word_list, ()), 20_000)  # a child's peak memory starts from its parent's
    cases = {
        "bundled `digits`": partial(Grammar.load, "digits"),
        "`yes,no`": partial(Grammar.from_words, ["yes", "no"]),
        "transcript of 20 words": partial(Grammar.from_transcript, SENTENCE),
        **{
            f"list of {size:,} words": partial(Grammar.from_words, words[:size])
            for size in (100, 1000, 20_000)
        },
        "JSGF loop of 20,000 words": partial(Grammar.from_jsgf, f"public <s> = ({' | '.join(words)})+;"),
        "JSGF, 200 `[one]` in a row": partial(Grammar.from_jsgf, f"public <s> = {'[one] ' * 200};"),
    }
    print("| Grammar | Arcs | First call, ms | Again, ms | From `.ebsg`, ms | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, make in cases.items():
        print(f"| {name} | {in_new_process(measure, make)} |", flush=True)


if __name__ == "__main__":
    main()
