"""The settings that say what a table or a recording means."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_serializer

MAX_NAME = 200
MAX_COLUMNS = 10_000
SLOWEST, FASTEST = 1e-9, 1e12  # sample rates, in Hz
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second

_SECONDS = {unit: 1 / ticks for unit, ticks in TICKS.items()} | {"min": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(rf"(\d{{1,12}}(?:\.\d{{0,12}})?|\.\d{{1,12}}) ?({'|'.join(_SECONDS)})", re.ASCII)
_FIRST_SETTINGS = frozenset(
    {"label_column", "id_column", "source_column", "time_column", "columns", "channels", "window", "stride"}
    | {"sample_rate", "time_unit", "rows", "header", "decimal", "date_order", "sheet"}
)
_WHOLE = re.compile(r"-?\d{1,18}", re.ASCII)


def seconds(duration: str) -> float:
    """The length of a duration such as `2.5s`; 0 for any other text."""
    match = _DURATION.fullmatch(duration)
    return float(match[1]) * _SECONDS[match[2]] if match else 0.0


def _typed(value: object) -> object:
    """Text as the JSON value that it stands for. A form's empty field is no value."""
    if isinstance(value, str):
        value = value.strip()
        return int(value) if _WHOLE.fullmatch(value) else value or None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _name(value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_NAME or not value.isprintable():
        raise ValueError(f"expected a column name of at most {MAX_NAME} printable characters")
    return value.strip()


def _column(value: object) -> int | str | None:
    value = _typed(value)
    if value is None or (type(value) is int and 1 <= value <= 10**7):
        return value
    if not isinstance(value, str):
        raise ValueError("expected a header, or a position from 1")
    return _name(value)


def _names(value: object) -> list[str] | None:
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]  # a query or a form gives one text as a list of one
    if isinstance(value, str) and value.strip():
        value = json.loads(value) if re.fullmatch(r'\s*\[\s*"[^{]*\]\s*', value) else value.split(",")
    if value is None or isinstance(value, str):
        return None
    if not isinstance(value, list | tuple) or not 1 <= len(value) <= MAX_COLUMNS:
        raise ValueError(f"expected 1 to {MAX_COLUMNS:,} names, as a list or joined by commas")
    return [_name(str(name) if type(name) is int else name) for name in value]


def _distinct(names: list[str] | None) -> list[str] | None:
    if names and ("" in names or len({name.casefold() for name in names}) < len(names)):
        raise ValueError("expected each channel to be named, and only once")
    return names


def _span(value: object) -> int | str | None:
    value = _typed(value)
    if value is None or (type(value) is int and 1 <= value <= 10**9):
        return value
    if isinstance(value, str) and seconds(value.lower()) > 0:
        return value.lower()
    raise ValueError(
        f"expected a number of samples such as 128, or a time such as 2.5s ({', '.join(_SECONDS)})"
    )


def _rate(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a rate in Hz, such as 100")
    return value.lower().strip().removesuffix("hz").strip() or None if isinstance(value, str) else value


def _path_pattern(value: str | None) -> str | None:
    fields = re.findall(r"\{([^{}]*)\}", value or "")
    if value and (not fields or sorted(fields) != sorted({"label", "source"}.intersection(fields))):
        raise ValueError("expected {label}, {source} or both, each once, as in {label}_{source}_*.wav")
    return value


Column = Annotated[int | str | None, BeforeValidator(_column)]
Names = Annotated[list[str] | None, BeforeValidator(_names)]
Span = Annotated[int | str | None, BeforeValidator(_span)]
Rate = Annotated[Annotated[float, Field(ge=SLOWEST, le=FASTEST)] | None, BeforeValidator(_rate)]
TimeUnit = Literal["s", "ms", "us", "ns", "min", "h", "d"]
Line = Annotated[Annotated[int, Field(ge=1, le=10**6, strict=True)] | None, BeforeValidator(_typed)]
Pattern = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_path_pattern)]


class Layout(BaseModel):
    """Validated from JSON values and from the text of form fields, queries and command lines alike."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    label_column: Column = Field(None, description="The column of labels: a header, or a position from 1.")
    id_column: Column = Field(None, description="The column that says which series a row belongs to.")
    source_column: Column = Field(None, description="The column that names the device or person.")
    time_column: Column = Field(None, description="The column of timestamps.")
    channel_column: Column = Field(None, description="In a long table, the column that names the sensor.")
    value_column: Column = Field(None, description="In a long table, the column with the sensor's reading.")
    columns: Names = Field(
        None, description="Names for the columns of a file without a header: source,label,x,y,z."
    )
    channels: Annotated[Names, AfterValidator(_distinct)] = Field(
        None, description="Which columns are channels. By default, the numeric ones without another role."
    )
    window: Span = Field(None, description="Cut recordings into windows of this length: 128, or 2.5s.")
    stride: Span = Field(None, description="The step from one window to the next. By default, one window.")
    sample_rate: Rate = Field(None, description="Samples a second, for data without timestamps.")
    time_unit: Annotated[TimeUnit | None, BeforeValidator(_typed)] = Field(
        None, description="The unit of timestamps, where neither their header nor their size tells."
    )
    rows: Annotated[Literal["series", "steps", "channels"] | None, BeforeValidator(_typed)] = Field(
        None, description="Whether each row of a table is a series, a time step or a channel."
    )
    axes: Annotated[Literal["channels_first", "channels_last"] | None, BeforeValidator(_typed)] = Field(
        None, description="Whether a 3-D array is (series, channels, samples), or has its channels last."
    )
    header: Annotated[bool | None, BeforeValidator(_typed)] = Field(
        None, description="Whether a table's first row names its columns, where that is unclear."
    )
    header_row: Line = Field(None, description="The line of the header, from 1, where it is not found.")
    first_row: Line = Field(None, description="The first line of data, from 1, where it is not found.")
    missing: Names = Field(None, description="More words or numbers that stand for a missing sample.")
    decimal: Annotated[Literal["point", "comma"] | None, BeforeValidator(_typed)] = Field(
        None, description="The decimal mark, where numbers such as 1,234 could be read two ways."
    )
    date_order: Annotated[Literal["dmy", "mdy"] | None, BeforeValidator(_typed)] = Field(
        None, description="Day or month first, where dates such as 01/02/2024 could be read two ways."
    )
    sheet: Column = Field(
        None, description="The sheet of a workbook that has several: a name, or a position."
    )
    path_pattern: Annotated[Pattern | None, BeforeValidator(lambda value: value or None)] = Field(
        None, description="Labels and sources from the end of each path: {label}/*, {label}_{source}_*.wav."
    )


class StoredLayout(BaseModel):
    """The settings that a model remembers. Its fields are part of the file format, while `Layout`'s are not.

    A setting that this release does not know is passed over: at worst, its question is asked again.
    """

    model_config = ConfigDict(extra="ignore", frozen=True, allow_inf_nan=False)

    label_column: Column = None
    id_column: Column = None
    source_column: Column = None
    time_column: Column = None
    channel_column: Column = None
    value_column: Column = None
    columns: Names = None
    replaced_header: Names = None  # the header that `columns` stood in for
    channels: Names = None
    window: Span = None
    stride: Span = None
    sample_rate: Rate = None
    time_unit: TimeUnit | None = None
    rows: Literal["series", "steps", "channels"] | None = None
    axes: Literal["channels_first", "channels_last"] | None = None
    header: bool | None = None
    header_row: Line = None
    first_row: Line = None
    missing: Names = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: Column = None
    path_pattern: Pattern | None = None
    blocks: bool | None = None  # whether empty lines parted the series
    path_labels: list[str] | None = None  # that it found, by which it is known to fit later paths

    @model_serializer(mode="wrap")
    def _readable_by_the_first_release(self, serialize: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """Release 1.0.0 refuses a setting that it does not know, so later ones are written only when set."""
        return {name: value for name, value in serialize(self).items() if value or name in _FIRST_SETTINGS}
