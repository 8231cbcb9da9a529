import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def speech():
    """The folder of real recordings, which is not part of the project."""
    folder = os.environ.get("EBS_SPEECH_DIR")
    if not folder:
        pytest.skip("set EBS_SPEECH_DIR to the folder that holds train/ and dev/")
    return Path(folder)


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def decoder():
    from ebs_decoder import Decoder

    return Decoder()


@pytest.fixture(scope="session")
def clip(examples):
    """The 16 kHz samples of an example, by name."""
    from ebs_decoder.audio import load_audio

    return lambda name: load_audio(examples / f"{name}.wav").samples
