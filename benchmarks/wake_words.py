"""Wake words in noise: the share missed with no false alarm in talk, beside PocketSphinx's keyword search.

python benchmarks/wake_words.py DEV_FOLDER [MODEL] [--no-peer]
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pocketsphinx
from common import Clip, load_clips, print_table
from mixing import in_noise, load_noises
from peer import prepare

from ebs_decoder import Decoder, Grammar, Lexicon
from ebs_decoder.audio import SAMPLE_RATE as RATE

LEXICON = {"snowboy": "S N OW B OY"}
SNR_DB = 10
#: Gives each detection's phrase and score.
Spot = Callable[[np.ndarray], Iterable[tuple[str, float]]]


def ours(phrases: list[str], model: str, threshold: float | None) -> Spot:
    decoder = Decoder(Grammar.from_words(phrases, lexicon=LEXICON), model, threshold=threshold)
    decoder.spot(np.zeros(RATE), RATE)
    return lambda samples: [
        (found.text, found.confidence) for found in decoder.spot(samples, RATE).detections
    ]


def theirs(phrases: list[str]) -> Spot:
    """With a threshold so low that every candidate is listed with its score."""
    decoder = pocketsphinx.Decoder(lm=None, loglevel="FATAL")
    for word, phones in LEXICON.items():
        decoder.add_word(word, phones)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "phrases").write_text("".join(f"{phrase} /1e-80/\n" for phrase in phrases))
        decoder.add_kws("phrases", str(Path(folder, "phrases")))
    decoder.activate_search("phrases")

    def spot(samples: np.ndarray) -> list[tuple[str, float]]:
        decoder.start_utt()
        decoder.process_raw(prepare(samples, RATE), full_utt=True)
        decoder.end_utt()
        return [(segment.word.strip(), segment.prob) for segment in decoder.seg() or ()]

    return spot


def row(
    name: str, spot: Spot, said: dict[str, list[np.ndarray]], talk: list[np.ndarray], tuned: bool
) -> Iterator[str]:
    """If ``tuned``, each phrase's threshold is just above its best false alarm."""
    start = time.process_time()
    alarms = [found for samples in talk for found in spot(samples)]
    cost = 1000 * RATE * (time.process_time() - start) / sum(map(len, talk))
    missed = []
    for phrase, clips in said.items():
        bar = max((score for text, score in alarms if tuned and text == phrase), default=-np.inf)
        found = [any(text == phrase and score > bar for text, score in spot(samples)) for samples in clips]
        missed.append(100 - 100 * np.mean(found))
    yield name
    yield from (f"{share:.1f}" for share in [*missed, np.mean(missed)])
    yield from ("0" if tuned else str(len(alarms)), f"{cost:.2f}")


def length_row(phones: int, talk: list[Clip], model: str) -> list[str]:
    """The talk's three commonest words of that length, spotted in it at the default threshold."""
    lexicon, counts = Lexicon(), Counter(word for clip in talk for word in clip.words)
    known = (word for word, _ in counts.most_common() if word in lexicon and word.isalpha())
    words = list(
        islice((word for word in known if len(lexicon.pronunciations(word)[0].symbols) == phones), 3)
    )
    spot, found, false = ours(words, model, None), 0, 0
    for clip in talk:
        heard = Counter(text for text, _ in spot(clip.samples))
        found += (heard & Counter(clip.words)).total()
        false += sum(count for word, count in heard.items() if word not in " ".join(clip.words))
    hours = sum(clip.seconds for clip in talk) / 3600
    return [
        str(phones),
        ", ".join(words),
        f"{100 * found / sum(map(counts.get, words)):.0f}",
        f"{false / hours:.1f}",
    ]


def main() -> None:
    arguments = [argument for argument in sys.argv[1:] if argument != "--no-peer"]
    if len(arguments) not in (1, 2):
        sys.exit(__doc__)
    dev, model = Path(arguments[0]), (arguments[1:] or ["default"])[0]
    random, noises = np.random.default_rng(0), load_noises(dev)
    said: dict[str, list[np.ndarray]] = {}
    for clip in load_clips(dev / "wake-words"):
        said.setdefault(" ".join(clip.words), []).append(in_noise(clip, noises, SNR_DB, random))
    clean = load_clips(dev / "talk")
    talk = [in_noise(clip, noises, SNR_DB, random) for clip in clean]
    runs = [
        ("ebs-decoder, no false alarm", ours(list(said), model, 0.001), True),
        ("ebs-decoder, default threshold", ours(list(said), model, None), False),
    ]
    if "--no-peer" not in sys.argv:
        runs.append(("PocketSphinx, no false alarm", theirs(list(said)), True))
    print_table(
        ["% missed", *said, "Mean", "False alarms", "CPU ms a second"],
        (list(row(name, spot, said, talk, tuned)) for name, spot, tuned in runs),
    )
    print_table(
        ["Phones", "Words", "% found", "False alarms an hour"],
        (length_row(phones, clean, model) for phones in (3, 4, 6, 8)),
    )


if __name__ == "__main__":
    main()
