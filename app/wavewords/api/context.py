"""What the routes share: the service, and the threads that do its heavy work."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from wavewords.service.replies import to_json
from wavewords.service.service import Service

Result = TypeVar("Result")


SMALL_AT_ONCE = 8


class Context:
    def __init__(self, service: Service) -> None:
        self.service, self.settings = service, service.settings
        self._small, self._bulk = CapacityLimiter(SMALL_AT_ONCE), CapacityLimiter(self.settings.max_bulk_work)

    async def work(self, task: Callable[[], Result], *, small: bool = False) -> Result:
        """Only a few memory-hungry tasks run at once, and a device's small call never waits for them."""
        return await to_thread.run_sync(task, limiter=self._small if small else self._bulk)


def context(request: Request) -> Context:
    found: Context = request.app.state.context
    return found


def json_response(reply: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(reply), status, headers, "application/json")
