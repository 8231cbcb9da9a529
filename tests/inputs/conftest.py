import numpy as np
import pytest
import soundfile


@pytest.fixture
def write(tmp_path):
    """Write a text file, or a second of silence where no text is given, under a temporary folder."""

    def write_file(name, text=None, rate=16000):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            soundfile.write(path, np.zeros(rate), rate, format="WAV")
        else:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file
