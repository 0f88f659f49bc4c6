import errno

import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile

from recognizer_features.base.compiled import kernel


def double(number):
    return 2 * number


@pytest.fixture(autouse=True)
def private_kernels(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("length", [0, 40])
def test_a_damaged_kernel_cache_is_rebuilt(tmp_path, suffix, length):
    kernel(double)(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:length])
    assert kernel(double)(2) == 4
    later = kernel(double)
    assert later(3) == 6
    assert later._compiled.stats.cache_hits.total() == 1


def test_kernels_run_when_the_disk_is_full(monkeypatch):
    def save(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", save)
    assert kernel(double)(2) == 4
