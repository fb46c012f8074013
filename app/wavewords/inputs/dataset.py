"""The validated types that every reader ends in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO, Self

from pydantic import BaseModel, ConfigDict, Field, model_serializer, model_validator

from wavewords.engine.arrays import Fingerprints, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.report import HeldOutUnit
from wavewords.engine.report import Label as Label
from wavewords.inputs.layout import FASTEST, MAX_COLUMNS, MAX_NAME, SLOWEST, StoredLayout
from wavewords.inputs.names import unit_of
from wavewords.inputs.summary import Summary

Time = int | float | str
Count = Annotated[int, Field(ge=1, le=10**9, strict=True)]


@dataclass(frozen=True)
class Upload:
    name: str  # in an archive, the path within it
    file: BinaryIO  # seekable
    label: Label | None = None
    source: Label | None = None
    testing: bool = False  # whether an export sets it aside to evaluate on
    packed: bool = False  # whether it came in an archive or a folder, so that its path may tell its label


@dataclass(frozen=True)
class Files:
    uploads: list[Upload]


class Signature(BaseModel):
    """What a model was trained on, and so what it accepts. It is stored in the bundle."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    channels: Annotated[Count, Field(le=MAX_COLUMNS)]
    channel_names: list[Annotated[str, Field(min_length=1, max_length=MAX_NAME)]] | None = None
    channel_units: list[Annotated[str, Field(max_length=MAX_NAME)]] | None = None  # if not in the names
    shortest: Count
    longest: Count
    sample_rate: float | None = Field(None, ge=SLOWEST, le=FASTEST)
    window: Count | None = None  # in samples, for a model that was trained on recordings
    stride: Count | None = None
    layout: StoredLayout = StoredLayout()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = self.channel_names
        if names is not None and not len(names) == len(set(names)) == self.channels:
            raise ValueError("expected one name of its own for each channel")
        if self.channel_units is not None and len(self.channel_units) != self.channels:
            raise ValueError("expected one unit for each channel")
        if self.shortest > self.longest:
            raise ValueError("the shortest series is longer than the longest")
        if self.window is not None and not self.shortest <= self.window <= self.longest:
            raise ValueError("the window is not among the trained lengths")
        if self.stride is not None and self.window is None:
            raise ValueError("there is a stride but no window")
        return self

    @model_serializer(mode="wrap")
    def _without_absent_units(self, serialize: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """Release 1.0.0 refuses a field that it does not know, so this one is written only when it is set."""
        return {name: value for name, value in serialize(self).items() if value or name != "channel_units"}

    @property
    def units(self) -> list[str]:
        """Each channel's unit; "" where the training data declared none."""
        return self.channel_units or [unit_of(name) for name in self.channel_names or [""] * self.channels]

    @property
    def accepted_lengths(self) -> range:
        return range(max(1, self.shortest // 2), 2 * self.longest + 1)


@dataclass(frozen=True)
class Reading:
    """One series, ready for a model."""

    values: Floats  # (channels, samples), finite
    notes: list[str]
    source: Label | None = None
    file: str | None = None


@dataclass(frozen=True)
class Dataset:
    """Labelled series."""

    batch: Batch
    labels: list[Label]  # the classes, sorted
    y: Ints  # each series' position in `labels`
    sources: Ints | None  # each series' device or recording, where several are known
    runs: Ints | None  # for windows: the unbroken stretch that each was cut from
    origins: list[str]  # where a user finds each series: "series 3", "walk.csv, line 17"
    signature: Signature
    notes: list[str]
    source_unit: HeldOutUnit = "sources"  # what `sources` numbers: windows without one take their recording
    fingerprints: Fingerprints | None = None  # for windows: from their samples as they were sent
    summary: Summary | None = None
    test: "Dataset | None" = None  # the part that an export sets aside, which is evaluated and not trained on

    def fingerprint(self) -> Fingerprints:
        """Each series' fingerprints: those taken while it was read, or else from its samples."""
        from wavewords.engine.fingerprints import fingerprint  # the readers alone do not load numba

        return fingerprint(self.batch) if self.fingerprints is None else self.fingerprints


@dataclass(frozen=True)
class Windows:
    """The windows of one recording, in time order."""

    windows: Batch  # views into one buffer, at the model's rate
    start: Ints  # in the recording's own samples, once they are in time order
    end: Ints  # exclusive
    # The time of own samples, as the recording tells time (in seconds if only its rate is known), ready
    # for JSON. With True the positions are exclusive ends, so that an end before a gap stays before it.
    times: Callable[[Ints, bool], list[Time]] | None
    runs: Ints  # changes at each gap or new source, which segments and smoothing must not bridge
    notes: list[str]
    sources: list[Label | None] | None = None  # for each window
    file: str | None = None
