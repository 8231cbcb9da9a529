"""What an open microphone makes of talk, of commands over talk, and of numbers said in groups.

python benchmarks/listening.py DEV_FOLDER [MODEL]
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from common import Clip, load_clips, print_table
from mixing import loudest_frame

from ebs_decoder import Decoder, DecodeResult

RATE = 16_000
QUIETER_DB = 20


def accepted(decoder: Decoder, chunks: Iterable[np.ndarray]) -> list[DecodeResult]:
    return [result for result in decoder.stream(RATE).listen(chunks) if result.status == "ok"]


def false_results_an_hour(decoder: Decoder, talk: list[Clip]) -> float:
    """The sentences follow one another, with only the silence at their own ends."""
    hours = sum(clip.seconds for clip in talk) / 3600
    return len(accepted(decoder, (clip.samples for clip in talk))) / hours


def mean_power(samples: np.ndarray) -> float:
    return float(np.square(samples).mean())


def over_talk(commands: list[Clip], talk: list[Clip], power) -> tuple[np.ndarray, list[float]]:
    """A command every 3 to 5 s over unbroken talk, and the time at which each command's clip begins."""
    rng = np.random.default_rng(0)
    starts = np.cumsum(rng.integers(3 * RATE, 5 * RATE, len(commands)))
    sentences, length = [], 0
    for place in rng.permutation(len(talk)):
        if length < starts[-1] + 3 * RATE:
            sentences.append(talk[place].samples / np.sqrt(power(talk[place].samples)))
            length += len(sentences[-1])
    scene = np.concatenate(sentences) * np.float32(10 ** (-QUIETER_DB / 20))
    for start, clip in zip(starts, commands, strict=True):
        scene[start : start + len(clip.samples)] += clip.samples / np.sqrt(power(clip.samples))
    return scene * np.float32(0.5 / np.abs(scene).max()), (starts / RATE).tolist()


def found_over_talk(decoder: Decoder, commands: list[Clip], talk: list[Clip], power) -> tuple[float, float]:
    """Commands found, and other accepted results, for each 100 commands."""
    scene, starts = over_talk(commands, talk, power)
    results = accepted(decoder, [scene])
    found = sum(
        any(each.start < start + 1 and each.end > start and each.text == clip.words[0] for each in results)
        for start, clip in zip(starts, commands, strict=True)
    )
    return 100 * found / len(commands), 100 * (len(results) - found) / len(commands)


def grouped_numbers(decoder: Decoder, strings: list[Clip]) -> Iterator[np.ndarray]:
    """Each speaker's digit strings, cut to their words, with half a second of their own room between them."""
    for _, clips in groupby(sorted(strings, key=speaker), speaker):
        pieces = []
        for clip in clips:
            words = decoder.align(clip.samples, " ".join(clip.words), RATE).hypotheses[0].words
            room = np.resize(clip.samples[: RATE // 20], RATE // 2)
            pieces += [room, clip.samples[round(words[0].start * RATE) : round(words[-1].end * RATE)]]
        if len(pieces) > 2:
            yield np.concatenate([*pieces, room, room, room])


def speaker(clip: Clip) -> str:
    return clip.utterance.speaker


def rows(dev: Path, model: str) -> Iterator[tuple[str, str]]:
    talk, commands = load_clips(dev / "talk"), load_clips(dev / "commands")
    decoders = {name: Decoder(name, model) for name in ("digit-string", "commands")}
    for name, decoder in decoders.items():
        yield f"False results an hour in talk, under `{name}`", f"{false_results_an_hour(decoder, talk):.1f}"
    for name, power in (("loudest frame", loudest_frame), ("mean power", mean_power)):
        found, false = found_over_talk(decoders["commands"], commands, talk, power)
        yield (
            f"Commands over talk {QUIETER_DB} dB quieter by {name}",
            f"{found:.1f}% found, {false:.1f} false per 100",
        )
    decoder = decoders["digit-string"]
    numbers = list(grouped_numbers(decoder, load_clips(dev / "digit-strings")))
    whole = sum(len(list(decoder.stream(RATE).listen([number]))) == 1 for number in numbers)
    yield "Numbers in groups, half a second apart, that give one result", f"{whole} of {len(numbers)}"


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print_table(["Test", "Result"], rows(Path(sys.argv[1]), (sys.argv[2:] or ["default"])[0]))
