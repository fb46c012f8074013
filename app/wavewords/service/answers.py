"""Classifying series, and judging a model on labelled ones."""

from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar

import numpy as np

from wavewords import metrics
from wavewords.engine.batch import Batch
from wavewords.engine.bundle import Answers
from wavewords.engine.groups import group_series
from wavewords.engine.occlusion import MOST_PATCHES
from wavewords.engine.scoring import make_report
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.dataset import Reading
from wavewords.inputs.read import match_labels, read_batch, read_labelled, read_series
from wavewords.service.loading import LoadedModel
from wavewords.service.replies import Answer, BatchAnswer, Evaluation, Failed, Prediction, Result
from wavewords.service.requests import BatchRequest, ClassifyRequest, EvaluateRequest
from wavewords.settings import Settings

SMALL_PREDICTIONS, SMALL_REPLY_VALUES = 64, 250_000
EXACT_RELEVANCE_COST = 8  # in predictions


def count_predictions(model: str, counts: dict[str, int], novel: int, limit: int) -> None:
    """Add to the metrics: the predictions of each label, and how many were novel."""
    for label, count in counts.items():
        metrics.PREDICTIONS.add(count, limit, model, label)
    if novel:
        metrics.NOVEL.add(novel, limit, model)


# A process that serves no metrics replaces it, to hand its counts to one that does.
prediction_counter = ContextVar("prediction_counter", default=count_predictions)


def is_small(served: LoadedModel, count: int, *, vector: bool, explain: bool = False) -> bool:
    """Whether answering `count` series is short work with a short reply, whatever the request's size."""
    card, bundle = served.model.card, served.model.bundle
    cost = 1
    if explain:
        exact = card.method == "multibrief" and bundle.classifier.direction(0) is not None
        cost = EXACT_RELEVANCE_COST if exact else MOST_PATCHES
    if count == 1 and cost < MOST_PATCHES:  # a device's call, however slow its model
        return True
    samples = card.signature.channels * card.signature.longest
    values = len(served.keys) + vector * bundle.vectorizer.size + explain * 2 * samples
    return served.quick and count * cost <= SMALL_PREDICTIONS and count * values <= SMALL_REPLY_VALUES


def classify(served: LoadedModel, request: ClassifyRequest, settings: Settings) -> Answer:
    reading = read_series(request.series, served.model.card.signature, request.layout, settings)
    answers = predict(served, Batch.of([reading.values]), request.vector, settings)
    result = _result(served, answers, 0, reading, request.explain)
    return {"model": served.name, "version": served.number, **result}


def classify_batch(served: LoadedModel, request: BatchRequest, settings: Settings) -> BatchAnswer:
    readings = read_batch(request.series, served.model.card.signature, request.layout, settings)
    good = [one.values for one in readings if isinstance(one, Reading)]
    if request.explain:
        settings.enforce(
            "max_reply_values", 2 * sum(one.size for one in good), "The reply's number of values"
        )
    answers = predict(served, Batch.of(good), request.vector, settings) if good else None

    def results() -> Iterator[Result | Failed]:
        rows = iter(range(len(good)))
        for one in readings:
            if isinstance(one, InvalidInput):
                yield {"error": {"code": one.code, "detail": one.detail}}
            elif answers:
                yield _result(served, answers, next(rows), one, request.explain)

    return {"model": served.name, "version": served.number, "results": results()}


def evaluate(served: LoadedModel, request: EvaluateRequest, settings: Settings) -> Evaluation:
    card, bundle = served.model.card, served.model.bundle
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
    groups = group_series(
        data.batch,
        data.y,
        sources=data.sources,
        runs=data.runs,
        fingerprints=data.fingerprints,
        cut_sources=False,
    )
    report = make_report(
        y,
        np.arange(len(y)),
        bundle.answer(data.batch, threads=settings.cores).probabilities,
        card.labels + unknown,
        origins=data.origins,
        groups=groups,
        source_unit=data.source_unit,
    )
    if unknown:
        report.notes.append(f"The model does not know {shown(unknown, 120)}; those series count as mistakes.")
    report.notes += data.notes
    return Evaluation(model=served.name, version=served.number, **dict(report))


def predict(served: LoadedModel, batch: Batch, vectors: bool, settings: Settings) -> Answers:
    bundle = served.model.bundle
    width = len(served.keys) + vectors * bundle.vectorizer.size
    settings.enforce("max_reply_values", len(batch) * width, "The reply's number of values")
    answers = bundle.answer(batch, vectors=vectors, threads=settings.cores if len(batch) > 1 else 1)
    counts = {served.keys[number]: count for number, count in Counter(answers.classes.tolist()).items()}
    novel = sum(novelty > 1 for novelty in answers.novelty.tolist())
    prediction_counter.get()(served.name, counts, novel, settings.max_metric_series)
    return answers


def prediction(served: LoadedModel, answers: Answers, row: int) -> Prediction:
    number, probabilities = answers.classes[row], answers.probabilities[row].tolist()
    novelty = float(answers.novelty[row])
    found: Prediction = {
        "label": served.model.card.labels[number],
        "confidence": probabilities[number],
        "probabilities": dict(zip(served.keys, probabilities, strict=True)),
        "novel": novelty > 1,
        "novelty": novelty,
        "encoder": served.model.bundle.vectorizer.encoding,
    }
    if answers.vectors.size:
        found["vector"] = answers.vectors[row]
    return found


def _result(served: LoadedModel, answers: Answers, row: int, reading: Reading, explain: bool) -> Result:
    result: Result = {**prediction(served, answers, row), "notes": reading.notes}  # type: ignore[typeddict-item]
    if explain:
        result["relevance"] = served.model.bundle.explain(reading.values, int(answers.classes[row]))
        result["series"] = reading.values
    return result
