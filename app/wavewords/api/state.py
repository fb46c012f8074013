"""What the routes share: the service, and the threads that do its heavy work."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from wavewords.service.loading import LoadedModel
from wavewords.service.replies import to_json
from wavewords.service.service import Service

Result = TypeVar("Result")


SMALL_AT_ONCE = 8


class AppState:
    def __init__(self, service: Service) -> None:
        self.service, self.settings = service, service.settings
        self._small, self._bulk = CapacityLimiter(SMALL_AT_ONCE), CapacityLimiter(self.settings.max_bulk_work)
        self._loading: dict[tuple[str, int | None], asyncio.Event] = {}

    async def served(self, name: str, number: int | None) -> LoadedModel:
        """When a new version goes live, one call loads it, and the others need not queue for a thread."""
        registry, key = self.service.registry, (name, number)
        if found := registry.loaded(*key):
            return found
        load = partial(self.work, partial(registry.get, *key), small=True)
        if key in self._loading:
            await self._loading[key].wait()
            return registry.loaded(*key) or await load()  # looked up anew, as that load may predate a change
        done = self._loading[key] = asyncio.Event()
        try:
            return await load()
        finally:
            del self._loading[key]
            done.set()

    async def work(self, task: Callable[[], Result], *, small: bool = False) -> Result:
        """Only a few memory-hungry tasks run at once, and a device's small call never waits for them."""
        return await to_thread.run_sync(task, limiter=self._small if small else self._bulk)


def app_state(request: Request) -> AppState:
    found: AppState = request.app.state.wavewords
    return found


def json_response(reply: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(reply), status, headers, "application/json")
