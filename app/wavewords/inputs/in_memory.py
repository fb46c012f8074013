"""What the scikit-learn classes are given. DataFrames take the way of files; arrays need no guessing."""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from wavewords import frames
from wavewords.engine.batch import Batch
from wavewords.errors import InvalidInput
from wavewords.inputs.arrays import read_arrays, signature_of
from wavewords.inputs.dataset import Dataset, Files, Upload
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import read_batch, read_labelled
from wavewords.inputs.signature import Signature
from wavewords.limits import Limits


def read_training(X: Any, y: Any, sources: Any, layout: Layout, limits: Limits) -> tuple[Dataset, Any, Any]:
    """The series, whose classes the caller fills in; and `y` and `sources` in the order of those series."""
    if frames.is_frame(X) and (frames.is_nested(X) or frames.is_stacked(X, y)):
        X, fields = frames.unpack(X, {"labels": y, "sources": sources})
        y, sources = fields["labels"], fields["sources"]
    if _is_table(X):
        labels = [row % 2 for row in range(len(X))]
        sent, layout = _as_sent(X.assign(label=labels) if frames.is_frame(X) else X, layout)
        data = read_labelled(sent, None if isinstance(sent, Files) else labels, None, layout, limits)
        _check_count(len(data.batch), len(X))
    else:
        batch = read_arrays(X, None, limits, layout.axes)
        data = Dataset(batch, [], np.zeros(0, np.int64), None, None, [], signature_of(batch, layout.axes), [])
    return replace(data, origins=[f"series {row}" for row in range(len(data.batch))]), y, sources


def read_unlabelled(X: Any, signature: Signature, axes: str | None, limits: Limits) -> Batch:
    if frames.is_frame(X) and (frames.is_nested(X) or _is_stacked_for(X, signature)):
        X = frames.unpack(X, {})[0]
    if not _is_table(X):
        return read_arrays(X, signature, limits, axes)
    sent, layout = _as_sent(X, Layout())
    series = []
    for reading in read_batch(sent, signature, layout, limits):
        if isinstance(reading, InvalidInput):
            raise reading
        series.append(reading.values)
    _check_count(len(series), len(X))
    return Batch.of(series)


def _is_stacked_for(frame: Any, signature: Signature) -> bool:
    """Only a model of one channel without a name can have been fitted to a series in each row."""
    rows_may_be_series = signature.channels == 1 and not signature.channel_names
    return frames.is_stacked(frame, None) if rows_may_be_series else bool(frame.index.nlevels > 1)


def _is_table(X: Any) -> bool:
    """Whether it has columns that may be something else than samples."""
    if frames.is_frame(X):
        return frames.has_extra_columns(X)
    return isinstance(X, list | tuple) and any(map(frames.is_frame, X))


def _as_sent(X: Any, layout: Layout) -> tuple[Any, Layout]:
    """The data and the settings that `Client` would send."""
    if frames.is_frame(X):
        file = Upload("X", io.BytesIO(frames.to_csv(X.reset_index(drop=True))))
        return Files([file]), layout.model_copy(update={"rows": "series", "header": True})
    if not all(map(frames.is_frame, X)):
        raise InvalidInput("X: expected a list of DataFrames, or a list of arrays; got some of each.")
    return [frames.to_series(one) for one in X], layout.model_copy(update=frames.axes_of(X))


def _check_count(found: int, given: int) -> None:
    if found != given:
        raise InvalidInput(
            f"X: expected each DataFrame, or each row of one, to be one series; but {given:,} were read as "
            f"{found:,}. Cut recordings into series first, or drop the column of ids."
        )
