"""Streams: speed beside PocketSphinx fed the same chunks, the delay of finals, and memory over an hour.

python benchmarks/streams.py DEV_FOLDER [--model FILE] [--only speed,spot,delay,memory]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import peer
import pocketsphinx
import psutil
import soundfile
import soxr
from common import DIGITS, Clip, Row, load_clips, print_races, print_table
from threadpoolctl import threadpool_limits

from ebs_decoder import Decoder, Grammar
from ebs_decoder.corpus import read_corpus

RATE = 16_000
PHRASES = ("alexa", "smart mirror", "lights on")
ROUNDS = 3


def as_int16(samples: np.ndarray) -> np.ndarray:
    return (samples * 32768).clip(-32768, 32767).astype(np.int16)


def chunked(samples: np.ndarray, size: int) -> list[np.ndarray]:
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def race(
    work: str, beside: str, clips: list[Clip], milliseconds: int, ours: Callable, theirs: Callable
) -> Row:
    """CPU time for a second of audio. The two take turns, so that both meet the same machine."""
    recordings = [chunked(as_int16(clip.samples), RATE * milliseconds // 1000) for clip in clips]
    inputs = recordings, [[chunk.tobytes() for chunk in chunks] for chunks in recordings]
    ours(recordings[0])
    seconds, right = [0.0, 0.0], [0, 0]
    for first in range(0, len(clips), 10):
        for side, hear in enumerate((ours, theirs)):
            start = time.process_time()
            heard = [hear(chunks) for chunks in inputs[side][first : first + 10]]
            seconds[side] += time.process_time() - start
            right[side] += sum(
                text == " ".join(clip.words) for text, clip in zip(heard, clips[first:], strict=False)
            )
    audio = sum(clip.seconds for clip in clips)
    agreement = "{:.0%} of strings right, against {:.0%}".format(*np.divide(right, len(clips))) * any(right)
    return Row(work, beside, seconds[0] / audio, seconds[1] / audio, agreement)


def feeding(stream, read_partial: bool) -> Callable:
    def hear(chunks: list[np.ndarray]) -> str:
        results = []
        for chunk in chunks:
            results += stream.feed(chunk)
            if read_partial:
                _ = stream.partial
        return " ".join([result.text or "" for result in results + stream.finish()])

    return hear


def feeding_peer(decoder: pocketsphinx.Decoder, read_partial: bool) -> Callable:
    def hear(chunks: list[bytes]) -> str:
        decoder.start_utt()
        for chunk in chunks:
            decoder.process_raw(chunk)
            if read_partial:
                decoder.hyp()
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return hear


def speed_rows(dev: Path, model: str) -> Iterator[Row]:
    clips, stream = load_clips(dev / "digit-strings") * ROUNDS, Decoder("digit-string", model).stream(RATE)
    theirs = peer.WordStrings([*DIGITS, "oh"])._decoder
    for milliseconds, read in ((100, False), (20, True)):
        work = f"Digit strings in {milliseconds} ms chunks" + ", reading each partial result" * read
        yield race(
            work,
            "PocketSphinx, tuned",
            clips,
            milliseconds,
            feeding(stream, read),
            feeding_peer(theirs, read),
        )
    rng = np.random.default_rng(0)
    hiss = [clip._replace(samples=rng.normal(0, 1e-3, 20 * RATE)) for clip in clips[:5]]
    yield race(
        "Steady noise in 100 ms chunks",
        "PocketSphinx, tuned",
        hiss,
        100,
        feeding(stream, False),
        feeding_peer(theirs, False),
    )


def spotting_row(talk: list[Clip], model: str, folder: Path) -> Row:
    (folder / "phrases").write_text("".join(f"{phrase} /1e-20/\n" for phrase in PHRASES))
    theirs = pocketsphinx.Decoder(kws=str(folder / "phrases"), loglevel="FATAL")
    stream = Decoder(Grammar.from_words(PHRASES), model).stream(RATE, spot=True)
    work, clips = "Spotting three phrases in talk, in 100 ms chunks", talk[:: len(talk) // 40]
    return race(
        work, "PocketSphinx keyword search", clips, 100, feeding(stream, False), feeding_peer(theirs, False)
    )


def delay_row(commands: list[Clip], model: str, rate: int) -> list[str]:
    """From the end of a word, as its result times it, to the end of the 10 ms chunk that brings it."""
    decoder = Decoder(Grammar.from_words(sorted({clip.words[0] for clip in commands})), model)
    delays = []
    for clip in commands[::4]:
        room = min(chunked(clip.samples[: len(clip.samples) // 1600 * 1600], 1600), key=np.std)
        noise = np.random.default_rng(0).normal(0, room.std(), RATE)
        stream = decoder.stream(rate)
        samples = soxr.resample(np.concatenate([clip.samples, noise + room.mean()]), RATE, rate)
        for count, chunk in enumerate(chunked(samples, rate // 100), 1):
            delays += [count / 100 - result.end for result in stream.feed(chunk) if result.status == "ok"]
    return [
        f"{rate // 1000} kHz",
        str(len(delays)),
        *(f"{each:.2f}" for each in np.percentile(delays, [50, 90, 99])),
    ]


def memory_row(talk: list[Clip], model: str, spot: bool) -> list[str]:
    """The resident size of this process, every ten minutes of one stream."""
    stream, sizes, seconds = Decoder("digit-string", model).stream(RATE, spot=spot), [], 0.0
    for clip in cycle(talk):
        for chunk in chunked(clip.samples, RATE // 10):
            stream.feed(chunk)
        seconds += clip.seconds
        if seconds >= 600 * (len(sizes) + 1):
            sizes.append(psutil.Process().memory_info().rss / 2**20)
        if len(sizes) == 6:
            return ["Spotting" if spot else "Utterances", *(f"{size - sizes[0]:+.1f}" for size in sizes[1:])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", default="speed,spot,delay,memory")
    options = parser.parse_args()
    dev, model, wanted = options.dev, options.model, set(options.only.split(","))
    talk = some_clips(dev / "talk", 80) if wanted & {"spot", "memory"} else []
    rows = list(speed_rows(dev, model)) if "speed" in wanted else []
    if "spot" in wanted:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(spotting_row(talk, model, Path(folder)))
    if rows:
        print_races(rows)
    if "delay" in wanted:
        commands = load_clips(dev / "commands")
        header = ["Rate", "Finals", "Median delay, s", "90%", "99%"]
        print_table(header, (delay_row(commands, model, rate) for rate in (RATE, 8000)))
    if "memory" in wanted:
        header = ["MB gained since minute 10", *(f"Minute {minute}" for minute in range(20, 61, 10))]
        print_table(header, (memory_row(talk, model, spot) for spot in (False, True)))


def some_clips(corpus: Path, count: int) -> list[Clip]:
    utterances = read_corpus(corpus)
    return [
        Clip(*soundfile.read(each.audio, dtype="float32"), each, corpus.name)
        for each in utterances[:: len(utterances) // count]
    ]


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
