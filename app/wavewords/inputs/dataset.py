"""The validated types that every reader ends in."""

from dataclasses import dataclass
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, Field

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.inputs.layout import Layout

Label = str | int | bool


@dataclass(frozen=True)
class Upload:
    name: str
    file: BinaryIO  # seekable


@dataclass(frozen=True)
class Files:
    uploads: list[Upload]


class Signature(BaseModel):
    """What a model was trained on, and so what it accepts. It is stored in the bundle."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    channels: int = Field(ge=1)
    channel_names: list[str] | None = None
    shortest: int = Field(ge=1)
    longest: int = Field(ge=1)
    sample_rate: float | None = Field(None, gt=0)
    window: int | None = Field(None, ge=1)  # in samples, for a model that was trained on recordings
    stride: int | None = Field(None, ge=1)
    layout: Layout = Layout()

    @property
    def accepted_lengths(self) -> range:
        return range(max(1, self.shortest // 2), 2 * self.longest + 1)


@dataclass(frozen=True)
class Reading:
    """One series, ready for a model."""

    values: Floats  # (channels, samples), finite
    notes: list[str]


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
