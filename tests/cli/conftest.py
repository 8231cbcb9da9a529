import io
import json
import os
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest

from ebs_decoder import Decoder
from ebs_decoder.cli import run


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def ebs(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, stdin=None):
        if stdin is not None:
            raw = io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(raw)))
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def start(tmp_path, decoder, examples):
    """Start a command line in a process group of its own, with the kernels already cached."""
    decoder.decode(examples / "seven.wav", n_best=2).to_dict()
    started = []

    def call(*arguments, python=(), env=None, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        command = [sys.executable, *python, "-m", "ebs_decoder", *map(str, arguments)]
        env = {**os.environ, "PYTHONUNBUFFERED": "", **(env or {})}
        # A test run in the background inherits an ignored Ctrl-C.
        streams["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen(command, cwd=tmp_path, env=env, start_new_session=True, **streams))
        return started[-1]

    yield call
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def decoder():
    return Decoder()


@pytest.fixture(scope="session")
def digits(examples):
    return [examples / f"{word}.wav" for word in ("zero", "three", "four", "five", "six", "seven")]


@pytest.fixture
def seven(examples):
    return examples / "seven.wav"
