"""The Open Inference Protocol (KServe V2) over REST, as an adapter on the batch operation."""

from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response

from wavewords import __version__
from wavewords.api.bodies import received
from wavewords.api.state import app_state, json_response
from wavewords.api.tensors import Inference, datatype_of, read_inference, write_inference
from wavewords.engine.arrays import Array
from wavewords.engine.batch import Batch
from wavewords.errors import InvalidInput, NotFound, shown
from wavewords.inputs.dataset import Reading
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import read_batch
from wavewords.service.answers import predict
from wavewords.service.loading import LoadedModel
from wavewords.settings import Settings

DEFAULT_OUTPUTS = ("label", "probabilities", "vector", "novelty")

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])


@router.get("")
async def server_metadata() -> Response:
    """The server's name, version and extensions."""
    return json_response({"name": "wavewords", "version": __version__, "extensions": ["binary_tensor_data"]})


@router.get("/models/{name}")
@router.get("/models/{name}/versions/{number}", include_in_schema=False)
def model_metadata(name: str, request: Request) -> Response:
    """The model's tensors. `probabilities` follows the order of `parameters.labels`."""
    served = _served(request)
    card, vectorizer = served.model.card, served.model.bundle.vectorizer
    versions = app_state(request).service.catalog.model(name)["versions"]
    outputs = [
        ("label", datatype_of(_labels(served)), [-1]),
        ("probabilities", "FP32", [-1, len(card.labels)]),
        ("vector", "FP32", [-1, vectorizer.size]),
        ("novelty", "FP32", [-1]),
    ]
    return json_response(
        {
            "name": name,
            "versions": [str(one["version"]) for one in versions if one["status"] == "ready"],
            "platform": "wavewords",
            "inputs": [{"name": "series", "datatype": "FP64", "shape": [-1, card.signature.channels, -1]}],
            "outputs": [{"name": name, "datatype": kind, "shape": shape} for name, kind, shape in outputs],
            "parameters": {"labels": card.labels},
        }
    )


@router.get("/models/{name}/ready")
@router.get("/models/{name}/versions/{number}/ready", include_in_schema=False)
def model_ready(name: str, request: Request) -> Response:
    """200 if the model can answer."""
    return json_response({"name": _served(request).name, "ready": True})


@router.post("/models/{name}/infer")
@router.post("/models/{name}/versions/{number}/infer", include_in_schema=False)
async def infer(name: str, request: Request) -> Response:
    """Classifies the tensor `series`: (series, channels, samples), or (series, samples) for one channel."""
    state = app_state(request)
    async with received(request, state.settings, "max_upload_bytes") as body:

        def answer() -> Response:
            served = _served(request)
            header_length = request.headers.get("inference-header-content-length")
            asked, series = read_inference(body.read(), header_length, state.settings)
            outputs = _outputs(served, asked, series, state.settings)
            return write_inference({"model_name": name, "model_version": str(served.number)}, asked, outputs)

        return await state.work(answer, small=body.small)


def _served(request: Request) -> LoadedModel:
    number = request.path_params.get("number")
    if number is not None and not (number.isascii() and number.isdigit() and len(number) < 12):
        raise NotFound(f"A version is a whole number, not {shown(number)}.")
    return app_state(request).service.registry.get(request.path_params["name"], number and int(number))


def _labels(served: LoadedModel) -> Array:
    labels: list[Any] = served.model.card.labels
    array = np.array(labels, object if isinstance(labels[0], str) else None)
    return array if array.dtype.kind in "bi" else np.array(served.keys, object)


def _outputs(served: LoadedModel, asked: Inference, series: Array, settings: Settings) -> dict[str, Array]:
    names = [output.name for output in asked.outputs] or DEFAULT_OUTPUTS
    if unknown := set(names) - set(DEFAULT_OUTPUTS):
        raise InvalidInput(f"The outputs are {', '.join(DEFAULT_OUTPUTS)}; got {shown(unknown.pop())}.")
    signature = served.model.card.signature
    if series.ndim < 3:  # one channel, or else one series
        series = series.reshape(
            -1, 1 if signature.channels == 1 else len(np.atleast_2d(series)), series.shape[-1]
        )
    readings = []
    for reading in read_batch(series, signature, Layout(), settings):
        if not isinstance(reading, Reading):
            raise reading
        readings.append(reading.values)
    answers = predict(served, Batch.of(readings), "vector" in names, settings)
    numbers = {"probabilities": answers.probabilities, "vector": answers.vectors, "novelty": answers.novelty}
    return {
        name: _labels(served)[answers.classes] if name == "label" else numbers[name].astype(np.float32)
        for name in names
    }
