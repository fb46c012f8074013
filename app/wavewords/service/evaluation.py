"""Evaluating a version on the labelled data of a request."""

from contextlib import suppress

from wavewords.errors import InvalidBundle, InvalidInput, Unavailable, shown
from wavewords.inputs.read import match_labels, read_labelled
from wavewords.service.loading import LoadedModel
from wavewords.service.replies import Evaluation
from wavewords.service.requests import EvaluateRequest
from wavewords.settings import Settings
from wavewords.store.store import Store
from wavewords.training.evaluation import evaluate_model
from wavewords.training.seen import Seen


def evaluate(
    loaded: LoadedModel, request: EvaluateRequest, settings: Settings, store: Store | None
) -> Evaluation:
    """`store` is the one that holds the version, and knows what it was trained on."""
    card = loaded.model.card
    data = read_labelled(
        request.series, request.labels, request.sources, request.layout, settings, card.signature
    )
    if all(match is None for match in match_labels(data.labels, card.labels)):
        raise InvalidInput(
            f"None of the data's labels, {shown(data.labels, 120)}, is one of the model's, "
            f"{shown(card.labels, 120)}. Check the labels and label_column."
        )
    settings.enforce("max_reply_values", len(data.y) * len(card.labels), "The number of series times classes")
    report = evaluate_model(loaded.model, data, _seen(store, loaded), settings.cores)
    return Evaluation(model=loaded.name, version=loaded.number, **dict(report))


def _seen(store: Store | None, loaded: LoadedModel) -> Seen | None:
    with suppress(InvalidBundle, Unavailable):  # a loaded model evaluates on while the store is down
        if store and (content := store.read_file(loaded.name, loaded.number, "seen.npz")):
            return Seen.from_bytes(content)
    return None
