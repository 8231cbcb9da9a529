"""Picovoice's coffee orders in kitchen noise, beside PocketSphinx and the engines that they publish.

    python benchmarks/orders.py DEV_FOLDER [--model FILE] [--no-peer]

An order is right if it is accepted at the default settings and every labelled slot has its value.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import numpy as np
import peer
from common import print_table
from mixing import loudest_frame

from ebs_decoder import Decoder, Grammar
from ebs_decoder.audio import SAMPLE_RATE, load_audio

RATIOS = range(6, 25, 3)  # dB between the loudest frames of the speech and of the noise
FRAME = 2048
#: On all 619 orders: at 6 dB, and the mean of the seven ratios.
PUBLISHED = {
    "Picovoice Rhino": (96, 98.1),
    "Microsoft LUIS": (86, 90.6),
    "IBM Watson": (72, 89.1),
    "Amazon Lex": (80, 85.4),
    "Google Dialogflow": (70, 78.9),
}


def in_kitchen(orders: list[np.ndarray], kitchen: np.ndarray, ratio: int) -> list[np.ndarray]:
    random, mixed = np.random.default_rng(ratio), []
    for speech in orders:
        noise = kitchen[random.integers(len(kitchen) - len(speech)) :][: len(speech)]
        power = loudest_frame(speech, FRAME) / loudest_frame(noise, FRAME) / 10 ** (ratio / 10)
        both = speech + noise * power**0.5
        mixed.append(both / (2 * np.abs(both).max()))
    return mixed


def listeners(path: Path, model: str, with_peer: bool) -> dict:
    def ours(**settings):
        decoder = Decoder(path, model, **settings)
        return lambda samples: (decoder.decode(samples, SAMPLE_RATE).text or "").split()

    found = {"ebs-decoder": ours(), "ebs-decoder, forced choice": ours(threshold=0)}
    if with_peer:
        theirs = peer.Sentences(path)
        found["PocketSphinx, tuned"] = lambda samples: theirs(samples, SAMPLE_RATE)
    return found


def rows(dev: Path, model: str, with_peer: bool):
    with open(dev / "orders/manifest.tsv", encoding="utf-8") as file:
        listed = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    orders = [load_audio(dev / "orders" / row["audio"]).samples for row in listed]
    kitchen, grammar = (
        load_audio(dev / "noise/kitchen.opus").samples,
        Grammar.load(dev / "orders/orders.gram"),
    )

    def is_right(words, row) -> bool:
        if grammar.sentence_weight(words) is None:
            return False
        slots = grammar.interpret(words)[1]
        return all(slots.get(name) == value.strip() for name, value in json.loads(row["slots"]).items())

    for name, hear in listeners(dev / "orders/orders.gram", model, with_peer).items():
        hear(orders[0])
        right, seconds = [], 0.0
        for ratio in RATIOS:
            noisy, start = in_kitchen(orders, kitchen, ratio), time.process_time()
            heard = list(map(hear, noisy))
            seconds += time.process_time() - start
            right.append(100 * np.mean(list(map(is_right, heard, listed))))
        cost = 1000 * seconds * SAMPLE_RATE / sum(map(len, orders)) / len(RATIOS)
        yield name, *(f"{share:.1f}" for share in (*right, np.mean(right))), f"{cost:.2f}"
    for name, (noisiest, mean) in PUBLISHED.items():
        yield f"{name}, published", noisiest, *[""] * (len(RATIOS) - 1), mean, ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    header = ["Engine", *(f"{ratio} dB" for ratio in RATIOS), "Mean", "CPU ms a second"]
    print_table(header, rows(options.dev, options.model, not options.no_peer))


if __name__ == "__main__":
    main()
