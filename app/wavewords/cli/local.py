"""The calls of `Client` that the commands use, made on the store with no server."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from wavewords.engine.jit import start_without_blas
from wavewords.errors import WavewordsError
from wavewords.inputs.dataset import Files, Upload
from wavewords.service import answers, timeline
from wavewords.service.replies import to_json
from wavewords.service.requests import (
    BatchRequest,
    EvaluateRequest,
    RecordingRequest,
    Request,
    TrainRequest,
    parse,
)
from wavewords.service.service import Service
from wavewords.settings import load_settings


class Local:
    def __init__(self, models: str | None) -> None:
        start_without_blas()
        self.service = Service(load_settings(models=models), serving=False)

    def train(self, name: str, series: list[Path], *, watch: Callable[[Any], None], **fields: Any) -> Any:
        with self.service:
            with _request(TrainRequest, series, fields) as request:
                number = self.service.intake.train(name, request)
            try:
                return self.service.wait(name, number, watch)
            except KeyboardInterrupt:  # or the next server to start would train it, and make it live
                with suppress(WavewordsError):
                    self.service.catalog.delete_version(name, number)
                raise

    def classify_batch(self, name: str, series: list[Path], **fields: Any) -> Any:
        return self._ask(answers.classify_batch, BatchRequest, name, series, {"model": name, **fields})

    def classify_recording(self, name: str, series: list[Path], **fields: Any) -> Any:
        return self._ask(
            timeline.classify_recording, RecordingRequest, name, series, {"model": name, **fields}
        )

    def evaluate(self, name: str, series: list[Path], **fields: Any) -> Any:
        return self._ask(answers.evaluate, EvaluateRequest, name, series, fields)

    def models(self) -> Any:
        return self.service.catalog.models()["models"]

    def model(self, name: str) -> Any:
        return self.service.catalog.model(name)

    def promote(self, name: str, version: int) -> Any:
        return self.service.catalog.promote(name, version)

    def _ask(
        self, operation: Callable[..., object], kind: type[Request], name: str, paths: list[Path], fields: Any
    ) -> Any:
        with _request(kind, paths, fields) as request:
            served = self.service.registry.get(name, fields.get("version"))
            return orjson.loads(to_json(operation(served, request, self.service.settings)))


@contextmanager
def _request(kind: type[Request], paths: list[Path], fields: dict[str, Any]) -> Iterator[Request]:
    with ExitStack() as stack:
        files = Files([Upload(path.name, stack.enter_context(path.open("rb"))) for path in paths])
        given = {name: value for name, value in fields.items() if value is not None}
        yield parse(kind, {**given, "series": files})
