"""The routes that devices call."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from fastapi import APIRouter, Request, Response

from wavewords.api.bodies import Body, received
from wavewords.api.state import AppState, app_state, json_response
from wavewords.errors import InvalidInput
from wavewords.service import answers, timeline
from wavewords.service.loading import LoadedModel
from wavewords.service.requests import BatchRequest, ClassifyRequest, PredictRequest, RecordingRequest, parse
from wavewords.settings import Settings

Asked = TypeVar("Asked", bound=PredictRequest)
Operation = Callable[[LoadedModel, Asked, Settings], object]

router = APIRouter(tags=["Classify"])


@router.post("/classify")
async def classify(request: Request) -> Response:
    """The class of one series, and its vector."""
    state = app_state(request)
    settings = state.settings
    async with received(request, settings, "max_classify_bytes") as body:
        if body.form is not None:
            raise InvalidInput("/classify takes JSON. Send a file to /classify/batch or /classify/recording.")
        if not body.small:
            return await state.work(partial(_answer, state, body, ClassifyRequest, answers.classify))
        asked = parse(ClassifyRequest, body.fields())
    served = await state.served(asked.model, asked.version)

    def answer() -> Response:
        return json_response(answers.classify(served, asked, settings))

    # The hop to a thread would take longer than most answers do.
    return answer() if served.quick and not asked.explain else await state.work(answer, small=True)


@router.post("/classify/batch")
async def classify_batch(request: Request) -> Response:
    """The class of each of many series, as JSON or in files. A bad series fails alone."""
    return await _in_bulk(request, BatchRequest, answers.classify_batch)


@router.post("/classify/recording")
async def classify_recording(request: Request) -> Response:
    """A timeline of a long recording, as JSON or in a file: each window's answer, and merged segments."""
    return await _in_bulk(request, RecordingRequest, timeline.classify_recording)


async def _in_bulk(request: Request, kind: type[Asked], operation: Operation[Asked]) -> Response:
    state = app_state(request)
    async with received(request, state.settings, "max_upload_bytes") as body:
        # A short recording with a small stride is still a lot of windows.
        small = body.small and kind is BatchRequest
        return await state.work(partial(_answer, state, body, kind, operation), small=small)


def _answer(state: AppState, body: Body, kind: type[Asked], operation: Operation[Asked]) -> Response:
    asked = parse(kind, body.fields())
    served = state.service.registry.get(asked.model, asked.version)
    return json_response(operation(served, asked, state.settings))
