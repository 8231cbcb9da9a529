"""Any recording in, mono float32 at 16 kHz out."""

from .load import Audio, AudioBlocks, AudioSource, Excerpt, load_audio, open_audio
from .resample import StreamResampler
from .samples import MAX_SECONDS, SAMPLE_RATE
from .suffixes import AUDIO_SUFFIXES

__all__ = [
    "AUDIO_SUFFIXES",
    "MAX_SECONDS",
    "SAMPLE_RATE",
    "Audio",
    "AudioBlocks",
    "AudioSource",
    "Excerpt",
    "StreamResampler",
    "load_audio",
    "open_audio",
]
