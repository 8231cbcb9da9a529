"""Any recording in, mono float32 at 16 kHz out."""

from .load import Audio, AudioBlocks, AudioSource, load_audio, open_audio
from .resample import StreamResampler
from .samples import MAX_SECONDS, SAMPLE_RATE
from .sound_file import AUDIO_SUFFIXES

__all__ = [
    "AUDIO_SUFFIXES",
    "MAX_SECONDS",
    "SAMPLE_RATE",
    "Audio",
    "AudioBlocks",
    "AudioSource",
    "StreamResampler",
    "load_audio",
    "open_audio",
]
