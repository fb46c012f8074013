"""How missing samples are repaired, and which shapes a model takes."""

from collections.abc import Sequence

import numpy as np

from wavewords.engine.arrays import Array, Floats
from wavewords.errors import InvalidInput
from wavewords.inputs.data.columns import LARGEST, is_clean
from wavewords.inputs.names import FORMS, counted, place
from wavewords.inputs.pieces import pieces
from wavewords.inputs.signature import Signature


def check_range(values: Floats, where: str, names: Sequence[str] | None) -> None:
    for at, channel in enumerate(values):
        if np.fmax.reduce(channel) > LARGEST or np.fmin.reduce(channel) < -LARGEST:
            index = int(np.argmax((channel > LARGEST) | (channel < -LARGEST)))
            raise InvalidInput(
                f"{place(where, at, names)}, sample {index}: expected a finite number between -{LARGEST:g} "
                f"and {LARGEST:g}, got {channel[index]:g}. Scale the samples, or send null for a missing "
                "one."
            )


def mostly_missing(where: str, missing: int, length: int) -> InvalidInput:
    return InvalidInput(
        f"{where}: {missing:,} of {counted(length, 'sample')} are missing; at least half must be there. "
        "Fill them in, leave this series out, or choose other channels with `channels`."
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
