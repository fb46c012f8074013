"""What the routes share: the service, and the threads that do its heavy work."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from wavewords.service.replies import to_json
from wavewords.service.service import Service

Result = TypeVar("Result")


class Context:
    def __init__(self, service: Service) -> None:
        self.service, self.settings = service, service.settings

    @cached_property
    def _bulk(self) -> CapacityLimiter:
        return CapacityLimiter(max(2, self.settings.cores))

    async def work(self, task: Callable[[], Result], body_size: int) -> Result:
        """Only a few large bodies are unpacked at once, and a device's small call never waits for them."""
        return await to_thread.run_sync(task, limiter=self._bulk if body_size > 1 << 18 else None)


def context(request: Request) -> Context:
    found: Context = request.app.state.context
    return found


def json_response(reply: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(reply), status, headers, "application/json")
