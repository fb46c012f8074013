"""Reporting how well a model classifies labelled series."""

from contextlib import suppress

import numpy as np

from wavewords.engine.arrays import Fingerprints
from wavewords.engine.groups import group_series
from wavewords.engine.scoring import make_report
from wavewords.errors import InvalidBundle, InvalidInput, Unavailable, shown
from wavewords.inputs.read import match_labels, read_labelled
from wavewords.service.loading import LoadedModel
from wavewords.service.replies import Evaluation
from wavewords.service.requests import EvaluateRequest
from wavewords.settings import Settings
from wavewords.store.store import Store
from wavewords.training.seen import Seen


def evaluate(
    loaded: LoadedModel, request: EvaluateRequest, settings: Settings, store: Store | None
) -> Evaluation:
    """`store` is the one that holds the version, and knows what it was trained on."""
    card, bundle = loaded.model.card, loaded.model.bundle
    data = read_labelled(
        request.series, request.labels, request.sources, request.layout, settings, card.signature
    )
    matches = match_labels(data.labels, card.labels)
    unknown = [label for label, match in zip(data.labels, matches, strict=True) if match is None]
    if len(unknown) == len(data.labels):
        raise InvalidInput(
            f"None of the data's labels, {shown(unknown, 120)}, is one of the model's, "
            f"{shown(card.labels, 120)}. Check the labels and label_column."
        )
    spare = iter(range(len(card.labels), len(card.labels) + len(unknown)))
    y = np.array([next(spare) if match is None else match for match in matches])[data.y]
    settings.enforce("max_reply_values", len(y) * len(card.labels), "The number of series times classes")
    prints = data.fingerprint()
    groups = group_series(data.batch, data.y, prints, sources=data.sources, runs=data.runs, cut_sources=False)
    report = make_report(
        y,
        np.arange(len(y)),
        bundle.answer(data.batch, threads=settings.cores).probabilities,
        card.labels + unknown,
        origins=data.origins,
        groups=groups,
        source_unit=data.source_unit,
    )
    if store and (trained := _count_trained(store, loaded, prints)):
        report.caveat = (
            f"{trained:,} of these {len(y):,} series were in this version's training data, so this figure is "
            "too high for new data. Evaluate on series that it has not seen."
        )
        report.notes.append(report.caveat)
    if unknown:
        report.notes.append(f"The model does not know {shown(unknown, 120)}; those series count as mistakes.")
    report.notes += data.notes
    return Evaluation(model=loaded.name, version=loaded.number, **dict(report))


def _count_trained(store: Store, loaded: LoadedModel, prints: Fingerprints) -> int:
    """How many of the series the version is known to have been trained on, whole or in part."""
    with suppress(InvalidBundle, Unavailable):  # a loaded model evaluates on while the store is down
        if content := store.read_file(loaded.name, loaded.number, "seen.npz"):
            return int(Seen.from_bytes(content).holds(prints).sum())
    return 0
