"""numpy arrays, as the scikit-learn classes are given them."""

from typing import Any

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.engine.batch import Batch
from wavewords.errors import InvalidInput
from wavewords.inputs.data.agreement import check_even
from wavewords.inputs.data.columns import is_clean
from wavewords.inputs.layout import StoredLayout
from wavewords.inputs.prepare.samples import check_channels, check_length, repair
from wavewords.inputs.schema.axes import channels_last
from wavewords.inputs.signature import Signature
from wavewords.limits import Limits

_SHAPES = "(series, samples), (series, channels, samples), or a list of arrays"


def read_arrays(X: Any, signature: Signature | None, limits: Limits, axes: str | None = None) -> Batch:
    """Series from an array or a list of arrays, which are left as they are."""
    if not isinstance(X, list | tuple):
        X = np.asarray(X)
        if X.ndim not in (2, 3) and not (X.ndim == 1 and X.dtype == object):
            raise InvalidInput(f"X: expected {_SHAPES}; got shape {X.shape}. Reshape your data.")
        if len(X) and not X.size:  # in scikit-learn's words, which its checks look for
            raise InvalidInput(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
        if X.ndim > 1 and X.size:
            X = _floats(X, "X")
            if X.ndim == 3 and _is_swapped(X.shape, signature, axes):
                X = X.transpose(0, 2, 1)
            count, length, axes = len(X), X.shape[-1], "channels_first"
            values = X.reshape(1, -1) if X.ndim == 2 else X.transpose(1, 0, 2).reshape(X.shape[1], -1)
            if is_clean(values):
                _check((len(values), length), signature, limits, "X")
                starts = np.arange(0, count * length, length)
                return Batch(np.ascontiguousarray(values), starts, np.array([length]).repeat(count))
    if not len(X):
        raise InvalidInput(f"X: expected {_SHAPES}; got 0 series.")
    series = [_floats(one, f"series {at}") for at, one in enumerate(X)]
    if _is_swapped(max((one.shape for one in series if one.ndim == 2), default=()), signature, axes):
        series = [one.T for one in series]
    series = [_series(one, signature, limits, f"series {at}") for at, one in enumerate(series)]
    for at, one in enumerate(series):
        check_even(len(one), len(series[0]), f"series {at}", "series 0")
    return Batch.of(series)


def signature_of(batch: Batch, axes: str | None = None) -> Signature:
    shortest, longest = int(batch.lengths.min()), int(batch.lengths.max())
    layout = StoredLayout.model_validate({"axes": axes})
    return Signature(channels=batch.channels, shortest=shortest, longest=longest, layout=layout)


def _is_swapped(shape: tuple[int, ...], model: Signature | None, axes: str | None) -> bool:
    remembered, channels = (model.layout.axes, model.channels) if model else (None, None)
    return bool(shape) and channels_last(shape, axes, remembered, channels, "X")


def _series(values: Floats, signature: Signature | None, limits: Limits, where: str) -> Floats:
    if values.ndim not in (1, 2):
        raise InvalidInput(f"{where}: expected (samples) or (channels, samples), got shape {values.shape}.")
    values, _ = repair(np.atleast_2d(values), where)
    _check(values.shape, signature, limits, where)
    return values


def _check(shape: tuple[int, ...], signature: Signature | None, limits: Limits, where: str) -> None:
    if signature:
        check_channels(shape, signature, where)
        check_length(shape[1], signature, where)
    else:
        limits.enforce("max_channels", shape[0], f"{where}: the number of channels")
        limits.enforce("max_length", shape[1], f"{where}: the number of samples")


def _floats(values: Any, where: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "fiubO":
            return array.astype(np.float64, copy=False)
        problem = "Complex data not supported" if array.dtype.kind == "c" else f"got {array.dtype.name}"
    except (ValueError, OverflowError) as error:
        problem = str(error)
    raise InvalidInput(f"{where}: expected real numbers, in channels of one length. {problem}.")
