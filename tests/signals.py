"""Generated series that many tests share."""

import numpy as np

UP = list(range(32))
ZIG = [0, 5] * 16


def noisy(series, seed):
    return (np.array(series) + np.random.default_rng(seed).normal(0, 0.2, np.shape(series))).tolist()


def up_and_zig(labels=("up", "zig"), copies=4):
    """A training request: noisy copies of a ramp and of a zigzag."""
    series = [
        noisy(shape, copies * kind + copy) for kind, shape in enumerate((UP, ZIG)) for copy in range(copies)
    ]
    return {"series": series, "labels": [label for label in labels for _ in range(copies)]}


def slow_job():
    """A training request that is small to send, and takes long enough to be caught running."""
    rng = np.random.default_rng(0)
    series = rng.integers(0, 9, (900, 32)).tolist()
    return {"series": series, "labels": ["up", "zig"] * 450, "options": {"groups": 2048}, "promote": True}
