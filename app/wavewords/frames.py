"""What a pandas object means, for `Client` and the estimators alike. pandas is never imported."""

import re
from collections import Counter
from typing import Any

from wavewords.errors import InvalidInput, shown

Fields = dict[str, Any]
MANY_COLUMNS = 16  # so many numbered ones are samples, where fewer may be channels


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_csv")


def as_frame(data: Any) -> Any:
    """Turn a pandas Series with times into a frame, which keeps them. Anything else is returned as it is."""
    return data.to_frame(data.name or "value") if _has_time_index(data) and not is_frame(data) else data


def is_nested(frame: Any) -> bool:
    """Whether its cells are series, as in sktime's `nested_univ`."""
    objects = (at for at, dtype in enumerate(frame.dtypes) if dtype.kind == "O")
    return len(frame) > 0 and any(_is_samples(frame.iat[0, at]) for at in objects)


def is_stacked(frame: Any, labels: Any) -> bool:
    """Whether its index is (series, time step), as in sktime's `pd-multiindex`."""
    if frame.index.nlevels == 1:
        return False
    if is_listed(labels) and len(labels) != len(frame):
        return True
    return not (frame.shape[1] >= MANY_COLUMNS and _stems(frame).most_common(1)[0][1] > frame.shape[1] / 2)


def is_listed(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str)


def has_extra_columns(frame: Any) -> bool:
    """Whether it has numbered samples and something else beside them, such as an id."""
    stems = _stems(frame)
    return len(stems) > 1 and stems.most_common(1)[0][1] > frame.shape[1] / 2


def unpack(frame: Any, fields: Fields) -> tuple[list[Any], Fields]:
    """Part a nested or stacked frame into one for each series, with `labels` and `sources` in their order."""
    if is_nested(frame):
        rows = zip(*(column.tolist() for _, column in frame.items()), strict=True)
        return [_from_cells(frame, row, at) for at, row in enumerate(rows)], fields
    keys = frame.index.droplevel(-1)
    codes, distinct = keys.factorize(use_na_sentinel=False)
    groups = frame.droplevel(list(range(keys.nlevels))).groupby(codes)
    given = {name: fields[name] for name in ("labels", "sources") if is_listed(fields.get(name))}
    found = {name: _one_each(values, name, codes.tolist(), distinct) for name, values in given.items()}
    return [_without_step_numbers(part) for _, part in groups], fields | found


def table_or_array(frame: Any, fields: Fields, steps: bool) -> tuple[Any, Fields]:
    """Return the frame as an array if it holds only numbered samples, or else as a table, with its fields.

    In a table a column may have a role, so labels and sources that are given by row become columns.
    """
    by_row = [
        name
        for name in ("labels", "sources")
        if is_listed(fields.get(name)) and len(fields[name]) == len(frame)
    ]
    stems = set(_stems(frame))
    numbered = stems == {"#"} or ("labels" in by_row and len(stems) == 1 and "#" in stems.pop())
    if numbered and (not _has_time_index(frame) if steps else not names_roles(fields)):
        samples = frame.to_numpy(float, na_value=float("nan"))
        return (samples.T, fields | {"axes": "channels_first"}) if steps else (samples, fields)
    fields = {"header": True, **fields}
    for name in by_row:
        role, values = name.removesuffix("s"), fields.pop(name)
        frame = frame.drop(columns=[getattr(values, "name", None)], errors="ignore").assign(
            **{role: list(values)}
        )
        fields[f"{role}_column"] = role
    return frame, fields


def names_roles(fields: Fields) -> bool:
    """Whether the request says how to cut a table."""
    return any(value for name, value in fields.items() if name.endswith(("_column", "window")))


def to_csv(frame: Any) -> bytes:
    text: str = _index_as_column(frame).to_csv(index=False)
    return text.encode()


def axes_of(items: Any) -> Fields:
    """The setting that keeps frames without headers from being read in the order that a model remembers."""
    return {"axes": "channels_first"} if all(is_frame(one) and _is_array(one) for one in items) else {}


def to_series(frame: Any) -> Any:
    """Copy a frame as one series: named columns if it has headers, or else an array of channels."""
    if _is_array(frame):
        try:
            samples = frame.to_numpy(float, copy=True, na_value=float("nan"))
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"A DataFrame without headers must hold only numbers: {error}.") from None
        return samples if len(frame) == 1 else samples.T
    found: dict[str, Any] = {}
    for name, column in _index_as_column(frame).items():
        if column.dtype.kind == "m":
            name, column = f"{name} (s)", column.dt.total_seconds()
        if str(name) in found:
            raise InvalidInput(f"A DataFrame has two columns named {shown(name)}. Rename or drop one.")
        found[str(name)] = _cells(column)
    return found


def _is_array(frame: Any) -> bool:
    return frame.columns.dtype.kind == "i" and not _has_time_index(frame)


def _cells(column: Any) -> Any:
    """An array of numbers, or else JSON values."""
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.to_numpy("int64" if column.dtype.kind == "i" else float, copy=True)
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, copy=True, na_value=float("nan"))
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if missing else _json_value(cell) for cell, missing in cells]


def _json_value(cell: Any) -> Any:
    if hasattr(cell, "isoformat"):
        return cell.isoformat()
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return cell if isinstance(cell, str | int | float | list) else str(cell)


def _is_samples(cell: Any) -> bool:
    return isinstance(cell, list) or getattr(cell, "ndim", 0) == 1


def _from_cells(frame: Any, cells: tuple[Any, ...], at: int) -> Any:
    try:
        part = type(frame)(dict(enumerate(cells)))
    except ValueError as error:
        raise InvalidInput(f"series {at}: expected a series of one length in each cell. {error}.") from None
    return _without_step_numbers(part.set_axis(frame.columns, axis=1))


def _without_step_numbers(part: Any) -> Any:
    """Sort by an index of whole numbers, and drop it if it only counts the steps."""
    if part.index.dtype.kind not in "iu":
        return part
    part = part if part.index.is_monotonic_increasing else part.sort_index(kind="stable")
    counts = part.index.is_unique and len(part) and part.index[-1] - part.index[0] == len(part) - 1
    return part.reset_index(drop=True) if counts else part


def _one_each(values: Any, name: str, codes: list[int], keys: Any) -> list[Any]:
    """One value for each of the `keys`: from one for each row, by a Series' own index, or as they come."""
    if len(values) == len(codes) != len(keys):
        pairs = list(dict.fromkeys(zip(codes, values, strict=True)))
        if len(pairs) == len(keys):
            return [value for _, value in pairs]
    elif len(values) == len(keys):
        index = values.index if hasattr(values, "loc") else None
        keyed = index is not None and (any(index.names) or type(index).__name__ != "RangeIndex")
        return list(values.loc[keys] if keyed and set(values.index) == set(keys) else values)
    raise InvalidInput(
        f"A DataFrame with a MultiIndex is read as (series, time step), and this has {len(keys):,} series. "
        f"Expected {name} with one value for each. If each row is a series, pass its to_numpy()."
    )


def _stems(frame: Any) -> Counter[str]:
    """The headers, with `#` for the number that each ends in."""
    return Counter(re.sub(r"\d+$", "#", str(name)) for name in frame.columns)


def _has_time_index(data: Any) -> bool:
    return hasattr(data, "to_csv") and (
        data.index.dtype.kind in "Mm" or _has_periods(data) or "time" in str(data.index.name).lower()
    )


def _has_periods(data: Any) -> bool:
    return hasattr(data.index, "to_timestamp")


def _index_as_column(frame: Any) -> Any:
    """Make a column of an index that holds times or has a name."""
    if _has_periods(frame):
        frame = frame.to_timestamp()
    if frame.index.dtype.kind == "m":
        frame = frame.set_axis(frame.index.total_seconds().rename("time (s)"))
    elif frame.index.dtype.kind == "M" and not frame.index.name:
        frame = frame.rename_axis("time")
    if not any(frame.index.names):
        return frame
    return frame.reset_index(drop=all(name in frame.columns for name in frame.index.names))
