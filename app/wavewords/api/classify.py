"""The routes that devices call."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Request, Response

from wavewords.api.bodies import received
from wavewords.api.context import context, json_response
from wavewords.errors import InvalidInput
from wavewords.service import answers, timeline
from wavewords.service.registry import Served
from wavewords.service.requests import BatchRequest, ClassifyRequest, Question, RecordingRequest, parse
from wavewords.settings import Settings

Asked = TypeVar("Asked", bound=Question)

router = APIRouter(tags=["Classify"])


@router.post("/classify")
async def classify(request: Request) -> Response:
    """The class of one series, and its vector."""
    shared = context(request)
    settings, registry = shared.settings, shared.service.registry
    async with received(request, settings, "max_classify_bytes") as body:
        if body.form is not None:
            raise InvalidInput("/classify takes JSON. Send a file to /classify/batch or /classify/recording.")
        asked = parse(ClassifyRequest, body.fields()) if body.small else None
        served = registry.loaded(asked.model, asked.version) if asked else None

        def answer() -> Response:
            question = asked or parse(ClassifyRequest, body.fields())
            model = served or registry.get(question.model, question.version)
            return json_response(answers.classify(model, question, settings))

        # The hop to a thread would take longer than most answers do.
        if asked and served and served.quick and not asked.explain:
            return answer()
        return await shared.work(answer, small=body.small)


@router.post("/classify/batch")
async def classify_batch(request: Request) -> Response:
    """The class of each of many series, as JSON or in files. A bad series fails alone."""
    return await _in_bulk(request, BatchRequest, answers.classify_batch)


@router.post("/classify/recording")
async def classify_recording(request: Request) -> Response:
    """A timeline of a long recording, as JSON or in a file: each window's answer, and merged segments."""
    return await _in_bulk(request, RecordingRequest, timeline.classify_recording)


async def _in_bulk(
    request: Request, kind: type[Asked], operation: Callable[[Served, Asked, Settings], object]
) -> Response:
    shared = context(request)
    async with received(request, shared.settings, "max_upload_bytes") as body:

        def answer() -> Response:
            asked = parse(kind, body.fields())
            served = shared.service.registry.get(asked.model, asked.version)
            return json_response(operation(served, asked, shared.settings))

        # A short recording with a small stride is still a lot of windows.
        return await shared.work(answer, small=body.small and kind is BatchRequest)
