"""The arrays of a .npy, .npz or .mat file: which are the samples, and what their shapes make of them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Arrays, Cells, Part, Table
from wavewords.inputs.formats.typed import cells_of, table_of
from wavewords.inputs.headers import RATE
from wavewords.inputs.layout import FASTEST, SLOWEST
from wavewords.inputs.names import listed, tidy

_SPLIT = r"(.*\.)?((train|test|val)[a-z]*_)?({})(_?(train|test|val)[a-z]*)?"
_LABELS = re.compile(_SPLIT.format("y|labels?|targets?|class(es)?"), re.I)
_SOURCES = re.compile(_SPLIT.format("sources?|subjects?|groups?|machines?|devices?|speakers?"), re.I)
_AXIS = re.compile(r"(.*\.)?y", re.I)  # beside other vectors, it holds samples and no labels
_TIME = re.compile(r"(.*\.)?(t|time|times|timestamps?)", re.I)


def choose(name: str, found: Mapping[str, Array | None], options: Options, budget: Budget) -> Part:
    """Reads the variables that `channels` names, or else the only long one. None is one of another type."""
    found = {tidy(key): value for key, value in found.items()}
    arrays = {key: value for key, value in found.items() if value is not None and value.size}
    chosen, picked = _chosen(name, arrays, options)
    first = arrays[key := next(iter(chosen.values()))]
    rest = {other: value for other, value in found.items() if other not in chosen.values()}
    labels, sources = (_beside(name, kind, key, first, rest) for kind in (_LABELS, _SOURCES))
    vector = first.ndim == 1 and not first.dtype.names
    if clocks := [
        one for one in arrays if one in rest and _TIME.fullmatch(one) and arrays[one].shape == first.shape[:1]
    ]:
        chosen = chosen | {"time": clocks[0]} if vector else chosen
    if len(chosen) == 1:
        axis = first.shape.index(arrays[labels].size) if labels and arrays[labels].size > 1 else 0
        part = part_of(name, np.moveaxis(first, axis, 0), budget)
    elif all(arrays[one].shape == (first.size,) for one in chosen.values()):
        part = table_of(name, [arrays[one] for one in chosen.values()], None, budget)
    else:
        shapes = ", ".join(f"{one} is {arrays[one].shape}" for one in list(chosen.values())[:8])
        raise _which(f"{name}: expected channels of one length, but {shapes}", list(chosen.values()))
    part.labels, part.sources = (
        _cells(name, one, arrays[one], len(part)) if one else None for one in (labels, sources)
    )
    used = [*chosen.values(), *filter(None, (labels, sources))]
    if isinstance(part, Table):
        part.picked = picked
        if vector:
            part.rows, part.signals = "steps", True
            part.names = [one or "value" for one in chosen] if any(chosen) else None
    for one, value in arrays.items():
        if (
            RATE.fullmatch(one)
            and value.size == 1
            and value.dtype.kind in "iuf"
            and SLOWEST <= value <= FASTEST
        ):
            part.rate, used = float(value.item()), [*used, one]
    if unused := [one for one in found if one not in used]:
        part.notes.append(f"Read {listed(used)}, and not {listed(unused)}.")
    return part


def part_of(name: str, array: Array, budget: Budget) -> Part:
    if array.dtype.names and array.ndim == 1:
        return table_of(name, [array[field] for field in array.dtype.names], array.dtype.names, budget)
    if array.ndim == 1 or array.shape[1:] == (1,):
        table = table_of(name, [array.ravel()], None, budget)
        table.rows, table.signals = "steps", True
        return table
    if array.ndim == 2 and array.dtype.kind in "US":
        return table_of(name, array.T, None, budget)
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "biuf":
        raise InvalidInput(
            f"{name}: expected real numbers in 1 to 3 dimensions, got {array.dtype.name} {array.shape}."
        )
    budget.spend(array.size)
    values = np.require(array, np.float64, "W")
    return Table(name, values.T) if array.ndim == 2 else Arrays(name, values)


def _chosen(name: str, arrays: dict[str, Array], options: Options) -> tuple[dict[str, str], bool]:
    """Each channel's variable by its name, and whether `channels` picked them. If not, it has no name."""
    patterns = options.either("channels") or []
    matched = {one: [key for key in arrays if key == one or fnmatchcase(key, one)] for one in patterns}
    if patterns and all(matched.values()):
        return {one if len(keys) == 1 else key: key for one, keys in matched.items() for key in keys}, True
    sizes = {key: one.size for key, one in arrays.items() if one.dtype.kind in "biufcV" and one.size > 1}
    wide = any(arrays[key].ndim > 1 or arrays[key].dtype.names for key in sizes)
    for key in list(sizes):
        if (
            _TIME.fullmatch(key)
            or _SOURCES.fullmatch(key)
            or (_LABELS.fullmatch(key) and (wide or not _AXIS.fullmatch(key)))
        ):
            del sizes[key]
    least = max(sizes.values(), default=0) / 100
    if not (long := [key for key, size in sizes.items() if size >= least]):
        raise InvalidInput(f"{name}: expected an array of samples, found {listed(list(arrays)) or 'none'}.")
    if len(long) == 1 and (wide or not options.given.channels):  # `channels` may name the columns of this one
        return {long[0] if patterns else "": long[0]}, False
    absent = [one for one in patterns if not matched[one]]
    problem = (
        f"no variable is named {shown(absent[0])}; there is" if absent else "has several long variables,"
    )
    even = len(long) > 1 and {arrays[key].shape for key in long} == {(arrays[long[0]].size,)}
    raise _which(f"{name}: {problem} {listed(long)}", long, together=even)


def _which(problem: str, keys: list[str], together: bool = False) -> InvalidInput:
    """The choices leave out numbers and struct names, which tend to differ from file to file."""
    loose = [re.sub(r"^[^_.]*\d[^.]*(?=\.)|^[^_.]*\d[^_.]*(?=_)", "*", key) for key in keys[:20]]
    choices = [one if loose.count(one) == 1 else key for key, one in zip(keys, loose, strict=False)]
    return InvalidInput(
        f"{problem}. Say which to read with `channels`, where * stands for any text.",
        setting="channels",
        choices=choices + [",".join(choices)] * together,
    )


def _beside(
    name: str, kind: re.Pattern[str], key: str, samples: Array, rest: Mapping[str, Array | None]
) -> str:
    """The variable of labels or sources that goes with `key`, as y_test does with X_test; "" for none."""
    split, unfit = re.findall("train|test|val(?!ue)", key.lower()), ""
    for one, values in rest.items():
        if kind.fullmatch(one) and re.findall("train|test|val", one.lower()) in (split, []):
            if values is None:
                raise InvalidInput(f"{name}: {one} holds objects. Save it as whole numbers or as plain text.")
            if samples.ndim == 1 and _AXIS.fullmatch(one) and values.dtype.kind not in "US":
                continue
            if values.size == 1 or (values.size and values.size in samples.shape):
                return one
            if values.size > 1 and kind is _LABELS and samples.ndim > 1:
                unfit = f"{name}: {one} has {values.size:,} labels, but {key} is {samples.shape}."
    if unfit:
        raise InvalidInput(unfit)
    return ""


def _cells(name: str, key: str, values: Array, count: int) -> Cells:
    if values.size > 1 and (values.size != count or count not in values.shape):
        raise InvalidInput(f"{name}: expected {key} to hold {count:,} values, but it is {values.shape}.")
    if values.dtype.kind == "f" and (np.modf(np.nan_to_num(values))[0] != 0).any():
        raise InvalidInput(f"{name}: expected {key} to hold whole numbers or text, got fractions.")
    cells = cells_of(values.ravel())
    return cells if values.size > 1 else Cells(np.broadcast_to(0, count), cells.values)
