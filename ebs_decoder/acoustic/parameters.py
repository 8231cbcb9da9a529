"""The papers' 13 acoustic parameters, every 5 ms. docs/paper-model.md gives the formulas."""

import numpy as np

from . import short_time
from .contours import Floats, held, nearest_peak, sliding_max, sliding_min, sliding_sum, smoothed
from .short_time import FREQUENCIES, TINY

PARAMETER_NAMES = (
    "E[0,F3-1000]",
    "E[F3,fs/2]",
    "peak_ratio",
    "voicing",
    "zcr",
    "zcr_high_pass",
    "energy_ratio",
    "E[100,400]",
    "E[640,2800]",
    "E[2000,3000]",
    "onset",
    "offset",
    "E[F3-1000,fs/2]",
)

# Spans are (frames before, frames after).
F3_SPAN = (200, 20)
LEVEL_SPAN = (200, 50)
SYLLABLE_REACH = 30
SMOOTHING = 2
#: Frames before and after a frame that can affect its parameters.
CONTEXT = (LEVEL_SPAN[0] + 7, LEVEL_SPAN[1] + 7)

TYPICAL_F3 = 2700.0
F3_RANGE = (1900.0, 3700.0)
RANGE_DB = 60.0  # energies are floored this far below the level
HEADROOM_DB = 30.0  # the level is at least this far above the background
SLOPE = 0.1
DIP_WEIGHT = 0.3
NOISE_SHARE = 0.0
NOISE_DB = 45.0

_STRIP_HZ = 125
_STRIP_EDGES = np.arange(0, 8000, _STRIP_HZ, dtype=np.float32)
_CHANNEL_EDGES = (0, 400, 800, 1200, 1700, 2300, 3000, 3800, 5000, 6500, 8000)
_FIXED_BANDS = ((100, 4000), (100, 400), (640, 2800), (2000, 3000))
_BANDS = (
    *_FIXED_BANDS,
    *zip(_CHANNEL_EDGES[:-1], _CHANNEL_EDGES[1:], strict=True),
    *((edge, edge + _STRIP_HZ) for edge in _STRIP_EDGES),
)
_BAND_SUMS = np.array([(low <= FREQUENCIES) & (high > FREQUENCIES) for low, high in _BANDS], np.float32).T
_BAND_GROUPS = np.cumsum([len(_FIXED_BANDS), len(_CHANNEL_EDGES) - 1])
_BIN_400_HZ = int(np.searchsorted(FREQUENCIES, 400))


def decibels(power: Floats) -> Floats:
    return np.float32(10 / np.log(10)) * np.log(power + TINY)


def f3_average(power: Floats, voicing: Floats) -> Floats:
    """Hz: the mean third formant of the voiced frames nearby, drawn to a typical value where they are few."""
    formant = short_time.third_formant(power)
    weight = voicing**2 * ((formant > F3_RANGE[0]) & (formant < F3_RANGE[1]))
    return TYPICAL_F3 + sliding_sum(weight * (formant - TYPICAL_F3), F3_SPAN) / (
        sliding_sum(weight, F3_SPAN) + 5
    )


def speech_level(energy: Floats, voicing: Floats) -> tuple[Floats, Floats]:
    loudness = decibels(smoothed(energy, SMOOTHING))
    background = loudness - np.float32(HEADROOM_DB) * smoothed(voicing, SMOOTHING)
    background[sliding_min(energy, (4, 4)) == 0] = np.inf
    floor = sliding_min(background, LEVEL_SPAN)
    floor[floor == np.inf] = 0
    peak = sliding_max(loudness, LEVEL_SPAN)
    return np.maximum(peak, floor + np.float32(HEADROOM_DB)), floor


def syllabic_prominence(energy_db: Floats) -> Floats:
    contour = smoothed(energy_db, SMOOTHING)
    peak = nearest_peak(contour, SYLLABLE_REACH, SLOPE)
    dip = -nearest_peak(-contour, SYLLABLE_REACH, SLOPE)
    return contour - np.float32(1 - DIP_WEIGHT) * peak - np.float32(DIP_WEIGHT) * dip


def onset_and_offset(channels_db: Floats) -> tuple[Floats, Floats]:
    """The channels' mean rise and mean fall in dB, from the frame before to the frame after."""
    padded = held(channels_db, (1, 1))
    change = padded[2:] - padded[:-2]
    return np.maximum(change, 0).mean(axis=1), np.maximum(-change, 0).mean(axis=1)


def acoustic_parameters(samples: Floats) -> Floats:
    """(frames, PARAMETER_NAMES) from mono 16 kHz samples."""
    change = short_time.difference(samples)
    power = short_time.power_spectrum(change)
    fixed, channels, strips = np.split(power @ _BAND_SUMS, _BAND_GROUPS, axis=1)
    voicing = short_time.voicing_probability(short_time.periodicity(power))
    level, floor = speech_level(fixed[:, 0], voicing)

    def relative(energy: Floats) -> Floats:
        return np.maximum(decibels(energy) - level[:, None], np.float32(-RANGE_DB))

    f3 = f3_average(power, voicing)[:, None]
    below_split = np.clip((f3 - 1000 - _STRIP_EDGES) / _STRIP_HZ, 0, 1)
    above_f3 = np.clip((_STRIP_EDGES - f3) / _STRIP_HZ + 1, 0, 1)
    shares = (below_split, 1 - below_split, above_f3)
    low, high, top = relative(np.stack([np.einsum("ts,ts->t", strips, s) for s in shares], axis=1)).T
    peaks = np.stack([power[:, :_BIN_400_HZ].max(axis=1), power[:, _BIN_400_HZ:].max(axis=1)], axis=1)
    low_peak, high_peak = decibels(peaks).T
    fixed_db = relative(fixed)
    return np.stack(
        [
            low,
            top,
            np.clip(low_peak - high_peak, -40, 40),
            voicing,
            short_time.zero_crossing_rate(change, short_time.RUMBLE_FILTER),
            short_time.zero_crossing_rate(change, short_time.HIGH_PASS_FILTER),
            low - high,
            fixed_db[:, 1],
            *syllabic_prominence(fixed_db[:, 2:]).T,
            *onset_and_offset(relative(channels)),
            high,
        ],
        axis=1,
    )
