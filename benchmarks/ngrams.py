"""N-gram grammars beside PocketSphinx: ``python benchmarks/ngrams.py SPEECH_DIR [--every N]``.

Two trigrams of 5,000 words are estimated, and both engines decode dev/talk with the same files. The second
model has seen the test sentences, so its word errors show the search, and not what users should expect.
A third, filled up to 200,000 n-grams with reversed sentences, is only compiled.
"""

import argparse
import math
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import pocketsphinx
import soundfile
from common import Clip, print_table
from grammar_loading import in_new_process, peak_megabytes
from peer import Peer

from ebs_decoder import Decoder, Grammar
from ebs_decoder.corpus import read_corpus
from ebs_decoder.grammar import Lexicon
from ebs_decoder.scoring import Errors, count_errors

Words = tuple[str, ...]
TRAINING_SETS = ("read", "read-hard", "volunteers", "accented")
DISCOUNT = 0.8


def trigram(sentences: Iterable[Words], words: int = 5000, ngrams: int = 200_000) -> str:
    """An ARPA file, by interpolated Kneser-Ney. No n-gram spans a word outside the vocabulary."""
    distinct, lexicon = list(dict.fromkeys(sentences)), Lexicon()
    uses = Counter(word for sentence in distinct for word in sentence if word in lexicon)
    known = {"<s>", "</s>", *(word for word, _ in uses.most_common(words))}
    padded = [("<s>", *sentence, "</s>") for sentence in distinct]
    seen = [
        Counter(gram for s in padded for i in range(len(s) - n + 1) if known.issuperset(gram := s[i : i + n]))
        for n in (1, 2, 3)
    ]
    # Lower orders count the different words that come before; one more keeps those that none comes before.
    counts = [Counter(gram[1:] for gram in longer) for longer in seen[1:]] + seen[2:]
    for gram, count in (seen[0] + seen[1]).items():
        counts[len(gram) - 1][gram] = counts[len(gram) - 1][gram] or (count if gram[0] == "<s>" else 1)
    del counts[0][("<s>",)]
    kept = {gram for gram, _ in counts[2].most_common(max(ngrams - len(seen[0]) - len(seen[1]), 0))}
    total = counts[0].total()
    chance = {("<s>",): 1e-99} | {gram: count / total for gram, count in counts[0].items()}
    back_off = {}
    for order in counts[1:]:
        following = defaultdict(dict)
        for gram, count in order.items():
            following[gram[:-1]][gram] = count
        for history, grams in following.items():
            total = sum(grams.values())
            own = {g: (n - DISCOUNT) / total for g, n in grams.items() if len(g) == 2 or g in kept}
            back_off[history] = 1 - sum(own.values())
            chance |= {gram: share + back_off[history] * chance[gram[1:]] for gram, share in own.items()}
    sections = [sorted(gram for gram in chance if len(gram) == n) for n in (1, 2, 3)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, 1))]
    for n, grams in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:"]
        for gram in grams:
            rest = f"\t{math.log10(back_off.get(gram, 1)):.5f}" if n < 3 else ""
            lines.append(f"{math.log10(chance[gram]):.5f}\t{' '.join(gram)}{rest}")
    return "\n".join([*lines, "", "\\end\\", ""])


def compile_once(path: Path) -> tuple[str, ...]:
    start = time.process_time()
    grammar = Grammar.load(path)
    cpu, megabytes = time.process_time() - start, peak_megabytes()
    grammar.save(path.with_suffix(".ebsg"))
    ngrams = sum(map(int, re.findall("ngram .=([0-9]+)", path.read_text(encoding="utf-8"))))
    return f"{ngrams:,}", f"{grammar.size.arcs:,}", f"{cpu:.1f}", f"{megabytes:.0f}"


def score_gaps(path: Path, grammar: Grammar, sentences: Iterable[Words]) -> list[float]:
    """How far each sentence's best path lies above what PocketSphinx's reader gives it, in natural logs."""
    logs = pocketsphinx.LogMath()
    model = pocketsphinx.NGramModel(pocketsphinx.Config(), logs, str(path))
    gaps = []
    for sentence in sentences:
        if (ours := grammar.sentence_weight(sentence)) is not None:
            padded = ["<s>", *sentence, "</s>"]
            theirs = sum(model.prob(padded[max(i - 2, 0) : i + 1][::-1]) for i in range(1, len(padded)))
            gaps.append(ours / grammar.lm_weight - logs.log_to_ln(theirs))
    return gaps


class NgramPeer(Peer):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._decoder.add_lm_file("ngrams", str(path))
        self._decoder.activate_search("ngrams")


def race(hear: Callable[[Clip], Sequence[str]], clips: Sequence[Clip]) -> tuple[float, float]:
    """% word errors, and CPU ms a second of audio."""
    hear(clips[0])
    start = time.process_time()
    heard = [hear(clip) for clip in clips]
    cpu = time.process_time() - start
    errors = sum(map(count_errors, (clip.words for clip in clips), heard), Errors())
    return 100 * (1 - errors.accuracy), 1000 * cpu / sum(clip.seconds for clip in clips)


def decode(decoder: Decoder, clip: Clip) -> list[str]:
    return decoder.decode(clip.samples, clip.rate).text.split()


def compare(path: Path, test: Sequence[Words], clips: Sequence[Clip]) -> tuple[str, ...]:
    grammar, peer = Grammar.load(path.with_suffix(".ebsg")), NgramPeer(path)
    our_errors, ours = race(partial(decode, Decoder(grammar)), clips)
    their_errors, theirs = race(lambda clip: peer(clip.samples, clip.rate), clips)
    gaps = score_gaps(path, grammar, test)
    return (
        *(f"{value:.1f}" for value in (our_errors, their_errors, ours, theirs, theirs / ours)),
        f"{sum(abs(gap) < 0.01 for gap in gaps)} of {len(gaps)}; gaps {min(gaps):.3f} to {max(gaps):.3f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder with train/ and dev/")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="decode every Nth sentence")
    options = parser.parse_args()
    training = [each.words for name in TRAINING_SETS for each in read_corpus(options.speech / "train" / name)]
    talk = read_corpus(options.speech / "dev/talk")
    test = [each.words for each in talk]
    texts = {
        "training transcripts": training,
        "those and the test sentences": test + training,
        "training transcripts, forwards and backwards": training + [words[::-1] for words in training],
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{number}.arpa") for number, name in enumerate(texts)}
        for name, path in paths.items():
            path.write_text(in_new_process(trigram, texts[name]), encoding="utf-8")
        print_table(
            ["Trigram of", "N-grams", "Arcs", "Compile, s", "Peak MB"],
            ((name, *in_new_process(compile_once, path)) for name, path in paths.items()),
        )
        clips = [
            Clip(*soundfile.read(each.audio, dtype="float32"), each, "talk")
            for each in talk[:: options.every]
        ]
        header = (
            "Word errors, %",
            "PocketSphinx's",
            "CPU ms a second",
            "PocketSphinx's",
            "Ratio",
            "Same score",
        )
        print(f"{len(clips)} sentences, {sum(len(clip.words) for clip in clips):,} words\n")
        print_table(
            ["Trigram of", *header], ((name, *compare(paths[name], test, clips)) for name in list(paths)[:2])
        )


if __name__ == "__main__":
    main()
