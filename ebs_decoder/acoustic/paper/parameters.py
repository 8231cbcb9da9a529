"""The papers' 13 acoustic parameters, every 5 ms. docs/paper-model.md gives the formulas."""

from itertools import pairwise

import numpy as np

from ..._base.arrays import Floats
from . import short_time
from .contours import held, nearest_peak, sliding_max, sliding_min, sliding_sum, smoothed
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
_F3_SPAN = (200, 50)
_LEVEL_SPAN = (200, 50)
_SYLLABLE_REACH = 22
_BACKGROUND_REACH = 3 + short_time.VOICING_SMOOTHING
#: Frames before and after a frame that can affect its parameters.
CONTEXT = (
    _LEVEL_SPAN[0] + _BACKGROUND_REACH + short_time.REACH[0],
    _LEVEL_SPAN[1] + _BACKGROUND_REACH + short_time.REACH[1],
)

TYPICAL_F3 = 2700
_F3_RANGE = (1900, 3700)
_TYPICAL_F3_FRAMES = 5

# All in dB.
RANGE = 60  # energies are floored this far below the level
_HEADROOM = 30  # speech is taken to be at least this far above the background
_SILENCE_HEADROOM = 45  # the background of the silence SVM's two bands is put this far down, or further
_SILENCE_RANGE = 50
_HIGH_BAND_DROP = 18  # how far below the level E[F3,fs/2] is referred
_NO_BACKGROUND = -200
_SYLLABLE_SLOPE = 0.1  # a frame
_LEAST_SYLLABLE_DEPTH = 30
_FADE_SHARE = 0.7  # of a fall in 100 to 400 Hz, which is taken off the syllabic bands' fall
_LARGEST_PEAK_RATIO = 40

_BACKGROUND_BANDS = ((100, 4000), (0, TYPICAL_F3 - 1000), (TYPICAL_F3, 8000))
_FIXED_BANDS = ((100, 400), (640, 2800), (2000, 3000))
_CHANNELS = tuple(pairwise((0, 400, 800, 1200, 1700, 2300, 3000, 3800, 5000, 6500, 8000)))
_STRIP_HZ = 125  # the bands that move with F3 are summed from strips
_STRIP_EDGES = np.arange(0, 8000, _STRIP_HZ, dtype=np.float32)
_STRIPS = tuple(pairwise(range(0, 8001, _STRIP_HZ)))
_BANDS = (*_BACKGROUND_BANDS, *_FIXED_BANDS, *_CHANNELS, *_STRIPS)
_BAND_SUMS = np.array([(low <= FREQUENCIES) & (high > FREQUENCIES) for low, high in _BANDS], np.float32).T
_BAND_GROUPS = np.cumsum([len(_BACKGROUND_BANDS), len(_FIXED_BANDS), len(_CHANNELS)])
_BIN_400_HZ = int(np.searchsorted(FREQUENCIES, 400))


def acoustic_parameters(samples: Floats) -> Floats:
    """(frames, PARAMETER_NAMES) from mono 16 kHz samples."""
    change = short_time.difference(samples)
    power = short_time.power_spectrum(change)
    broad, fixed, channels, strips = np.split(power @ _BAND_SUMS, _BAND_GROUPS, axis=1)
    voicing = short_time.voicing_probability(power)

    background = _background(broad, voicing)
    loudest = sliding_max(_decibels(smoothed(broad[:, :1], 2)), _LEVEL_SPAN)
    level = np.maximum(loudest, background[:, :1] + _HEADROOM)

    by_f3 = _f3_bands(strips, f3_average(power, voicing))
    low, high = np.maximum(_decibels(by_f3[:, ::2]) - level, -RANGE).T
    # In a long pause the level says little, so these two also keep their distance from their own background.
    reference = np.maximum(
        level - np.array([0, _HIGH_BAND_DROP], np.float32), background[:, 1:] + _SILENCE_HEADROOM
    )
    columns = (
        *np.maximum(_decibels(smoothed(by_f3[:, :2], 1)) - reference, -_SILENCE_RANGE).T,
        _peak_ratio(power),
        voicing,
        short_time.zero_crossing_rate(change, short_time.RUMBLE_FILTER),
        short_time.zero_crossing_rate(change, short_time.HIGH_PASS_FILTER),
        low - high,
        np.maximum(_decibels(fixed[:, 0]) - level[:, 0], -RANGE),
        *_syllabic_position(fixed).T,
        *_onset_and_offset(channels, level - RANGE),
        high,
    )
    return np.stack(columns, axis=1)


def f3_average(power: Floats, voicing: Floats) -> Floats:
    """Hz: the mean third formant of the voiced frames nearby, drawn to a typical value where they are few."""
    formant = short_time.third_formant(power)
    weight = voicing**2 * ((formant > _F3_RANGE[0]) & (formant < _F3_RANGE[1]))
    excess = sliding_sum(weight * (formant - TYPICAL_F3), _F3_SPAN)
    return TYPICAL_F3 + excess / (sliding_sum(weight, _F3_SPAN) + _TYPICAL_F3_FRAMES)


def _decibels(power: Floats) -> Floats:
    return np.float32(10 / np.log(10)) * np.log(power + TINY)


def _background(bands: Floats, voicing: Floats) -> Floats:
    """dB: each band's lowest energy nearby.

    A voiced frame shows that the background is far lower, which serves clips that have no pause. Digital
    zeros show nothing, or the noise beside them would pass for speech.
    """
    reach = _BACKGROUND_REACH - short_time.VOICING_SMOOTHING
    candidates = _decibels(smoothed(bands, reach)) - _HEADROOM * smoothed(voicing, reach)[:, None]
    candidates[sliding_min(bands[:, 0], (_BACKGROUND_REACH, _BACKGROUND_REACH)) == 0] = np.inf
    lowest = sliding_min(candidates, _LEVEL_SPAN)
    lowest[lowest == np.inf] = _NO_BACKGROUND
    return lowest


def _f3_bands(strips: Floats, f3: Floats) -> Floats:
    """(frames, 3): the power in [0, F3 - 1000], [F3, fs/2] and [F3 - 1000, fs/2]."""
    below_f3 = (f3[:, None] - _STRIP_EDGES) / _STRIP_HZ
    below_split = np.clip(below_f3 - 1000 / _STRIP_HZ, 0, 1)
    shares = below_split, np.clip(1 - below_f3, 0, 1), 1 - below_split
    return np.stack([np.einsum("ts,ts->t", strips, share) for share in shares], axis=1)


def _peak_ratio(power: Floats) -> Floats:
    ratio = _decibels(power[:, :_BIN_400_HZ].max(axis=1)) - _decibels(power[:, _BIN_400_HZ:].max(axis=1))
    return np.clip(ratio, -_LARGEST_PEAK_RATIO, _LARGEST_PEAK_RATIO)


def _syllabic_position(bands: Floats) -> Floats:
    """For each band but the first: 0 at the nearest syllabic peak, and lower towards the nearest dip.

    A consonant keeps its energy in the first, lowest band. A fading vowel loses that too, and counts less.
    """
    contour = smoothed(_decibels(bands), 2)
    peak = nearest_peak(contour, _SYLLABLE_REACH, _SYLLABLE_SLOPE)
    dip = -nearest_peak(-contour, _SYLLABLE_REACH, _SYLLABLE_SLOPE)
    fall, depth = np.maximum(contour - peak, -RANGE), np.minimum(peak - dip, RANGE)
    return (fall[:, 1:] - _FADE_SHARE * fall[:, :1]) / (depth[:, 1:] + _LEAST_SYLLABLE_DEPTH)


def _onset_and_offset(channels: Floats, floor: Floats) -> tuple[Floats, Floats]:
    """The channels' mean rise and mean fall in dB, from the frame before to the frame after."""
    padded = held(_decibels(channels), (1, 1))
    change = np.maximum(padded[2:], floor) - np.maximum(padded[:-2], floor)
    return np.maximum(change, 0).mean(axis=1), np.maximum(-change, 0).mean(axis=1)
