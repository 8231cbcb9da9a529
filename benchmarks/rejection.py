"""What each threshold rejects and accepts, and how well the confidence is calibrated.

python benchmarks/rejection.py DEV_FOLDER [MODEL]
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import load_clips, print_table, words_of

from ebs_decoder import Decoder, Grammar

THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


class Trials(NamedTuple):
    confidence: np.ndarray
    right: np.ndarray


def trials(decoder: Decoder, clips: list) -> Trials:
    results = [decoder.decode(clip.samples, clip.rate) for clip in clips]
    right = [each.hypotheses[0].path.words == clip.words for each, clip in zip(results, clips, strict=True)]
    confidence = [each.hypotheses[0].confidence * (each.status != "no_speech") for each in results]
    return Trials(np.array(confidence), np.array(right))


def calibration_error(inside: Trials, outside: Trials) -> float:
    """The mean gap between confidence and accuracy over ten bins, with both kinds of clip weighing half."""
    confidence, right = (np.concatenate(pair) for pair in zip(inside, outside, strict=True))
    weights = np.concatenate([np.full(len(side.right), 0.5 / len(side.right)) for side in (inside, outside)])
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, weights * (confidence - right))).sum())


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    dev, model = Path(sys.argv[1]), (sys.argv[2:] or ["default"])[0]
    digits = load_clips(dev / "digits-8k") + load_clips(dev / "digits-16k")
    commands, background = load_clips(dev / "commands"), load_clips(dev / "background")
    columns, errors = [], []
    for name, inside, outside in (("Digits", digits, commands), ("Commands", commands, digits)):
        decoder = Decoder(Grammar.from_words(words_of(inside)), model)
        within, other, noise = (trials(decoder, clips) for clips in (inside, outside, background))
        columns += [within.confidence[within.right], other.confidence, noise.confidence]
        errors.append((name, f"{calibration_error(within, other):.3f}"))
    header = [
        f"{name}: {column}"
        for name in ("Digits", "Commands")
        for column in ("right rejected", "others accepted", "noise accepted")
    ]
    rows = (
        [
            f"{threshold:g}{' (default)' * (threshold == decoder.threshold)}",
            *(
                f"{100 * np.mean((values < threshold) == (i % 3 == 0)):.1f}"
                for i, values in enumerate(columns)
            ),
        ]
        for threshold in sorted({*THRESHOLDS, decoder.threshold})
    )
    print_table(["Threshold", *header], rows)
    print_table(["Grammar", "Calibration error"], errors)


if __name__ == "__main__":
    main()
