"""A model's record: its versions and which one is live, in one document that changes atomically."""

import time
import uuid
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from wavewords.errors import InvalidInput, NotFound, shown

Status = Literal["queued", "training", "ready", "failed", "cancelled"]


def token() -> str:
    return uuid.uuid4().hex


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class VersionRecord(BaseModel):
    """One version. A training job is a version that is not ready yet."""

    number: int = 0
    id: str = Field(default_factory=token)
    status: Status = "queued"
    progress: float = 0
    created_at: str = Field(default_factory=now)
    finished_at: str | None = None
    method: str
    options: dict[str, Any]
    labels: list[bool | int | str]
    signature: dict[str, Any]
    notes: list[str] = []
    accuracy: float | None = None
    beats_baseline: bool | None = None
    promote: bool | Literal["auto"] = "auto"
    promotion: str | None = None  # why it did not go live
    error: str | None = None
    error_code: str | None = None
    idempotency_key: str | None = None  # hashed
    fingerprint: str | None = None  # of the request that carried the key
    attempts: int = 0
    claim: str | None = None  # names the attempt that may finish the job
    lease: float = 0  # when that attempt counts as dead, unless it renews

    @property
    def pending(self) -> bool:
        return self.status in ("queued", "training")

    @property
    def claimable(self) -> bool:
        return self.pending and self.lease < time.time()

    def end(self, status: Status) -> None:
        self.status, self.finished_at, self.claim, self.lease = status, now(), None, 0


class Record(BaseModel):
    """It outlives its versions, so that a deleted name never gives a number out twice."""

    revision: str = Field(default_factory=token)  # first, so that a reader can check it cheaply
    format: Literal[1] = 1
    name: str
    last_number: int = 0
    inherited: int = 0  # files up to this number may be from before a restore, and are never swept
    live: int | None = None
    outranked: int = 0  # jobs up to this number were running at a rollback
    versions: dict[int, VersionRecord] = {}

    def entry(self, number: int) -> VersionRecord:
        if number not in self.require().versions:
            raise NotFound(
                f"The model '{self.name}' has no version {shown(number)}. "
                f"GET /models/{self.name} lists its versions.",
                code="version_not_found",
            )
        return self.versions[number]

    def require(self) -> "Record":
        if not self.versions:
            raise NotFound(
                f"There is no model '{self.name}'. Train it with POST /models/{self.name}/train.",
                code="model_not_found",
            )
        return self

    def called(self, name: str) -> "Record":
        """Names that differ only in case would be one folder on some disks, so only one may exist."""
        if self.versions and name != self.name:
            raise InvalidInput(
                f"The name '{name}' differs only in case from the model '{self.name}'. "
                "Use that spelling, or another name.",
                code="invalid_name",
            )
        self.name = name
        return self
