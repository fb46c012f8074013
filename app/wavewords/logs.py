"""One JSON object a line, on standard error."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

logger = logging.getLogger("wavewords")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """For what libraries log, and for tracebacks."""

    def format(self, record: logging.LogRecord) -> str:
        fields = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        return _line(record.getMessage(), record.levelno, fields).decode()


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    # Written directly: building a LogRecord would take a tenth of a /classify call.
    if logger.isEnabledFor(level):
        with suppress(OSError):  # a log on a full disk must not fail a request
            os.write(2, _line(event, level, fields) + b"\n")


def _line(event: str, level: int, fields: Mapping[str, object]) -> bytes:
    line = {"time": datetime.now(UTC), "level": logging.getLevelName(level).lower(), "event": event, **fields}
    if current := request_id.get():
        line["request_id"] = current
    try:
        return orjson.dumps(line, default=str)
    except TypeError:  # text that is no valid Unicode
        return orjson.dumps({name: ascii(value) for name, value in line.items()})


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logger.setLevel(level.upper())
