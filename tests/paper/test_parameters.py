"""Each acoustic parameter on signals whose answer is known."""

import numpy as np
import pytest
from scipy.signal import lfilter

from ebs_decoder.acoustic.paper import contours, short_time
from ebs_decoder.acoustic.paper.parameters import (
    CONTEXT,
    PARAMETER_NAMES,
    RANGE,
    TYPICAL_F3,
    acoustic_parameters,
    f3_average,
)

pytestmark = pytest.mark.filterwarnings("error")
RATE, MIDDLE = 16000, 100


def tone(hz, db=0.0, seconds=1.0):
    return 10 ** (db / 20) * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE + 0.3)


def noise(seconds=1.0):
    return np.random.default_rng(0).standard_normal(round(seconds * RATE))


def vowel(formants=(500, 1500, 2500, 3600), pitch=125):
    """One second of pulses through resonators, falling by 6 dB an octave."""
    signal = lfilter([1], [1, -0.95], np.arange(RATE) % round(RATE / pitch) == 0)
    for hz in formants:
        radius = np.exp(-np.pi * 90 / RATE)
        signal = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], signal)
    return (signal - signal.mean()) / signal.std()


def measure(signal):
    return dict(zip(PARAMETER_NAMES, acoustic_parameters(signal.astype(np.float32)).T, strict=True))


def f3_of(signal):
    power = short_time.power_spectrum(short_time.difference(signal.astype(np.float32)))
    return f3_average(power, short_time.voicing_probability(power))[MIDDLE]


@pytest.mark.parametrize("samples", [80, 159, 160, 16001])
def test_there_are_13_parameters_every_5_ms(samples):
    values = acoustic_parameters(noise(2)[:samples].astype(np.float32))
    assert (values.shape, values.dtype) == ((samples // 80, 13), np.float32)
    assert np.isfinite(values).all()


@pytest.mark.parametrize(
    "formants", [(500, 1500, 2300, 3400), (700, 1200, 2600, 3600), (400, 2200, 3100, 3800)]
)
def test_f3_average_finds_the_third_formant(formants):
    assert f3_of(vowel(formants)) == pytest.approx(formants[2], abs=80)


def test_f3_average_ignores_unvoiced_sound():
    assert f3_of(np.zeros(RATE)) == TYPICAL_F3
    assert f3_of(np.r_[noise(0.3), vowel((500, 1500, 2300, 3400))]) == pytest.approx(2300, abs=80)


def test_bands_move_with_f3():
    """1700 Hz is above F3 - 1000 for one voice and below it for the other."""
    ratios = [measure(vowel((500, 1700, f3, 3800)))["energy_ratio"][MIDDLE] for f3 in (2400, 3100)]
    assert ratios[1] > ratios[0] + 5


@pytest.mark.parametrize("pitch", [80, 125, 220, 400])
def test_pulses_are_voiced(pitch):
    assert measure(vowel(pitch=pitch))["voicing"][10:-10].min() > 0.9


def test_noise_and_rumble_are_not_voiced():
    assert measure(noise())["voicing"].mean() < 0.1
    assert measure(lfilter([1], [1, -1.98, 0.982], noise()))["voicing"].mean() < 0.15


@pytest.mark.parametrize("hz", [300, 1000, 5100])
def test_a_tone_crosses_zero_twice_a_cycle_whatever_its_offset(hz):
    assert measure(tone(hz) + 3)["zcr"][10:-10] == pytest.approx(2 * hz / 1000, abs=0.07)


def test_high_pass_crossings_follow_a_weak_high_tone():
    values = measure(tone(300) + tone(5100, db=-20))
    assert values["zcr"][MIDDLE] < 1.5
    assert values["zcr_high_pass"][MIDDLE] == pytest.approx(10.2, abs=0.2)


@pytest.mark.parametrize("db", [-20, 0, 15])
def test_peak_and_energy_ratios_of_two_tones(db):
    values = measure(tone(250, db) + tone(3500))
    assert values["peak_ratio"][MIDDLE] == pytest.approx(db, abs=0.5)
    assert values["energy_ratio"][MIDDLE] == pytest.approx(db, abs=0.5)


@pytest.mark.parametrize(
    ("name", "hz", "expected"),
    [("E[100,400]", 250, -20), ("E[F3-1000,fs/2]", 3500, -20), ("E[F3,fs/2]", 5000, -2)],
)
def test_band_energies_are_relative_to_the_level(name, hz, expected):
    """A pause 80 dB down, and then a tone 20 dB under the loudest sound."""
    signal = np.r_[1e-4 * noise(0.2), tone(1000, seconds=0.8) + tone(hz, -20, 0.8)]
    assert measure(signal)[name][MIDDLE] == pytest.approx(expected, abs=0.5)


def test_low_band_energy_follows_a_step_in_level():
    energy = measure(np.r_[1e-4 * noise(0.2), tone(1000, 0, 0.2), tone(1000, -25, 0.4)])["E[0,F3-1000]"]
    assert energy[[20, 60, 120]] == pytest.approx([-50, 0, -25], abs=0.5)


def test_steady_noise_is_background_at_any_level():
    values = measure(noise())
    assert max(values["E[0,F3-1000]"].max(), values["E[F3,fs/2]"].max()) < -35


def test_onset_and_offset_mark_the_ends_of_a_burst():
    values = measure(np.r_[np.zeros(4000), noise(0.25), np.zeros(4000)])
    assert abs(values["onset"].argmax() - 50) <= 3
    assert abs(values["offset"].argmax() - 100) <= 3
    assert min(values["onset"].max(), values["offset"].max()) > 15
    assert max(values["onset"][55:95].max(), values["offset"][55:95].max()) < 3


def test_a_loud_sound_ahead_is_no_offset():
    values = measure(np.r_[vowel(pitch=200), 30 * vowel(pitch=200)])
    assert values["offset"][10:190].max() < 0.5


@pytest.mark.parametrize(("name", "hz"), [("E[640,2800]", 1000), ("E[2000,3000]", 2500)])
@pytest.mark.parametrize(("fades", "expected"), [(False, -0.4), (True, -0.12)])
def test_syllabic_normalisation_uses_the_nearest_peak_and_dip(name, hz, fades, expected):
    """A dip of 20 dB reads the same in a loud syllable and a quiet one: -20 / (20 + 30).

    If the lowest band falls with it, as when a vowel fades, only 0.3 of the dip counts.
    """
    syllables = [(0, 0.3), (-20, 0.06), (0, 0.3), (-25, 0.3), (-45, 0.06), (-25, 0.3)]
    envelope = np.concatenate([np.full(round(seconds * RATE), 10 ** (db / 20)) for db, seconds in syllables])
    formant, murmur = (tone(each, db, len(envelope) / RATE) for each, db in ((hz, 0), (250, -20)))
    values = measure(envelope * formant + (envelope if fades else 1) * murmur)[name]
    assert values[[30, 165]] == pytest.approx(0, abs=0.01)
    assert values[[66, 198]] == pytest.approx(expected, abs=0.02)


def test_a_constant_measures_as_zeros_do():
    silent = acoustic_parameters(np.zeros(RATE, np.float32))
    assert np.array_equal(silent, acoustic_parameters(np.full(RATE, 0.37, np.float32)))
    assert (silent[:, PARAMETER_NAMES.index("E[100,400]")] == -RANGE).all()


def test_samples_beyond_the_context_change_nothing():
    signal, frame = np.r_[vowel(), 0.01 * noise(), vowel()].astype(np.float32), 300
    first, end = (frame - CONTEXT[0]) * 80, (frame + 1 + CONTEXT[1]) * 80
    for outside in (np.zeros_like(signal), 50 * noise(3).astype(np.float32)):
        outside[first:end] = signal[first:end]
        assert acoustic_parameters(outside)[frame] == pytest.approx(
            acoustic_parameters(signal)[frame], abs=1e-3
        )


@pytest.mark.parametrize("frames", [1, 5, 40])
def test_sliding_operations_equal_plain_loops(frames):
    values = np.random.default_rng(frames).normal(size=frames).astype(np.float32)
    windows = [values[max(t - 6, 0) : t + 4] for t in range(frames)]
    assert contours.sliding_max(values, (6, 3)).tolist() == [window.max() for window in windows]
    assert contours.sliding_sum(values, (6, 3)) == pytest.approx(
        [window.sum() for window in windows], abs=1e-5
    )
    peaks = [
        max(value - 0.1 * abs(t - near) for near, value in enumerate(values) if abs(t - near) <= 11)
        for t in range(frames)
    ]
    assert contours.nearest_peak(values, 11, 0.1) == pytest.approx(peaks, abs=1e-5)
