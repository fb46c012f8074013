"""The mean and scatter of each column of a table, in one pass and without a copy."""

import numpy as np

from wavewords.engine.arrays import Ints, Singles
from wavewords.engine.jit import kernel


@kernel()
def class_moments(table: Singles, y: Ints) -> tuple[Singles, Singles]:
    """Each class's means as (classes, columns), and each column's variance within classes.

    Every class up to `y.max()` must occur. A column that is constant within classes has exactly no variance.
    """
    shape = y.max() + 1, table.shape[1]
    origins, means = np.empty(shape, np.float32), np.zeros(shape, np.float32)
    sizes, squares = np.zeros(shape[0], np.float32), np.zeros(shape[1], np.float32)
    for i, label in enumerate(y):
        row, origin, total = np.ascontiguousarray(table[i]), origins[label], means[label]
        if not sizes[label]:
            for j in range(len(row)):  # a slice assignment would take seconds to compile
                origin[j] = row[j]
        sizes[label] += 1
        for j in range(len(row)):
            shifted = row[j] - origin[j]
            total[j] += shifted
            squares[j] += shifted * shifted
    for label, size in enumerate(sizes):
        for j in range(shape[1]):
            squares[j] -= means[label, j] ** 2 / size
            means[label, j] = origins[label, j] + means[label, j] / size
    for j in range(shape[1]):
        squares[j] = max(squares[j], 0) / len(y)
    return means, squares
