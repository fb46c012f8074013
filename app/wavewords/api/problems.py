"""The one shape of every error: RFC 9457, or the inference protocol's own under /v2."""

from asyncio import CancelledError
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from wavewords.errors import InvalidInput, NotFound, Unavailable, WavewordsError, shown
from wavewords.logs import logger, request_id
from wavewords.service.replies import Problem, failure, to_json

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "1"}}


def as_problem(error: BaseException) -> WavewordsError:
    """Return the error that the caller is told. An unexpected one is logged, and its cause kept back."""
    if isinstance(error, WavewordsError):
        return error
    if isinstance(error, MemoryError):
        return Unavailable("The service is short of memory. Send less, or try again.", code="out_of_memory")
    if isinstance(error, CancelledError):
        return Unavailable("The service is stopping. Try again shortly.", code="not_ready")
    logger.exception("request failed")
    return WavewordsError(f"The service failed. Its log has the cause, under request {request_id.get()}.")


def problem_response(error: WavewordsError, path: str) -> Response:
    found = failure(error)
    headers = {"Connection": "close"} if error.code == "body_timeout" else HEADERS.get(error.status)
    if path == "/v2" or path.startswith("/v2/"):
        return Response(to_json({"error": found["detail"]}), error.status, headers, "application/json")
    problem: Problem = {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        **found,
    }
    return Response(to_json(problem), error.status, headers, MEDIA_TYPE)


async def framework_problem(request: Request, cause: Exception) -> Response:
    """Reword what the router and FastAPI refuse by themselves."""
    path = request.scope["path"]
    if isinstance(cause, RequestValidationError):
        first = cause.errors()[0]
        error = InvalidInput(f"{first['loc'][-1]}: {first['msg']}, got {shown(first['input'])}.")
        return problem_response(error, path)
    assert isinstance(cause, HTTPException)
    refusal = NotFound(
        f"{request.method} {shown(path, 80)}: {cause.detail}. /docs lists the routes.",
        code=HTTPStatus(cause.status_code).name.lower(),
    )
    refusal.status = cause.status_code
    response = problem_response(refusal, path)
    response.headers.update(cause.headers or {})
    return response
