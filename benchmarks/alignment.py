"""Alignment: rough transcripts, boundaries, an hour at once, and a corpus beside PocketSphinx.

python benchmarks/alignment.py DEV_FOLDER [--model NAME] [--only rough,true,boundaries,hour,speed] [--every N]
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from pathlib import Path

import kaldialign
import numpy as np
import soundfile
from common import Clip, load_clips, print_table

from ebs_decoder import AlignmentError, Decoder
from ebs_decoder.audio import SAMPLE_RATE, load_audio
from ebs_decoder.batch import align_batch
from ebs_decoder.corpus import Input, read_corpus
from ebs_decoder.grammar import GuessWarning
from ebs_decoder.phonetics import TIMIT_CLASSES

SENTENCES, MOVED_SECONDS, PEER_SHARE = 12, 0.1, 10


def disturbed(expected: list[tuple[str, float, float]], found: list[tuple[str, float, float]]) -> int:
    """How many of the expected words are lost, or have an end that moved."""
    matcher = SequenceMatcher(
        None, [word[0] for word in expected], [word[0] for word in found], autojunk=False
    )
    pairs = [
        (expected[a + i], found[b + i]) for a, b, size in matcher.get_matching_blocks() for i in range(size)
    ]
    kept = [max(abs(old[1] - new[1]), abs(old[2] - new[2])) < MOVED_SECONDS - 1e-6 for old, new in pairs]
    return len(expected) - sum(kept)


def timed_words(result) -> list[tuple[str, float, float]]:
    return [word[:3] for word in result.hypotheses[0].words]


def rough_rows(decoder: Decoder, talk):
    """Each group is compared with its own alignment under the true text."""
    chance = random.Random(0)
    totals = {side: np.zeros(3, int) for side in ("text", "audio")}
    for group in talk:
        sounds, texts = [load_audio(row.source).samples for row in group], [row.text for row in group]
        gone = chance.randrange(len(group))
        start, end = np.cumsum([0, *map(len, sounds)])[gone : gone + 2] / SAMPLE_RATE
        true = timed_words(decoder.align(np.concatenate(sounds), " ".join(texts), SAMPLE_RATE))
        before, after = [word for word in true if word[1] < start], [word for word in true if word[1] >= end]
        earlier = [(word, left - (end - start), right - (end - start)) for word, left, right in after]
        for side, kind, audio, text, expected in (
            ("text", "untranscribed", sounds, texts[:gone] + texts[gone + 1 :], before + after),
            ("audio", "unspoken", sounds[:gone] + sounds[gone + 1 :], texts, before + earlier),
        ):
            try:
                result = decoder.align(np.concatenate(audio), " ".join(text), SAMPLE_RATE)
                named = any(m.kind == kind and start - 1 < m.start < end for m in result.mismatches)
                totals[side] += disturbed(expected, timed_words(result)), len(expected), named
            except AlignmentError:
                totals[side] += len(expected), len(expected), 0
    for side, (bad, words, named) in totals.items():
        yield (
            f"One of twelve sentences missing from the {side}: other words lost or moved",
            f"{bad / words:.2%}",
        )
        yield "That sentence is reported", f"{named} of {len(talk)}"


def true_rows(decoder: Decoder, rows):
    def verdicts(texts):
        inputs = [Input(row.name, row.audio, text=text) for row, text in zip(rows, texts, strict=False)]
        return list(
            align_batch(decoder, inputs, extract=lambda found: (found.status, bool(found.mismatches)))
        )

    true = verdicts([row.text for row in rows])
    refused, flagged = sum(status != "ok" for status, _ in true), sum(marked for _, marked in true)
    yield (
        "True transcripts refused or flagged",
        f"{(refused + flagged) / len(true):.2%} ({refused} and {flagged} of {len(true)})",
    )
    wrong = verdicts([row.text for row in rows[1 : len(rows) // 5 + 1]])
    yield (
        "Other sentences' transcripts accepted",
        f"{sum(status == 'ok' for status, _ in wrong)} of {len(wrong)}",
    )


def boundary_offsets(clip: Clip, segments) -> list[float]:
    """For each labelled boundary, how far away ours is; infinity where we lack the class on either side."""
    # TIMIT gives no time for the boundary within an affricate.
    starts = [
        (label, None if i else phone.start)
        for phone in clip.utterance.phones
        for i, label in enumerate(TIMIT_CLASSES[phone.label])
    ]
    reference = [next(run) for _, run in groupby(starts, key=lambda start: start[0])]
    theirs, ours, offsets, matched = iter(reference), iter(segments), [], False
    for said, heard in kaldialign.align([label for label, _ in reference], [s.label for s in segments], ""):
        labelled, segment = next(theirs)[1] if said else None, next(ours) if heard else None
        if labelled:
            offsets.append(abs(segment.start - labelled) if matched and said == heard else np.inf)
        matched = said == heard
    return offsets


def boundary_rows(decoder: Decoder, clips: list[Clip]):
    offsets, errors, count = [], [], 0
    for clip in clips:
        (found,) = decoder.align(clip.samples, clip.utterance.text, clip.rate).hypotheses
        offsets += boundary_offsets(clip, found.segments)
        lines = [line.split() for line in clip.utterance.audio.with_suffix(".wrd").read_text().splitlines()]
        count += len(lines)
        matcher = SequenceMatcher(None, [line[2] for line in lines], found.text.split(), autojunk=False)
        for a, b, size in matcher.get_matching_blocks():
            for (start, end, _), word in zip(lines[a : a + size], found.words[b:], strict=False):
                errors += abs(int(start) / clip.rate - word.start), abs(int(end) / clip.rate - word.end)
    near = np.array(offsets) <= 0.02 + 1e-9
    yield (
        "Mean error of word starts and ends",
        f"{1e3 * np.mean(errors):.1f} ms ({len(errors) // 2} of {count} words)",
    )
    yield "Boundaries between the same two classes, within 20 ms", f"{near[np.isfinite(offsets)].mean():.1%}"
    yield "All labelled class boundaries, within 20 ms", f"{near.mean():.1%}"


def command(*arguments) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one run of ``ebs align``."""
    line = [sys.executable, "-m", "ebs_decoder", "align", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    usage: resource.struct_rusage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def hour_rows(model: str, rows, folder: Path):
    """The rough text lacks five minutes in one place, and has five minutes too many in another."""
    ends, audio = [0.0], folder / "hour.wav"
    with soundfile.SoundFile(audio, "w", SAMPLE_RATE, 1) as file:
        while ends[-1] < 3600:
            file.write(load_audio(rows[len(ends) - 1].source).samples)
            ends.append(file.frames / SAMPLE_RATE)
    texts = [row.text for row in rows]
    a, b, c, last = *np.searchsorted(ends, [900, 1200, 2400]), len(ends) - 1
    found = {}
    for name, text in (
        ("true", texts[:last]),
        ("rough", texts[:a] + texts[b:c] + texts[a - b :] + texts[c:last]),
    ):
        (folder / "hour.txt").write_text("\n".join(text))
        seconds, peak = command(audio, folder / "hour.txt", "-m", model, "-o", folder / f"{name}.json")
        words = json.loads((folder / f"{name}.json").read_text())["hypotheses"][0]["words"]
        found[name] = [(word["word"], word["start"], word["end"]) for word in words]
        yield f"An hour with its {name} text, to JSON", f"{seconds:.1f} s, {peak:.0f} MB"
    others = [word for word in found["true"] if not ends[a] <= word[1] < ends[b]]
    yield "The other words lost or moved", f"{disturbed(others, found['rough']) / len(others):.2%}"


def peer_seconds(rows) -> tuple[float, float]:
    """PocketSphinx's CPU time for a second of audio: to read it and align words, and then phones too."""
    import pocketsphinx
    from peer import prepare

    peer = pocketsphinx.Decoder(lm=None, loglevel="FATAL", bestpath=False)
    spent, seconds = np.zeros(2), 0.0
    for row in [row for row in rows if all(map(peer.lookup_word, row.words))]:
        marks, pcm = [time.process_time()], prepare(row.source)
        try:
            for begin in (lambda row=row: peer.set_align_text(" ".join(row.words)), peer.set_alignment):
                begin()
                peer.start_utt()
                peer.process_raw(pcm, full_utt=True)
                peer.end_utt()
                marks.append(time.process_time())
        except RuntimeError:  # it found no path
            continue
        spent, seconds = spent + np.array(marks[1:]) - marks[0], seconds + len(pcm) / 2 / SAMPLE_RATE
    return tuple(spent / seconds)


def speed_rows(model: str, rows, folder: Path):
    manifest = folder / "manifest.tsv"
    manifest.write_text("audio\ttext\n" + "".join(f"{row.audio.absolute()}\t{row.text}\n" for row in rows))
    command(rows[0].audio, rows[0].text, "-m", model)  # so that the kernels are compiled
    seconds = sum(soundfile.info(row.audio).duration for row in rows)
    ours = command(manifest, "-m", model, "--output-dir", folder / "out")[0] / seconds
    assert len(list((folder / "out").glob("*.TextGrid"))) > 0.9 * len(rows)
    words, phones = peer_seconds(rows[::PEER_SHARE])
    yield f"{seconds / 60:.0f} minutes as a corpus, to TextGrids", f"{1e3 * ours:.2f} ms a second"
    yield "PocketSphinx, words and phones", f"{1e3 * phones:.1f} ms: {phones / ours:.1f} times as long"
    yield "PocketSphinx, words alone", f"{1e3 * words:.1f} ms: {words / ours:.1f} times as long"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dev", type=Path, help="the folder that holds talk/ and timit/")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", default="rough,true,boundaries,hour,speed")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth sentence, or group of them")
    options = parser.parse_args()
    warnings.simplefilter("ignore", GuessWarning)
    decoder, talk, every = Decoder(model=options.model), read_corpus(options.dev / "talk"), options.every
    groups = [talk[first:stop] for first, stop in pairwise(range(0, len(talk) + 1, SENTENCES))]
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "rough": lambda: rough_rows(decoder, groups[::every]),
            "true": lambda: true_rows(decoder, talk[::every]),
            "boundaries": lambda: boundary_rows(decoder, load_clips(options.dev / "timit")),
            "hour": lambda: hour_rows(options.model, talk, Path(folder)),
            "speed": lambda: speed_rows(options.model, talk[::every], Path(folder)),
        }
        print_table(["Test", "Result"], (row for name in options.only.split(",") for row in parts[name]()))


if __name__ == "__main__":
    main()
