"""The time of every other feature, in Python and through the command line, and how time and memory grow.

python benchmarks/features.py STRINGS_MANIFEST SENTENCES_MANIFEST
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import soundfile
import soxr
from common import Clip, load_clips, print_table
from speed import EBS

from ebs_decoder import Decoder, Lattice, formats
from ebs_decoder.scoring import count_errors

RATE = 16000


def joined(clips: list[Clip], seconds: float) -> tuple[np.ndarray, str]:
    """Whole 16 kHz clips end to end, at least so long, and their words."""
    taken, length = [], 0.0
    for clip in itertools.cycle(clips):
        if length >= seconds:
            break
        taken.append(clip)
        length += clip.seconds
    return np.concatenate([clip.samples for clip in taken]), " ".join(
        word for clip in taken for word in clip.words
    )


def run(
    *arguments: object, stdin: Path | None = None, environment: dict | None = None
) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output of one ``ebs`` command."""
    # A child's peak memory starts from its parent's, so a small process stands in between.
    meter = (
        "import resource as r, subprocess as s, sys, time; t = time.time(); s.run(sys.argv[1:], check=True); "
    )
    meter += "print(time.time() - t, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    with open(stdin or os.devnull, "rb") as source:
        command = [sys.executable, "-c", meter, EBS, *map(str, arguments)]
        done = subprocess.run(
            command, stdin=source, env=environment, capture_output=True, text=True, check=True
        )
    *printed, last = done.stdout.splitlines()
    return *map(float, last.split()), "\n".join(printed)


def milliseconds(work) -> str:
    work()
    return f"{1000 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3)):.1f}"


def features(samples: np.ndarray, text: str, folder: Path) -> dict[str, tuple]:
    """Each feature as a Python call, and as a command line."""
    decoder, path, high = Decoder("digit-string"), folder / "a.wav", soxr.resample(samples, RATE, 44100)
    soundfile.write(path, samples, RATE)
    soundfile.write(folder / "high.wav", high, 44100)
    decode = ["decode", path, "--grammar", "digit-string"]

    def result(n=1):
        return decoder.decode(samples, RATE, n_best=n)

    def listen():
        stream = decoder.stream(RATE)
        return [stream.feed(chunk) for chunk in np.array_split(samples, len(samples) // 320)], stream.finish()

    def exported(suffix):
        return lambda: result().lattice.write(folder / f"a.{suffix}"), [
            *decode,
            "--lattice-dir",
            folder,
            "--lattice-format",
            suffix,
        ]

    return {
        "Decode": (result, decode),
        "Decode from 44.1 kHz": (
            lambda: decoder.decode(high, 44100),
            ["decode", folder / "high.wav", *decode[2:]],
        ),
        "Decode, 1,000-best": (lambda: result(1000), [*decode, "-n", 1000]),
        "Decode and explain": (lambda: str(result().explanation), [*decode, "--explain"]),
        "Decode to JSON": (lambda: formats.to_json(result()), [*decode, "--format", "json"]),
        "Decode to CTM": (lambda: formats.to_ctm(result()), [*decode, "--format", "ctm"]),
        "Decode to TextGrid": (lambda: formats.to_textgrid(result()), [*decode, "--format", "textgrid"]),
        **{f"Decode to a .{suffix} lattice": exported(suffix) for suffix in ("slf", "fst", "dot")},
        "Read the .slf back": (lambda: Lattice.read(folder / "a.slf"), None),
        "Stream": (listen, ["listen", *decode[2:]]),
        "Align": (lambda: decoder.align(samples, text, RATE), ["align", path, text]),
        **{
            f"Segment, {n:,}-best": (
                lambda n=n: decoder.segment(samples, RATE, n_best=n),
                ["segment", path, "-n", n],
            )
            for n in (1, 100, 1000)
        },
        "Segment, 100-best, and read every segment": (
            lambda: [each.segments for each in decoder.segment(samples, RATE, n_best=100).segmentations],
            None,
        ),
    }


def feature_rows(strings: list[Clip], folder: Path):
    columns = []
    for samples, text in (
        joined([min(strings, key=lambda clip: abs(clip.seconds - 3))], 1),
        joined(strings, 60),
    ):
        table = features(samples, text, folder)
        columns.append([milliseconds(call) for call, _ in table.values()])
        columns.append(
            [f"{run(*line, stdin=folder / 'a.wav')[0]:.2f}" if line else "" for _, line in table.values()]
        )
    return zip(table, *columns, strict=True)


def length_rows(strings: list[Clip], sentences: list[Clip], folder: Path):
    for name, seconds in (("1 s", 1), ("1 min", 60), ("10 min", 600), ("1 h", 3600)):
        samples, text = joined(strings, seconds)
        soundfile.write(folder / "digits.wav", samples[: RATE if seconds == 1 else None], RATE)
        soundfile.write(folder / "speech.wav", joined(sentences, seconds)[0][: seconds * RATE], RATE)
        *decoding, printed = run(
            "decode", folder / "digits.wav", "--grammar", "digit-string", "--format", "ctm"
        )
        *segmenting, _ = run("segment", folder / "speech.wav")
        heard = [line.split()[4] for line in printed.splitlines() if not line.startswith(";;")]
        accuracy = f"{100 * count_errors(text, heard).accuracy:.1f}" if seconds > 1 else ""
        yield (
            name,
            "{:.2f} s, {:.0f} MB".format(*decoding),
            accuracy,
            "{:.2f} s, {:.0f} MB".format(*segmenting),
        )


def start_rows(folder: Path):
    cold = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")}
    yield "First `ebs decode`, compiling", f"{run('decode', folder / 'a.wav', environment=cold)[0]:.2f}"
    yield "`ebs --help`", f"{run('--help')[0]:.2f}"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    strings, sentences = map(load_clips, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        header = ["Work", "3 s: Python, ms", "3 s: command, s", "1 min: Python, ms", "1 min: command, s"]
        print_table(header, feature_rows(strings, Path(folder)))
        header = ["Audio", "`ebs decode`, digit strings", "Word accuracy", "`ebs segment`, sentences"]
        print_table(header, length_rows(strings, sentences, Path(folder)))
        print_table(["Start", "Seconds"], start_rows(Path(folder)))


if __name__ == "__main__":
    main()
