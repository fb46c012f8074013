"""numpy's .npy and .npz files. What is pickled in them is never loaded, since that would run its code."""

import math
from typing import BinaryIO

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats import packed, variables
from wavewords.inputs.formats.damage import parsing
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Part


def read(name: str, file: BinaryIO, options: Options, budget: Budget) -> Part:
    if (array := _load(name, file, budget)) is None:
        raise InvalidInput(
            f"{name}: holds pickled Python objects, which are never loaded. Save it with a plain type, as in "
            "`astype(float)` or `astype(str)`, and pad series of unequal length with NaN."
        )
    return variables.part_of(name, array, budget)


def read_npz(name: str, file: BinaryIO, options: Options, budget: Budget) -> Part:
    found = {}
    for path, unpack in packed.zipped(name, file, budget):
        with unpack() as member:
            found[path.removesuffix(".npy")] = _load(name, member, budget)
    return variables.choose(name, found, options, budget)


def _load(name: str, file: BinaryIO, budget: Budget) -> Array | None:
    """None for a pickle."""
    with parsing(name, "numpy file"):
        npy, size = np.lib.format, file.seek(0, 2)
        file.seek(0)
        first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = npy.read_array_header_1_0(file) if first else npy.read_array_header_2_0(file)
        if dtype.hasobject:
            return None
        if math.prod(shape) * max(1, dtype.itemsize) > size:
            raise ValueError(f"it is too small for the shape {shape}")
        budget.limits.enforce("max_samples", math.prod(shape), f"{name}: the number of samples")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
