"""Samples: what counts as one, how gaps are repaired, and which shapes a model takes."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array, Floats
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.dataset import Signature
from wavewords.inputs.names import counted
from wavewords.inputs.traces.trace import PIECE, pieces

LARGEST = 1e100  # the engine squares and sums samples
FORMS = (
    'A series is a list of samples, a list of channels, named channels {"x": [...], "y": [...]}, '
    'or records [{"x": 0.1, "y": 0.2}, ...].'
)
_NUMBERS = {float, int, np.float64}


def unpack(
    channels: Sequence[Sequence[Any] | Array], where: str, names: Sequence[str] | None = None
) -> Floats:
    """JSON lists as a (channels, samples) array, with NaN for null."""
    length = len(channels[0])
    for at, channel in enumerate(channels):
        if len(channel) != length:
            raise InvalidInput(
                f"{place(where, at, names)}: expected {counted(length, 'sample')} as in the first channel, "
                f"got {len(channel):,}. Send channels of one length, with null for a missing sample."
            )
    if len(channels) == 1 and isinstance(channels[0], np.ndarray):
        return owned(channels[0][None])
    values = np.empty((len(channels), length))
    for at, channel in enumerate(channels):
        if isinstance(channel, np.ndarray):
            values[at] = channel
            continue
        try:
            if length <= PIECE and set(map(type, channel)) <= _NUMBERS:
                struct.pack_into(f"{length}d", values.data, at * length * 8, *channel)  # faster than numpy
                continue
            if set(map(type, channel)) <= {*_NUMBERS, type(None)}:
                values[at] = channel
                continue
        except (OverflowError, struct.error):
            raise _too_large(place(where, at, names), "a whole number of over 300 digits") from None
        index, bad = next((i, v) for i, v in enumerate(channel) if v is not None and type(v) not in _NUMBERS)
        got = str(bad).lower() if isinstance(bad, bool) else shown(bad)
        raise InvalidInput(
            f"{place(where, at, names)}, sample {index}: expected a number or null, got {got}. {FORMS}"
        )
    return values


def owned(values: Array) -> Floats:
    """An array that later steps may overwrite. It is copied only if it has to be."""
    return np.require(values, np.float64, ["C", "W"])


def place(where: str, channel: int, names: Sequence[str] | None) -> str:
    return f"{where}, channel {shown(names[channel]) if names else channel}"


def is_clean(values: Floats) -> bool:
    """One pass that allocates nothing. True proves every sample present and in range."""
    # On more than a little, BLAS starts threads, which then spin on the cores that a batch is about to need.
    squares = np.vdot(values, values) if values.size < 4096 else np.einsum("ij,ij", values, values)
    return bool(squares <= LARGEST**2)


def check_range(values: Floats, where: str, names: Sequence[str] | None) -> None:
    for at, channel in enumerate(values):
        if np.fmax.reduce(channel) > LARGEST or np.fmin.reduce(channel) < -LARGEST:
            index = int(np.argmax((channel > LARGEST) | (channel < -LARGEST)))
            raise _too_large(f"{place(where, at, names)}, sample {index}", f"{channel[index]:g}")


def _too_large(where: str, got: str) -> InvalidInput:
    return InvalidInput(
        f"{where}: expected a finite number between -{LARGEST:g} and {LARGEST:g}, got {got}. "
        "Scale the samples, or send null for a missing one."
    )


def mostly_missing(where: str, missing: int, length: int) -> InvalidInput:
    return InvalidInput(
        f"{where}: {missing:,} of {counted(length, 'sample')} are missing; at least half must be there. "
        "Fill them in, or leave this channel or series out."
    )


def empty(where: str) -> InvalidInput:
    return InvalidInput(f"{where}, channel 0: expected samples, got none. {FORMS}")


def repair(values: Floats, where: str, names: Sequence[str] | None = None) -> tuple[Floats, int]:
    """A finite series, without its padding, and how many samples were filled in. `values` is not changed."""
    if not values.size:
        raise empty(where)
    if is_clean(values):
        return values, 0
    check_range(values, where, names)
    values = values[:, : unpadded(values)].copy()
    for at, channel in enumerate(values):
        if 2 * (missing := int(np.count_nonzero(np.isnan(channel)))) > len(channel):
            raise mostly_missing(place(where, at, names), missing, len(channel))
    return values, sum(map(interpolate, values))


def interpolate(samples: Floats, ticks: Array | None = None) -> int:
    """Fills a channel's missing samples in place, a piece at a time, and returns how many there were."""
    count, done, known = 0, 0, np.empty(0, np.int64)
    for piece in pieces(len(samples)) if np.isnan(samples.min()) else ():
        known = np.concatenate([known[-1:], np.flatnonzero(~np.isnan(samples[piece])) + piece.start])
        # A hole at the end of a piece waits for the sample after it.
        stop = len(samples) if piece.stop == len(samples) else int(known.max(initial=0))
        for part in pieces(stop - done):
            absent = np.flatnonzero(np.isnan(samples[done:stop][part])) + done + part.start
            at, given = (steps if ticks is None else ticks[steps] - ticks[0] for steps in (absent, known))
            samples[absent] = np.interp(at, given, samples[known])
            count += len(absent)
        done = stop
    return count


def unpadded(values: Floats) -> int:
    """The length without the samples that are missing at the end of every channel."""
    return len(values[0]) - int(np.argmin(np.isnan(values[:, ::-1]).all(axis=0)))


def filled(count: int) -> str:
    return f"Interpolated {counted(count, 'missing sample')}."


def check_channels(shape: tuple[int, ...], signature: Signature, where: str) -> None:
    channels, length = shape
    if channels != signature.channels:
        swapped = "Each inner list is a channel, not a time step. " if length == signature.channels else ""
        raise InvalidInput(
            f"{where}: expected {counted(signature.channels, 'channel')}, shape ({signature.channels}, n); "
            f"got {counted(channels, 'channel')} of {counted(length, 'sample')}, shape {shape}. "
            f"{swapped}{FORMS}"
        )


def check_length(length: int, signature: Signature, where: str) -> None:
    accepted = signature.accepted_lengths
    if length not in accepted:
        advice = "Send a longer series." if length < accepted[0] else "Send long data to /classify/recording."
        rate = f" at {signature.sample_rate:g} Hz" if signature.sample_rate else ""
        raise InvalidInput(
            f"{where}: this model accepts {accepted[0]} to {accepted[-1]} samples{rate}, "
            f"got {length}. {advice}",
            code="series_too_long" if length > accepted[-1] else None,
        )
