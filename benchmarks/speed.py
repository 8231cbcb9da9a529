"""The speed table: each piece of work beside its peer, in one run.

    python benchmarks/speed.py WORDS_MANIFEST... [--strings MANIFEST] [--sentences MANIFEST] [--only NAME,...]

Names for --only: words, strings, sentences, search, svm, process, jobs. Run it on a quiet machine.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peer
import search
from common import Clip, Row, load_clips, print_races, words_of
from svm_scoring import svm_scoring_row
from threadpoolctl import threadpool_limits

from ebs_decoder import Decoder, Grammar
from ebs_decoder.scoring import count_errors

EBS = shutil.which("ebs", path=Path(sys.executable).parent) or "ebs"
TURN = 25  # clips that one system decodes before the other has its turn, so that both meet the same machine


def race(
    work: str, beside: str, clips: list[Clip], ours, theirs: peer.Peer, truth=lambda clip: clip.words
) -> Row:
    """CPU time for a second of audio. Our time includes resampling; the peer's does not."""
    inputs = [
        [(clip.samples, clip.rate) for clip in clips],
        [(peer.prepare(clip.samples, clip.rate),) for clip in clips],
    ]
    seconds, heard = [0.0, 0.0], [[], []]
    for arguments in inputs[
        0
    ]:  # a decoder builds some graphs when first needed; the peer does so at its start
        ours(*arguments)
    for first in range(0, len(clips), TURN):
        for side, decode in enumerate((ours, theirs.decode)):
            start = time.process_time()
            heard[side] += [decode(*arguments) for arguments in inputs[side][first : first + TURN]]
            seconds[side] += time.process_time() - start
    accuracy = [100 * sum(map(count_errors, map(truth, clips), side)).accuracy for side in heard]
    audio = sum(clip.seconds for clip in clips)
    return Row(
        work, beside, seconds[0] / audio, seconds[1] / audio, "{:.1f}% against {:.1f}%".format(*accuracy)
    )


def decoding_row(manifest: str, strings: bool) -> Row:
    clips = load_clips(manifest)
    words = words_of(clips)
    decoder = Decoder(Grammar.from_jsgf(f"public <s> = ({' | '.join(words)}){'+' * strings};"))
    theirs = peer.WordStrings(words) if strings else peer.IsolatedWords(words)

    def ours(*audio):  # the confidence and status are worked out too; accuracy is of the forced choice
        return " ".join([best.text for best in decoder.decode(*audio).hypotheses])

    return race(f"Samples to words, {clips[0].source}", "PocketSphinx, tuned", clips, ours, theirs)


def segmentation_row(manifest: str) -> Row:
    clips, decoder = load_clips(manifest), Decoder()

    def ours(*audio):
        return decoder.segment(*audio).segmentations[0].path.classes

    work = f"Unconstrained segmentation, {clips[0].source}"
    return race(work, "PocketSphinx phone loop", clips, ours, peer.BroadClasses(), lambda clip: clip.classes)


def wall_times(commands: list[list[str]], rounds: int) -> tuple[list[float], list[bytes]]:
    """Each command's median time after a first run, and what it printed."""
    times, printed = [[] for _ in commands], []
    for _ in range(rounds + 1):
        printed = []
        for command, own in zip(commands, times, strict=True):
            start = time.perf_counter()
            printed.append(subprocess.run(command, check=True, capture_output=True).stdout)
            own.append(time.perf_counter() - start)
    return [sorted(own[1:])[rounds // 2] for own in times], printed


def process_row(manifest: str) -> Row:
    clip = str(load_clips(manifest)[0].utterance.audio)
    times, _ = wall_times([[EBS, "decode", clip], [sys.executable, "-c", "import numba"]], 9)
    return Row("`ebs decode` of one clip, whole process", "`import numba`", *times, "")


def jobs_row(manifest: str, output: str, files: int = 2000) -> Row:
    paths = [clip.utterance.audio.resolve() for clip in load_clips(manifest)]
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "wav.scp")
        listing.write_text("".join(f"clip{i} {paths[i % len(paths)]}\n" for i in range(files)))
        commands = [[EBS, "decode", str(listing), "--format", output, "--jobs", jobs] for jobs in "21"]
        times, printed = wall_times(commands, 5)
    agreement = "same output" if printed[0] == printed[1] else "OUTPUTS DIFFER"
    return Row(f"{files:,} files to {output}, `--jobs 2`, whole process", "`--jobs 1`", *times, agreement)


def rows(options: argparse.Namespace):
    wanted, first = options.only.split(","), options.words[0]
    if "words" in wanted:
        yield from (decoding_row(manifest, strings=False) for manifest in options.words)
    if "strings" in wanted and options.strings:
        yield decoding_row(options.strings, strings=True)
    if "sentences" in wanted and options.sentences:
        yield segmentation_row(options.sentences)
    if "search" in wanted:
        yield from search.rows(first, options.strings)
    if "svm" in wanted:
        yield svm_scoring_row(first)
    if "process" in wanted:
        yield process_row(first)
    if "jobs" in wanted:
        yield from (jobs_row(first, output) for output in ("text", "json"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="+", help="manifests of isolated words")
    parser.add_argument("--strings", help="a manifest of digit strings")
    parser.add_argument("--sentences", help="a manifest of sentences with phone labels")
    parser.add_argument("--only", default="words,strings,sentences,search,svm,process,jobs")
    options = parser.parse_args()
    with threadpool_limits(1):
        print_races(rows(options))


if __name__ == "__main__":
    main()
