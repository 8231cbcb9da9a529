"""Whatever has happened to numba's cache, a kernel runs."""

import errno
import importlib.util
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = "from ebs_decoder._base.jit import kernel\n@kernel()\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def fresh_kernel(write, monkeypatch):
    """The same kernel, as each new process would find it."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    spec = importlib.util.spec_from_file_location("doubling", write("doubling.py", SOURCE))

    def load():
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        assert module.double(21) == 42
        return module.double

    return load


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_is_rebuilt(fresh_kernel, tmp_path, pattern, kept):
    fresh_kernel()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert not fresh_kernel().stats.cache_hits
    assert fresh_kernel().stats.cache_hits


def test_a_full_disk_leaves_the_kernel_uncached(fresh_kernel, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    fresh_kernel()
    assert not fresh_kernel().stats.cache_hits
