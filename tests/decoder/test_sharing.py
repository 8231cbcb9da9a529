"""One decoder gives one answer, whatever came before and wherever it runs."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numba.core import event

import ebs_decoder
from ebs_decoder import AudioError, Decoder
from ebs_decoder._base.files import bundled


@pytest.mark.parametrize("model", ["default", "paper"])
def test_nothing_carries_over(clip, model):
    decoder = Decoder(model=model)
    first = decoder.decode(clip("six"), 16000, n_best=3)
    decoder.decode(clip("sentence") * 100, 16000)
    with pytest.raises(AudioError):
        decoder.decode("absent.wav")
    assert decoder.decode(clip("six"), 16000, n_best=3) == first
    assert decoder.decode(clip("five"), 16000, n_best=3) != first


@pytest.mark.parametrize("kind", ["threads", "spawn", "fork"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_pools_agree(decoder, examples, kind):
    if kind not in ("threads", *multiprocessing.get_all_start_methods()):
        pytest.skip(f"no {kind} here")
    paths = sorted(examples.glob("*.wav")) * 4
    expected = [decoder.decode(path) for path in paths]
    pool = (
        ThreadPoolExecutor(8)
        if kind == "threads"
        else ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    )
    with pool:
        assert list(pool.map(decoder.decode, paths)) == expected


def test_results_and_errors_pickle_whole(decoder, clip):
    result = decoder.decode(clip("nine"), 16000, n_best=2)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict(explain=True) == result.to_dict(explain=True)
    assert copy.lattice.to_slf() == result.lattice.to_slf()
    assert str(pickle.loads(pickle.dumps(AudioError("cause")))) == "cause"


def test_other_array_types_compile_nothing_more(decoder, clip):
    samples = clip("two")
    expected = decoder.decode(samples, 16000).to_dict()
    frozen = samples.copy()
    frozen.flags.writeable = False
    with event.install_recorder("numba:compile") as compiled:
        for array in (samples.astype(np.float64), np.repeat(samples, 2)[::2], frozen):
            assert pickle.loads(pickle.dumps(decoder)).decode(array, 16000).to_dict() == expected
        assert decoder.decode(np.tile(samples, 40), 16000).hypotheses
    assert compiled.buffer == []


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_install_with_no_home(examples):
    # Root ignores permissions unless it gives up that right.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv for this")
    script = "import ebs_decoder as e; print(e.__file__, e.Decoder().decode('seven.wav').text)"
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "ebs_decoder")
        shutil.copytree(
            Path(ebs_decoder.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
        )
        for name in ("models", "grammars"):
            shutil.copytree(bundled(name), package / name, dirs_exist_ok=True)
        shutil.copy(examples / "seven.wav", folder)
        for path in (Path(folder), *Path(folder).rglob("*")):
            path.chmod(0o555)
        environment = {"HOME": folder, "PATH": os.environ["PATH"]}
        done = subprocess.run(
            [*unprivileged, sys.executable, "-c", script],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert (done.stderr, done.stdout.split()) == ("", [str(package.resolve() / "__init__.py"), "seven"])
        assert not list(Path(folder).rglob("*.nbi"))
