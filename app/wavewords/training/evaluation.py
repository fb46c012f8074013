"""Reporting how well a model classifies labelled series that it was not fitted to."""

import numpy as np

from wavewords.engine.groups import group_series
from wavewords.engine.report import Report
from wavewords.engine.scoring import make_report
from wavewords.errors import shown
from wavewords.inputs.dataset import Dataset
from wavewords.inputs.read import match_labels
from wavewords.model.model import Model
from wavewords.model.order import in_natural_order
from wavewords.training.seen import Seen


def evaluate_model(model: Model, data: Dataset, seen: Seen | None, threads: int) -> Report:
    """`seen` is what the model was trained on, if that is known."""
    labels = model.card.labels
    matches = match_labels(data.labels, labels)
    unknown = [label for label, match in zip(data.labels, matches, strict=True) if match is None]
    spare = iter(range(len(labels), len(labels) + len(unknown)))
    y = np.array([next(spare) if match is None else match for match in matches])[data.y]
    prints = data.fingerprint()
    groups = group_series(data.batch, data.y, prints, sources=data.sources, runs=data.runs, cut_sources=False)
    report = make_report(
        y,
        np.arange(len(y)),
        model.bundle.answer(data.batch, threads=threads).probabilities,
        labels + unknown,
        origins=data.origins,
        groups=groups,
        source_unit=data.source_unit,
    )
    if seen and (trained := int(seen.holds(prints).sum())):
        report.caveat = (
            f"{trained:,} of these {len(y):,} series were in this version's training data, so this figure is "
            "too high for new data. Evaluate on series that it has not seen."
        )
        report.notes.append(report.caveat)
    if unknown:
        report.notes.append(f"The model does not know {shown(unknown, 120)}; those series count as mistakes.")
    report.notes += data.notes
    return in_natural_order(report, len(labels))
