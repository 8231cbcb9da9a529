"""Running every kernel once, so that one run compiles for all the commands that follow."""

import warnings

import numpy as np

from ..audio import SAMPLE_RATE, load_audio
from ..decoding.decoder import Decoder
from ..decoding.stream import warm_up
from ..formats import to_csv, to_json, to_textgrid
from ..grammar import Grammar


def run_every_kernel() -> None:
    """All but those of training."""
    sound = load_audio(_syllables(SAMPLE_RATE // 2), SAMPLE_RATE // 2)
    with warnings.catch_warnings(action="ignore"):
        guessed = Grammar.from_words(["one", "okonkwo"])
    for model in ("default", "paper"):
        decoder = Decoder("digit-string", model, threshold=0)
        decoded = decoder.decode(sound, n_best=3)
        to_json(decoded, explain=True)
        to_textgrid(decoded)
        to_csv(decoded, "frames")
        decoded.lattice.to_dot()
        for distinct in ("classes", "boundaries"):
            to_json(decoder.segment(sound, n_best=3, distinct=distinct))
        to_json(decoder.align(sound, "one one"))
    decoder = Decoder(guessed)
    decoder.spot(sound)
    for spot in (False, True):
        warm_up(decoder, spot)


def _syllables(rate: int) -> np.ndarray:
    """Two buzzes in a second: silence and steady noise would not reach the search."""
    time = np.arange(rate) / rate
    return 0.3 * (120 * time % 1 - 0.5) * np.sin(2 * np.pi * time) ** 2
