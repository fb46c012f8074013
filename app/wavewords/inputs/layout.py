"""The settings that say what a table or a recording means."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Layout(BaseModel):
    """Validated from JSON values and from the text of form fields, queries and command lines alike."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    label_column: int | str | None = None
    id_column: int | str | None = None
    source_column: int | str | None = None
    time_column: int | str | None = None
    columns: list[str] | None = None
    channels: list[str] | None = None
    window: int | str | None = None
    stride: int | str | None = None
    sample_rate: float | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
