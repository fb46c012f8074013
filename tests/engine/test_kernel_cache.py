"""A damaged file in the cache of compiled code costs one recompile."""

import shutil
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pytest

import wavewords
from tests.signals import UP, up_and_zig
from wavewords.engine.jit import kernel

FACTOR = 1234.5
DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "garbage": lambda content: np.random.default_rng(0).bytes(len(content)),
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache folder that holds `scale` for floats."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compiles()
    return tmp_path


def compiles(number=2.0):
    """Calls a kernel as a new process would, checks its answer, and tells whether it had to be compiled."""

    @kernel()
    def scale(x):
        return x * FACTOR

    assert scale(number) == number * FACTOR
    return bool(scale.stats.cache_misses)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(cache, files, damage):
    (path,) = cache.rglob(files)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert compiles()
    assert not compiles()


def test_damage_inside_the_machine_code_does_not_change_answers(cache):
    (path,) = cache.rglob("*.nbc")
    path.write_bytes(path.read_bytes().replace(struct.pack("d", FACTOR), bytes(8)))
    compiles()
    assert not compiles()


def test_the_code_for_other_types_is_not_run(cache):
    assert compiles(2j)
    for_floats, for_complex = sorted(cache.rglob("*.nbc"))
    shutil.copy(for_floats, for_complex)
    assert compiles(2j)
    assert not compiles(2j)


def test_a_kernel_runs_where_its_cache_cannot_be_mended(cache):
    (path,) = cache.rglob("*.nbi")
    path.unlink()
    path.mkdir()
    assert compiles()


def test_a_server_and_its_trainer_mend_their_cache(server, start, tmp_path):
    server.classify("m", UP)  # with its training, this has filled the cache
    package = shutil.copytree(Path(wavewords.__file__).parent, tmp_path / "copy/wavewords")
    damaged = [path for files in ("linear.*.nbi", "calibration.*.nbc") for path in package.rglob(files)]
    for path in damaged:
        path.write_bytes(b"")
    own = start(env={"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""})
    own.train("m", up_and_zig())
    assert own.await_ready().classify("m", UP)["label"] == "up"
    assert {path.suffix for path in damaged if path.stat().st_size} == {".nbi", ".nbc"}


def test_cached_kernels_run_without_numbas_compiler():
    code = """
import sys, numpy as np
from tests.engine.fitting import fitted
bundle = fitted(np.eye(40), np.arange(40) % 2)
print(bundle.explain(np.eye(40)[:1], 0).shape, "numba.cpython.heapq" in sys.modules)
"""
    run = partial(
        subprocess.check_output, [sys.executable, "-c", code], text=True, cwd=Path(__file__).parents[2]
    )
    assert "(1, 40) False" in run() or "(1, 40) False" in run()  # the first may have had to compile
