"""A fault in the cache of compiled loops costs time, and never a result."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from llvmlite import binding

import precision
from precision.bounds import outward
from precision.graph.compiling import cache, compiler
from precision.graph.compiling.schedule import fused
from precision.numbers.primitives import two_product

X = np.arange(1, 9) / 7


def square_is_exact():
    high, low = fused(lambda _, x: two_product(x[0], x[0]), [], [X], None, len(X), name="square")
    return all(Fraction(h) + Fraction(e) == Fraction(x) ** 2 for h, e, x in zip(high, low, X, strict=True))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PRECISION_COMPILE", "always")
    monkeypatch.setenv("PRECISION_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_modules", {})
    return tmp_path / "cache"


def comes_from_the_disk():
    cache._modules.clear()
    assert square_is_exact()
    (module,) = cache._modules.values()
    return bool(module.loop.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["py", "nbi", "nbc", "sha256"])
def test_a_damaged_file_is_made_again(folder, suffix):
    assert not comes_from_the_disk()
    (path,) = folder.rglob(f"*.{suffix}")
    sound = path.read_bytes()
    middle = len(sound) // 2
    for damaged in b"", sound[:middle], sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]:
        path.write_bytes(damaged)
        assert [comes_from_the_disk(), comes_from_the_disk()] == [False, True]


def test_the_ufuncs_of_bounds_are_sealed_with_their_wrappers(folder, tmp_path, monkeypatch):
    """A wrapper calls its kernel by a name that differs between processes, so a mixed pair would crash."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "theirs"))
    outward.ufuncs()
    (wrapper,) = folder.rglob("guf-*.nbc")
    wrapper.write_bytes(b"of another process")
    cache._modules.clear()
    value, error, _ = outward.ufuncs().rounded(1.25 + 1.25j, 0.0, 1.0, 1.0, 0.0, outward.NEAREST, False)
    assert (value, error) == (1 + 1j, -0.5 + 0.5j) and wrapper.read_bytes() != b"of another process"
    assert not (tmp_path / "theirs").exists()


def test_nothing_is_cached_by_numba_alone():
    sources = Path(precision.__file__).parent.rglob("*.py")
    assert not [path for path in sources if "cache=True" in path.read_text("utf-8")]


def test_a_folder_that_cannot_be_made_costs_only_time(folder):
    folder.write_text("a file")
    assert not comes_from_the_disk()
    assert folder.read_text() == "a file"


def test_threads_that_want_one_loop_compile_it_once(monkeypatch):
    runs, run = [], cache._run
    monkeypatch.setattr(cache, "_run", lambda *arguments: runs.append(1) or run(*arguments))
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: square_is_exact(), range(32)))
    assert len(runs) == 1


@pytest.mark.parametrize("system", ["unknown-linux-gnu", "pc-windows-msvc", "apple-darwin"])
def test_a_processor_without_fma_is_recognized(system):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    assert not compiler.has_fma((f"x86_64-{system}", "sandybridge", ""))
    assert compiler.has_fma((f"x86_64-{system}", "haswell", ""))
    assert compiler.has_fma((f"aarch64-{system}", "generic", ""))


def test_without_the_instruction_no_fma_is_compiled(monkeypatch):
    monkeypatch.setattr(compiler, "has_fma", lambda: False)
    assert square_is_exact()
    assert not cache._modules
