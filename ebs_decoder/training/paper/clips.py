"""The paper model's training data: a seeded choice of recordings, labelled with broad classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.model import Model
from ...acoustic.paper.short_time import HOP
from ...audio import SAMPLE_RATE
from ...corpus import Utterance
from ...phonetics import SILENCE
from ..labels import ClassSpan, labelled_spans
from ..recordings import Recording

MAX_UTTERANCES = 1000  # as in the paper
FRAME_SECONDS = HOP / SAMPLE_RATE
_NARROW_SHARE = 0.15
_NOISY_SHARE = 0.15
_PADDED_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class LabelledClip:
    samples: Floats
    utterance: Utterance
    spans: Sequence[ClassSpan]

    def frames(self, span: ClassSpan) -> range:
        last = len(self.samples) // HOP
        return range(*(min(round(time / FRAME_SECONDS), last) for time in (span.start, span.end)))


def training_clips(recordings: Sequence[Recording], seed: int) -> Iterator[LabelledClip]:
    """At most MAX_UTTERANCES, some as another channel would have recorded them.

    The default model labels those that have only a transcript.
    """
    random = np.random.default_rng(seed)
    for index in random.permutation(len(recordings))[:MAX_UTTERANCES]:
        recording = recordings[index].with_phones(Model.load("default"))
        samples, utterance = recording.samples, recording.utterance
        spans, end = labelled_spans(samples, utterance.phones or ()), len(samples) / SAMPLE_RATE
        samples = rerecorded(samples, random)
        if random.random() < _PADDED_SHARE:  # with digital zeros
            samples, spans = (
                np.pad(samples, (0, SAMPLE_RATE // 2)),
                [*spans, ClassSpan(SILENCE, SILENCE, end, end + 0.5)],
            )
        yield LabelledClip(samples, utterance, spans)


def rerecorded(clean: Floats, random: np.random.Generator) -> Floats:
    """By chance, with steady coloured noise or in the band of 8 kHz audio."""
    samples: np.ndarray = clean
    size = 1 << len(samples).bit_length()  # for a fast FFT
    hz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    if random.random() < _NOISY_SHARE:
        colour = np.maximum(hz, 100) ** random.uniform(-1, 0)
        noise = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) * colour)[: len(samples)]
        samples = samples + noise * clean.std() / noise.std() * 10 ** (random.uniform(-40, -20) / 20)
    if random.random() < _NARROW_SHARE:
        samples = np.fft.irfft(np.fft.rfft(samples, size) * np.interp(hz, [3600, 4000], [1, 0]))[
            : len(samples)
        ]
    return samples.astype(np.float32)
