"""How good a model is: one report for held-out training predictions and for evaluation."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from wavewords.engine.arrays import Floats, Ints

Label = bool | int | str
MISTAKES = 10


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class ClassFigures(_Part):
    label: Label
    support: int  # its series in the data
    precision: float | None  # None if it was never predicted
    recall: float | None  # None if it was not validated
    validated: bool


class Mistake(_Part):
    index: int
    origin: str
    label: Label
    predicted: Label
    confidence: float


class Report(_Part):
    series: int
    validated: int  # the series that the figures rest on
    validation: str
    accuracy: float | None
    balanced_accuracy: float | None
    baseline: float | None  # the accuracy of always naming the commonest class
    beats_baseline: bool | None
    labels: list[Label]
    classes: list[ClassFigures]
    confusion: list[list[int]]  # [true][predicted], in the order of `labels`
    mistakes: list[Mistake]  # the most confident first
    notes: list[str]


def make_report(
    y: Ints, rows: Ints, probabilities: Floats, labels: list[Label], origins: Sequence[str], validation: str
) -> Report:
    """`probabilities` belong to `rows` of `y`. `labels` may go on past the classes that the model knows."""
    count, truth, predicted = len(labels), y[rows], probabilities.argmax(axis=1)
    confusion = np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)
    support, tested, named = np.bincount(y, minlength=count), confusion.sum(axis=1), confusion.sum(axis=0)
    classes = [
        ClassFigures(
            label=label,
            support=int(support[k]),
            precision=_share(confusion[k, k], named[k]),
            recall=_share(confusion[k, k], tested[k]),
            validated=bool(tested[k]),
        )
        for k, label in enumerate(labels)
    ]
    recalls = [figures.recall for figures in classes if figures.recall is not None]
    confidence, wrong = probabilities.max(axis=1), np.flatnonzero(predicted != truth)
    report = Report(
        series=len(y),
        validated=len(rows),
        validation=validation,
        accuracy=_share(confusion.trace(), len(rows)),
        balanced_accuracy=_share(sum(recalls), len(recalls)),
        baseline=_share(tested.max(), len(rows)),
        beats_baseline=bool(confusion.trace() > tested.max()) if len(recalls) > 1 else None,
        labels=labels,
        classes=classes,
        confusion=confusion.tolist(),
        mistakes=[
            Mistake(
                index=int(rows[i]),
                origin=origins[rows[i]],
                label=labels[truth[i]],
                predicted=labels[predicted[i]],
                confidence=float(confidence[i]),
            )
            for i in wrong[np.argsort(-confidence[wrong], kind="stable")[:MISTAKES]]
        ],
        notes=[],
    )
    report.notes = _warnings(report)
    return report


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _warnings(report: Report) -> list[str]:
    notes = []
    if report.beats_baseline is False:
        notes.append(
            f"The model is no better than the baseline: its accuracy is {report.accuracy:.1%}, and always "
            f"naming the commonest class gives {report.baseline:.1%}."
        )
    if unchecked := [repr(one.label) for one in report.classes if one.support and not one.validated]:
        notes.append(
            f"Not validated: {', '.join(unchecked[:20])}{', ...' * (len(unchecked) > 20)}. To be held out, "
            "a class needs more than one example, from more than one source where sources are given."
        )
    return notes
