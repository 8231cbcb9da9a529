"""Errors before and after adapting to each speaker's first three clips of each word.

python benchmarks/adaptation.py MANIFEST
"""

import sys
import time
from collections import Counter

from common import load_clips, print_table, words_of

from ebs_decoder import Decoder, Grammar
from ebs_decoder.training import train

TAKES = 3


def rows(clips):
    grammar = Grammar.from_words(words_of(clips))
    for speaker in sorted({clip.utterance.speaker for clip in clips}):
        taken, lessons, tests = Counter(), [], []
        for clip in clips:
            if clip.utterance.speaker == speaker:
                taken[clip.words] += 1
                (lessons if taken[clip.words] <= TAKES else tests).append(clip)
        start = time.perf_counter()
        adapted = train([clip.utterance for clip in lessons], "adapt")
        seconds = time.perf_counter() - start
        errors = [
            sum(
                decoder.decode(clip.samples, clip.rate).hypotheses[0].path.words != clip.words
                for clip in tests
            )
            for decoder in (Decoder(grammar, model, threshold=0) for model in ("default", adapted))
        ]
        yield speaker, len(tests), *errors, f"{seconds:.1f}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print_table(
        ["Speaker", "Other clips", "Errors before", "Errors after", "Seconds to adapt"],
        rows(load_clips(sys.argv[1])),
    )
