"""Tables within the JSON that dashboards, databases and pandas write, as named lists or records."""

from typing import Any

_DEEPEST = 8


def unwrapped(raw: Any) -> Any:
    """The one table that `raw` holds, or `raw` itself."""
    inner = raw
    for _ in range(_DEEPEST):
        if isinstance(inner, dict):
            if table := _as_table(inner):
                return table
            lists = [one for one in inner.values() if isinstance(one, list) and one]
            objects = [one for one in inner.values() if isinstance(one, dict)]
            if len(lists or objects) != 1 or (lists and not _holds(lists[0], list | dict)):
                return inner if lists else raw
            inner = (lists or objects)[0]
        elif _holds(inner, list) and all(_holds(one, dict) for one in inner):
            return [record for one in inner for record in one]
        elif (
            _holds(inner, dict)
            and len(inner) == 1
            and any(_holds(one, list | dict) for one in inner[0].values())
        ):
            inner = inner[0]
        else:
            return inner
    return raw


def _holds(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _as_table(wrapper: dict[str, Any]) -> Any:
    names, rows = wrapper.get("columns", []), wrapper.get("data", wrapper.get("values", []))
    values = list(wrapper.values())
    if _holds(names, str | int) and _holds(rows, list):  # a header and its rows
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            index = {"index": wrapper["index"]} if "index" in wrapper else {}
            return index | {str(name): [row[at] for row in rows] for at, name in enumerate(names)}
    elif values and all(isinstance(one, dict) and one.keys() == values[0].keys() for one in values):
        if len(values[0]) > 1 and all(
            key[:1].isdecimal() for key in values[0]
        ):  # each column's cells by their index
            return {"index": list(values[0])} | {
                name: [one[key] for key in values[0]] for name, one in wrapper.items()
            }
    elif len(values) > 1 and all(
        _holds(one, dict) and all(isinstance(r, dict) for r in one) for one in values
    ):
        return [{"variable": name, **record} for name, records in wrapper.items() for record in records]
    return None
