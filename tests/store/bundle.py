"""A small bundle that tells `up` from `zig`, for tests that need a version but not its training."""

from pathlib import Path

BUNDLE = (Path(__file__).parents[1] / "format/1/store/pump/1/bundle.npz").read_bytes()
