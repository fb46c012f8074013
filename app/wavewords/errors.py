"""The one exception tree. The service raises these, and `Client` raises them again on its side."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

PENDING = ("queued", "training")  # the statuses of a version whose job has not ended


class WavewordsError(Exception):
    """`code` is stable, for programs. `detail` says where, what was expected, what came and what to do."""

    status = 500
    code = "internal_error"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        setting: str | None = None,
        choices: Sequence[str | int | float | bool] = (),
    ) -> None:
        """With a `setting`, the error is a question that it answers. `choices` are likely values for it."""
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.setting, self.choices = setting, list(choices)


class BadRequest(WavewordsError):
    status, code = 400, "bad_request"


class Unauthorized(WavewordsError):
    status, code = 401, "unauthorized"


class Forbidden(WavewordsError):
    status, code = 403, "forbidden"


class NotFound(WavewordsError):
    status, code = 404, "not_found"


class Conflict(WavewordsError):
    status, code = 409, "conflict"


class BodyTooLarge(WavewordsError):
    status, code = 413, "body_too_large"


class InvalidInput(WavewordsError, ValueError):
    status, code = 422, "invalid_input"


class LimitExceeded(InvalidInput):
    code = "limit_exceeded"


class InvalidBundle(InvalidInput):
    code = "invalid_bundle"


class TrainingFailed(WavewordsError):
    status, code = 422, "training_failed"


class QueueFull(WavewordsError):
    status, code = 429, "queue_full"


class Unavailable(WavewordsError):
    status, code = 503, "unavailable"


class StorageFull(WavewordsError):
    status, code = 507, "storage_full"


def error_for(status: int, problem: Mapping[str, Any]) -> WavewordsError:
    """The error that a problem document, a batch's failed item or an inspection's question stands for."""
    code = problem.get("code")
    kinds = [*WavewordsError.__subclasses__(), *InvalidInput.__subclasses__()]
    fitting = [kind for kind in kinds if kind.status == status] or [WavewordsError]
    error = next((kind for kind in fitting if kind.code == code), fitting[0])(
        problem.get("detail", ""),
        code=code,
        setting=problem.get("setting"),
        choices=problem.get("choices", ()),
    )
    error.status = status
    return error


def raise_if_failed(version: Mapping[str, Any]) -> None:
    """For a caller who has waited for the version."""
    where = f"Version {version['version']} of '{version['model']}'"
    if version["status"] == "cancelled":
        raise Conflict(f"{where} was cancelled while it trained.", code="cancelled")
    if version["status"] == "failed":
        kind = StorageFull if version["error_code"] == StorageFull.code else TrainingFailed
        raise kind(f"{where} failed. {version['error']}")


def shown(value: object, width: int = 40) -> str:
    """A user's value, quoted and cut short enough for a message."""
    text = repr(value)
    return text if len(text) <= width else f"{text[: width - 3]}..."


@contextmanager
def validating(where: str = "") -> Iterator[None]:
    """Words a pydantic failure as `InvalidInput`. `where` is the dotted path of what is validated."""
    try:
        yield
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_url=False)[:3]:
            field = ".".join(str(part)[:60] for part in (where, *problem["loc"]) if part != "")
            if problem["type"] == "extra_forbidden":
                text = "unknown field; check its spelling or leave it out"
            elif problem["type"] == "missing":
                text = "this field is required"
            else:
                text = problem["msg"].removeprefix("Value error, ")
                if not isinstance(problem["input"], dict | list):
                    text += f", got {shown(problem['input'])}"
            problems.append(f"{field}: {text}" if field else text)
        raise InvalidInput("; ".join(problems).rstrip(".") + ".") from None
