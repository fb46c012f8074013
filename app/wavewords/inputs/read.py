"""Every way in: what a request holds, as the series that a model learns from or classifies."""

from typing import Any

from wavewords.engine.batch import Batch
from wavewords.errors import InvalidInput
from wavewords.inputs.arrays import check_even, read_arrays, signature_of
from wavewords.inputs.dataset import Dataset, Reading, Recording, Signature
from wavewords.inputs.labels import classes, match_labels, numbered, one_each
from wavewords.inputs.layout import Layout
from wavewords.inputs.samples import check_channels, check_length, empty, filled, repair, unpack
from wavewords.limits import Limits

__all__ = [
    "is_device_payload",
    "match_labels",
    "read_arrays",
    "read_batch",
    "read_labelled",
    "read_recording",
    "read_series",
    "signature_of",
]


def _read(raw: Any, signature: Signature | None, where: str) -> Reading:
    if not isinstance(raw, list) or not raw:
        raise empty(where)
    values, count = repair(unpack(raw if isinstance(raw[0], list) else [raw], where), where)
    if signature:
        check_channels(values.shape, signature, where)
        check_length(values.shape[1], signature, where)
    return Reading(values, [filled(count)] if count else [])


def read_labelled(
    data: Any,
    labels: Any | None,
    sources: Any | None,
    layout: Layout,
    limits: Limits,
    signature: Signature | None = None,
) -> Dataset:
    origins = [f"series {at}" for at in range(len(data))]
    series = [_read(raw, signature, where).values for raw, where in zip(data, origins, strict=True)]
    for one, where in zip(series, origins, strict=True):
        check_even(len(one), len(series[0]), where, origins[0])
    found, y = classes(one_each(labels, "labels", len(data), "series", limits), limits)
    groups = None if sources is None else numbered(one_each(sources, "sources", len(data), "series", limits))
    batch = Batch.of(series)
    return Dataset(batch, found, y, groups, None, origins, signature or signature_of(batch), [])


def read_series(raw: Any, signature: Signature, layout: Layout, limits: Limits) -> Reading:
    return _read(raw, signature, "series")


def read_batch(
    data: Any, signature: Signature, layout: Layout, limits: Limits
) -> list[Reading | InvalidInput]:
    results: list[Reading | InvalidInput] = []
    for at, raw in enumerate(data):
        try:
            results.append(_read(raw, signature, f"series {at}"))
        except InvalidInput as error:
            results.append(error)
    return results


def read_recording(data: Any, signature: Signature, layout: Layout, limits: Limits) -> Recording:
    raise InvalidInput("Recordings cannot be read yet.")


def is_device_payload(body: object) -> bool:
    return isinstance(body, list)
