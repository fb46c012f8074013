"""How `Client` sends pandas objects: as an array, as records or as a CSV file. pandas is never imported."""

import re
from typing import Any

Fields = dict[str, Any]


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_csv")


def as_frame(data: Any) -> Any:
    """Turn a pandas Series with times into a frame, which keeps them. Anything else is returned as it is."""
    return data.to_frame(data.name or "value") if _has_time_index(data) and not is_frame(data) else data


def table_or_array(frame: Any, fields: Fields, steps: bool) -> tuple[Any, Fields]:
    """Return the frame as an array if it holds only numbered samples, or else as a table, with its fields.

    In a table a column may have a role, so labels and sources that are given by row become columns.
    """
    by_row = [
        name
        for name in ("labels", "sources")
        if not isinstance(fields.get(name), str | None) and len(fields[name]) == len(frame)
    ]
    stems = {re.sub(r"\d+$", "#", str(name)) for name in frame.columns}
    numbered = stems == {"#"} or ("labels" in by_row and len(stems) == 1 and "#" in stems.pop())
    roles = [value for name, value in fields.items() if name.endswith(("_column", "window"))]
    if numbered and (not _has_time_index(frame) if steps else not any(roles)):
        samples = frame.to_numpy(float, na_value=float("nan"))
        return samples.T if steps else samples, fields
    fields = {"header": True, **fields}
    for name in by_row:
        role, values = name.removesuffix("s"), fields.pop(name)
        frame = frame.drop(columns=[getattr(values, "name", None)], errors="ignore").assign(
            **{role: list(values)}
        )
        fields[f"{role}_column"] = role
    return frame, fields


def to_csv(frame: Any) -> bytes:
    text: str = _index_as_column(frame).to_csv(index=False)
    return text.encode()


def to_series(frame: Any) -> Any:
    """Convert a frame to one series: records if its columns have names, or else an array of channels."""
    if frame.columns.dtype.kind != "i" or _has_time_index(frame):
        return _index_as_column(frame).rename(columns=str).to_dict("records")
    return frame.to_numpy() if len(frame) == 1 else frame.to_numpy().T


def _has_time_index(data: Any) -> bool:
    return hasattr(data, "to_csv") and (
        data.index.dtype.kind in "Mm" or "time" in str(data.index.name).lower()
    )


def _index_as_column(frame: Any) -> Any:
    """Make a column of an index that holds times or has a name."""
    if frame.index.dtype.kind == "m":
        frame = frame.set_axis(frame.index.total_seconds().rename("time (s)"))
    elif frame.index.dtype.kind == "M" and not frame.index.name:
        frame = frame.rename_axis("time")
    return frame.reset_index() if any(frame.index.names) else frame
