"""What other speech gets through at the default settings, what right answers are lost, and the calibration.

python benchmarks/rejection.py DEV_FOLDER [MODEL]
"""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import DIGITS, Clip, load_clips, print_table, word_list, words_of
from mixing import at_level, in_noise, load_noises

from ebs_decoder import Decoder, Grammar
from ebs_decoder.audio import SAMPLE_RATE as RATE

THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
SIZES = (2, 10, 100, 1000, 20_000)
SHORT_SECONDS = 3.5


class Trials(NamedTuple):
    confidence: np.ndarray  # 0 without speech
    right: np.ndarray
    threshold: float

    @property
    def accepted(self) -> np.ndarray:
        return self.confidence >= self.threshold


def trials(decoders: Decoder | Sequence[Decoder], clips: Sequence[Clip]) -> Trials:
    each = [decoders] * len(clips) if isinstance(decoders, Decoder) else decoders
    confidence, right = [], []
    for decoder, clip in zip(each, clips, strict=True):
        result = decoder.decode(clip.samples, clip.rate)
        heard = result.status in ("ok", "no_match")
        confidence.append(result.hypotheses[0].confidence if heard else 0.0)
        right.append(heard and result.hypotheses[0].path.words == clip.words)
    return Trials(np.array(confidence), np.array(right), each[0].threshold)


def share(name: str, cases: np.ndarray) -> tuple[str, str, int]:
    return name, f"{100 * cases.mean():.1f}", len(cases)


def default_rows(
    dev: Path, decoder: Decoder, digits: Trials, others: Trials
) -> Iterator[tuple[str, str, int]]:
    random, noises = np.random.default_rng(0), load_noises(dev)
    strings, commands = load_clips(dev / "digit-strings"), load_clips(dev / "commands")

    @cache
    def fixed(length: int) -> Decoder:
        rules = f"public <s> = {'<d> ' * length}; <d> = {' | '.join(DIGITS)} | oh;"
        return decoder.with_grammar(Grammar.from_jsgf(rules))

    for name, more in (("of the right length", 0), ("one digit too long", 1), ("one digit too short", -1)):
        clips = [clip for clip in strings if len(clip.words) + more]
        found = trials([fixed(len(clip.words) + more) for clip in clips], clips)
        yield share(f"`digit-strings` under a grammar {name}: accepted", found.accepted)

    loop, joined = decoder.with_grammar("digit-string"), []
    for clip in strings * 6:
        parts = [clip.samples, at_level(commands[random.integers(len(commands))].samples, clip.samples)]
        joined.append(clip._replace(samples=np.concatenate(parts[:: random.choice([1, -1])])))
    found = trials(loop, joined)
    yield share("`digit-strings` beside a clip of `commands`: wrong and `ok`", found.accepted & ~found.right)
    yield share("The same: right and `ok`", found.accepted & found.right)

    words = word_list(words_of(commands), 510)
    many = decoder.with_grammar(Grammar.from_words(words[10:]))
    short = [clip for clip in load_clips(dev / "talk") if clip.seconds < SHORT_SECONDS]
    short += [clip._replace(samples=in_noise(clip, noises, 10, random), rate=RATE) for clip in short]
    for name, listener in (("`digits`", decoder), ("`digit-string`", loop), ("500 words", many)):
        yield share(
            f"Short `talk` sentences, clean and in noise: accepted by {name}",
            trials(listener, short).accepted,
        )

    yield share("`commands` accepted by `digits`", others.accepted)
    yield share("Right digits of both digit sets rejected", ~digits.accepted[digits.right])
    yield share("`commands` accepted by 500 other words", trials(many, commands).accepted)
    found = trials(decoder.with_grammar(Grammar.from_words(words)), commands)
    yield share("Right `commands` rejected among those 500", ~found.accepted[found.right])
    yield share("`background` accepted by `digits`", trials(decoder, load_clips(dev / "background")).accepted)


def calibration_row(decoder: Decoder, clips: list[Clip], size: int) -> list[str]:
    """Half of the words that are said are in the vocabulary. Each half takes its turn."""
    said = words_of(clips)
    others = word_list(said, len(said) + size)[len(said) :]
    count = min(size, len(said) // 2)
    found = []
    for inside, outside in ((said[::2], said[1::2]), (said[1::2], said[::2])):
        heard = [clip for clip in clips if clip.words[0] in (*inside[:count], *outside[:count])]
        grammar = Grammar.from_words([*inside[:count], *others[: size - count]])
        found.append(trials(decoder.with_grammar(grammar), heard[:: 4 if size > 1000 else 1]))
    confidence, right = (np.concatenate([each[column] for each in found]) for column in (0, 1))
    bins = np.minimum(confidence * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, confidence - right)).sum() / len(right)
    return [f"{size:,}", f"{confidence.mean():.2f}", f"{right.mean():.2f}", f"{error:.3f}"]


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    dev, decoder = Path(sys.argv[1]), Decoder("digits", (sys.argv[2:] or ["default"])[0])
    wide, commands = load_clips(dev / "digits-16k"), load_clips(dev / "commands")
    digits, others = trials(decoder, load_clips(dev / "digits-8k") + wide), trials(decoder, commands)
    print_table(["Test", "%", "Cases"], default_rows(dev, decoder, digits, others))
    print_table(
        ["Threshold", "Right digits rejected, %", "`commands` accepted, %"],
        (
            [
                f"{threshold:g}{' (default)' * (threshold == decoder.threshold)}",
                f"{100 * np.mean(digits.confidence[digits.right] < threshold):.1f}",
                f"{100 * np.mean(others.confidence >= threshold):.1f}",
            ]
            for threshold in sorted({*THRESHOLDS, decoder.threshold})
        ),
    )
    print_table(
        ["Words", "Mean confidence", "Share right", "Calibration error"],
        (calibration_row(decoder, commands + wide, size) for size in SIZES),
    )


if __name__ == "__main__":
    main()
