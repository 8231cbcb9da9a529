"""The limits on audio, and the checks that files, arrays and streams share."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import AudioError

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_SECONDS = 4 * 3600
MAX_CHANNELS = 64
MAX_MAGNITUDE = 2.0**32


def check_rate(rate: object) -> int:
    if type(rate) is int and MIN_RATE <= rate <= MAX_RATE:
        return rate
    if rate is None:
        raise AudioError("an array of samples needs its rate: pass sample_rate, in Hz")
    if not isinstance(rate, Real) or not MIN_RATE <= float(rate) <= MAX_RATE or float(rate) % 1:
        raise AudioError(
            f"cannot use a sample rate of {rate!r}: give a whole number of Hz, {MIN_RATE} to {MAX_RATE}"
        )
    return int(float(rate))


def check_length(frames: int, rate: int) -> None:
    if frames > MAX_SECONDS * rate:
        raise AudioError(f"the recording is longer than the limit of {MAX_SECONDS // 3600} hours; split it")


def check_channels(count: int, channel: object) -> None:
    if not 1 <= count <= MAX_CHANNELS:
        raise AudioError(f"the audio has {count} channels; pass one recording with 1 to {MAX_CHANNELS}")
    if channel is not None and not (isinstance(channel, Integral) and 0 <= int(channel) < count):
        raise AudioError(f"there is no channel {channel!r}: the audio has {count}, numbered from 0")


def as_array(samples: ArrayLike) -> np.ndarray:
    """A view of the caller's samples: real numbers, in one or two dimensions."""
    if isinstance(samples, bytes | bytearray) or (isinstance(samples, memoryview) and samples.format == "B"):
        raise AudioError(
            "bytes are not samples: pass numpy.frombuffer(data, 'int16') for raw PCM, "
            "or io.BytesIO(data) for the contents of a file"
        )
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError, RuntimeError) as cause:
        raise AudioError(f"cannot make an array of these samples ({cause})") from None
    if array.dtype.kind not in "fiu":
        raise AudioError(f"samples must be integers or floats, not {array.dtype.name}")
    if array.ndim not in (1, 2):
        raise AudioError(f"samples must have the shape (frames,) or (frames, channels), not {array.shape}")
    return array


def to_float(array: np.ndarray, bits: int | None = None) -> Samples:
    """Integers of ``bits`` bits scaled to +-1, floats as they are. The result may be ``array`` itself."""
    if array.dtype.kind == "f":
        # The comparisons are false for NaN as well.
        if array.size and not (float(array.max()) <= MAX_MAGNITUDE and float(array.min()) >= -MAX_MAGNITUDE):
            raise AudioError(
                "some samples are NaN, infinite or huge; mend what produced them, or set them to zero"
            )
        return array.astype(np.float32, copy=False)
    # No recorder makes int64: it is what a list of 16-bit values becomes.
    bits = bits or (16 if array.itemsize == 8 else 8 * array.itemsize)
    result = array.astype(np.float32)
    result *= 2.0 ** (1 - bits)
    if array.dtype.kind == "u":
        result -= 1
    return result


def integer_bits(array: np.ndarray) -> int | None:
    """The depth of a whole recording in a wide integer type, which often holds only 16-bit values."""
    if array.dtype.kind != "i" or array.itemsize <= 2 or not array.size:
        return None
    peak = max(int(array.max()), -int(array.min()))
    return next(bits for bits in (16, 32, 64) if peak <= 1 << (bits - 1))
