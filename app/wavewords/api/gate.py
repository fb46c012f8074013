"""What every request passes through: its id, the key, the bound on load, the error shape, metrics and log."""

import logging
import os
import re
import time

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wavewords import metrics
from wavewords.api.keys import PROBES, Keys
from wavewords.api.problems import problem_response
from wavewords.errors import Unavailable, WavewordsError
from wavewords.logs import log, logger, request_id
from wavewords.settings import Settings

REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")
METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE"})


class Gate:
    """Plain ASGI: Starlette's BaseHTTPMiddleware would cost more than a classification."""

    def __init__(self, app: ASGIApp, settings: Settings, shortcut: Route) -> None:
        """POSTs to `shortcut` skip FastAPI's routing and dependencies: a quarter of a /classify call."""
        self.shortcut = shortcut
        self.app, self.keys, self.limit = app, Keys(settings), settings.max_in_flight
        self.in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, path, status = time.perf_counter(), scope["path"], 0
        headers = scope["header_map"] = dict(scope["headers"])
        given = headers.get(b"x-request-id")
        name = given if given and REQUEST_ID.fullmatch(given) else os.urandom(8).hex().encode()
        context = request_id.set(name.decode())

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] += [(b"x-request-id", name), (b"x-content-type-options", b"nosniff")]
            await send(message)

        self.in_flight += 1
        try:
            self.keys.check(path, headers)
            if self.in_flight > self.limit and path not in PROBES:
                raise Unavailable(
                    f"{self.limit} requests are in flight. Try again shortly.", code="overloaded"
                )
            if path == self.shortcut.path and scope["method"] == "POST":
                scope["route"] = self.shortcut
                await (await self.shortcut.endpoint(Request(scope, receive)))(scope, receive, send_marked)
            else:
                await self.app(scope, receive, send_marked)
        except Exception as error:
            problem = _as_problem(error)
            if not status:
                await problem_response(problem, path)(scope, receive, send_marked)
        finally:
            self.in_flight -= 1
            _record(scope, status, time.perf_counter() - began)
            request_id.reset(context)


def _as_problem(error: Exception) -> WavewordsError:
    if isinstance(error, WavewordsError):
        return error
    if isinstance(error, MemoryError):
        return Unavailable("The service is short of memory. Send less, or try again.", code="out_of_memory")
    logger.exception("request failed")
    return WavewordsError(f"The service failed. Its log has the cause, under request {request_id.get()}.")


def _record(scope: Scope, status: int, seconds: float) -> None:
    path, method = scope["path"], scope["method"]
    route = getattr(scope.get("route"), "path_format", metrics.OTHER)
    metrics.observe_request(route, method if method in METHODS else metrics.OTHER, status, seconds)
    level = logging.DEBUG if path in PROBES else logging.INFO
    # Never the query or a header: a key may be in either.
    log("request", level, method=method, path=path[:200], status=status, ms=round(seconds * 1000, 2))
