"""MATLAB files, up to version 7.

scipy's reader trusts the types and sizes in a file, and one wrong byte can crash it. So it runs in a child
process under a memory cap. The child is kept for the next file, since it takes a while to start.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats import variables
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Part

_TURN = threading.Lock()


def read(name: str, file: BinaryIO, options: Options, budget: Budget) -> Part:
    with _TURN:
        if _child().poll() is not None:
            _stop()
        child, size, found = _child(), 0, None
        assert child.stdin and child.stdout
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                pickle.dump((file.read(), budget.limits.max_unpacked_bytes), child.stdin)
                child.stdin.flush()
                budget.unpack(size := pickle.load(child.stdout))
                found = pickle.load(child.stdout)
        finally:
            if found is None or size > 1 << 26:  # it may be in mid-answer, or hold on to much memory
                _stop()
    if not isinstance(found, dict):
        raise InvalidInput(
            f"{name}: this MATLAB file is damaged, or unpacks to more than WAVEWORDS_MAX_UNPACKED_BYTES. "
            "Save it again with `save -v7`, with only the variables that are needed."
        )
    return variables.choose(name, found, options, budget)


@cache
def _child() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-Wignore", str(Path(__file__).with_name("mat_child.py"))]
    env, pipe = os.environ | {"OPENBLAS_NUM_THREADS": "1"}, subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env)


@atexit.register
def _stop() -> None:
    if _child.cache_info().currsize:
        with suppress(OSError), _child() as child:
            child.kill()
        _child.cache_clear()
