"""The paper model's training data: a seeded choice of recordings, labelled with broad classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.paper.short_time import HOP
from ...audio import SAMPLE_RATE, load_audio
from ...corpus import Utterance
from ...phonetics import SILENCE
from ..labels import ClassSpan, labelled_spans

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


def training_clips(utterances: Sequence[Utterance], seed: int) -> Iterator[LabelledClip]:
    """At most MAX_UTTERANCES of the labelled utterances, some as another channel would have recorded them."""
    labelled = [(utterance, utterance.phones) for utterance in utterances if utterance.phones]
    random = np.random.default_rng(seed)
    for index in random.permutation(len(labelled))[:MAX_UTTERANCES]:
        utterance, phones = labelled[index]
        samples = load_audio(utterance.audio).samples
        if len(samples) >= HOP:
            yield _rerecorded(LabelledClip(samples, utterance, labelled_spans(samples, phones)), random)


def _rerecorded(clip: LabelledClip, random: np.random.Generator) -> LabelledClip:
    """By chance: steady coloured noise, the band of 8 kHz audio, and digital zeros after the end."""
    samples: np.ndarray = clip.samples
    spans = clip.spans
    size = 1 << len(samples).bit_length()  # for a fast FFT
    hz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    if random.random() < _NOISY_SHARE:
        colour = np.maximum(hz, 100) ** random.uniform(-1, 0)
        noise = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) * colour)[: len(samples)]
        samples = samples + noise * clip.samples.std() / noise.std() * 10 ** (random.uniform(-40, -20) / 20)
    if random.random() < _NARROW_SHARE:
        samples = np.fft.irfft(np.fft.rfft(samples, size) * np.interp(hz, [3600, 4000], [1, 0]))[
            : len(samples)
        ]
    if random.random() < _PADDED_SHARE:
        end = len(samples) / SAMPLE_RATE
        samples = np.pad(samples, (0, SAMPLE_RATE // 2))
        spans = [*spans, ClassSpan(SILENCE, SILENCE, end, end + 0.5)]
    return replace(clip, samples=samples.astype(np.float32), spans=spans)
