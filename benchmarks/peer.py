"""PocketSphinx with its bundled en-us model, as the peer of every benchmark.

``python benchmarks/peer.py MANIFEST --task words`` prints its accuracy and speed on one set.
"""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pocketsphinx

from ebs_decoder.audio import SAMPLE_RATE, AudioSource, load_audio
from ebs_decoder.corpus import read_manifest
from ebs_decoder.phonetics import PHONES, SILENCE
from ebs_decoder.scoring import Errors, class_string, count_errors

PADDING_SECONDS = 0.2
DITHER_LSB = 2


def prepare(source: AudioSource, sample_rate: int | None = None) -> bytes:
    """16-bit PCM at 16 kHz. Narrowband clips are padded and dithered, as the model expects a full band."""
    audio = load_audio(source, sample_rate)
    scaled = audio.samples * 32768
    if audio.sample_rate < SAMPLE_RATE:
        scaled = np.pad(scaled, round(PADDING_SECONDS * SAMPLE_RATE))
        scaled = scaled + np.random.default_rng(0).normal(0, DITHER_LSB, len(scaled))
    return scaled.round().clip(-32768, 32767).astype(np.int16).tobytes()


class Peer:
    """Call it with samples and a rate. To time decoding alone, call ``prepare`` first and then ``decode``."""

    prepare = staticmethod(prepare)

    def __init__(self, **settings: object) -> None:
        self._decoder = pocketsphinx.Decoder(lm=None, loglevel="FATAL", **settings)

    def __call__(self, source: AudioSource, sample_rate: int | None = None) -> tuple[str, ...]:
        return self.decode(prepare(source, sample_rate))

    def decode(self, pcm: bytes) -> tuple[str, ...]:
        self._decoder.start_utt()
        self._decoder.process_raw(pcm, full_utt=True)
        self._decoder.end_utt()
        hypothesis = self._decoder.hyp()
        return tuple(hypothesis.hypstr.split()) if hypothesis else ()

    def _listen_for(self, words: Iterable[str], repeat: str = "") -> None:
        rule = f"({' | '.join(sorted(set(words)))}){repeat}"
        self._decoder.add_jsgf_string("words", f"#JSGF V1.0; grammar words; public <top> = {rule};")
        self._decoder.activate_search("words")


class IsolatedWords(Peer):
    """One word of a vocabulary."""

    def __init__(self, words: Iterable[str], tuned: bool = True) -> None:
        super().__init__(**({"bestpath": False, "silprob": 0.5} if tuned else {}))
        self._listen_for(words)


class WordStrings(Peer):
    """One or more words of a vocabulary."""

    def __init__(self, words: Iterable[str], tuned: bool = True) -> None:
        super().__init__(**({"bestpath": False, "wip": 1e-4} if tuned else {}))
        self._listen_for(words, "+")


class Sentences(Peer):
    """The sentences of a JSGF file."""

    def __init__(self, path: Path) -> None:
        super().__init__(jsgf=str(path), bestpath=False)


class BroadClasses(Peer):
    """The phone loop under the bundled phone language model, mapped to broad classes."""

    def __init__(self) -> None:
        phone_model = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
        super().__init__(allphone=phone_model, lw=2.0, beam=1e-20, pbeam=1e-20)

    def decode(self, pcm: bytes) -> tuple[str, ...]:
        return class_string(phone if phone in PHONES else SILENCE for phone in super().decode(pcm))


def main() -> None:
    parser = argparse.ArgumentParser(description="PocketSphinx's accuracy and speed on a manifest.")
    parser.add_argument("manifest")
    parser.add_argument("--task", choices=["words", "strings", "classes"], default="words")
    parser.add_argument("--defaults", action="store_true", help="leave the word searches untuned")
    options = parser.parse_args()

    utterances = read_manifest(options.manifest, labels=options.task == "classes", require_text=True)
    peer: Peer
    if options.task == "classes":
        peer = BroadClasses()
        references = [class_string(span.label for span in u.phones or ()) for u in utterances]
    else:
        references = [utterance.words for utterance in utterances]
        kind = IsolatedWords if options.task == "words" else WordStrings
        peer = kind((word for words in references for word in words), tuned=not options.defaults)

    errors, cpu, seconds = Errors(), 0.0, 0.0
    for utterance, reference in zip(utterances, references, strict=True):
        audio = load_audio(utterance.audio)
        pcm = prepare(audio)
        start = time.process_time()
        hypothesis = peer.decode(pcm)
        cpu += time.process_time() - start
        seconds += audio.duration
        errors += count_errors(reference, hypothesis)
    print(
        f"{errors.correct:.1%} correct, {errors.accuracy:.1%} accuracy of {errors.total}; "
        f"{1000 * cpu / seconds:.1f} CPU ms a second of audio, {1000 * cpu / len(utterances):.1f} ms a clip"
    )


if __name__ == "__main__":
    main()
