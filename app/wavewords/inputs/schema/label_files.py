"""Labels that lie in a file of their own: telling such a file, and joining it to the samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import splitext

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.formats.table import Cells, Part, Table
from wavewords.inputs.formats.typed import cells_of
from wavewords.inputs.headers import role_of, words
from wavewords.inputs.names import counted, listed, locate, matches, positions
from wavewords.inputs.schema import spans
from wavewords.inputs.schema.infer import infer
from wavewords.inputs.schema.task import Task

_ABOUT = re.compile(r"(^|/)(meta(data)?|manifest|annotations?)(/|\.[^/]*$)", re.I)
_LABELS = {"y", "label", "labels", "target", "targets", "classes", "annotation", "annotations"}
_SOURCES = {"subject", "subjects", "groups", "sources"}
_GROUP = re.compile(r"(group|speaker|machine|patient)(_id)?")
_FILE = re.compile(r"(.*_)?(file_?)?(file|f?name|path|clip|recording)")


def about_others(parts: Sequence[Part]) -> list[Table]:
    """The tables that, by their names or their columns, may describe the other files and hold no samples."""
    sizes: Counter[object] = Counter()
    for part in parts:
        sizes[layout_of(part)] += part.grid.size if isinstance(part, Table) else 1 << 40
    usual = max(sizes, key=sizes.__getitem__)
    tables = (one for one in parts if isinstance(one, Table) and not (one.rate or one.labels or one.sparse))
    found = [one for one in tables if one.width <= 64 and _describes(one, layout_of(one) == usual)]
    return found if len(found) < len(parts) else []


def layout_of(part: Part) -> object:
    return (part.width, *(part.names or ())) if isinstance(part, Table) else None


def _describes(table: Table, usual: bool) -> bool:
    if usual and not (table.width == 1 and _is_named(table)):
        return False
    worded = any(table.column(at).kind == "text" for at in range(table.width))
    whole = not any(_has_fractions(table, at) for at in range(table.width))
    if table.width == 1:
        most = max(2, min(len(table) / 2, 32 if usual else 1000))  # more values than that are a sensor's
        return worded or (_is_named(table) and whole and len(_cells(table, 0).values) <= most)
    return is_plain(table) or (whole and (worded or "label" in map(role_of, table.headers)))


def _is_named(table: Table) -> bool:
    return not (_LABELS | _SOURCES).isdisjoint(_name_words(table))


def is_plain(table: Table) -> bool:
    """Whether such a table surely holds no samples, and may be passed over where it is of no use."""
    headed = (at for at, name in enumerate(table.headers) if _FILE.fullmatch(words(name)))
    listing = any(2 * len(_cells(table, at).values) > len(table) for at in headed)
    timed = table.width <= 8 and spans.columns(table)
    return bool(_is_named(table) or listing or timed or _ABOUT.search(table.name))


def is_aside(name: str, worded: bool) -> bool:
    """Whether a file that cannot be read is only about the others: their metadata, or notes in words."""
    return bool(_ABOUT.search(name) or (worded and name.lower().endswith(".txt")))


def has_labels(table: Table, task: Task) -> bool:
    """Whether a column holds labels. Without a header or a setting, it must be unlike the samples."""
    given = task.layout.label_column
    schema = infer([table], replace(task, layout=task.layout.model_copy(update={"source_column": None})))
    if not (found := schema.having("label")):
        return False
    if given or any(schema.names) or task.remembered.label_column or table.column(found[0]).kind == "text":
        return True
    return any(_has_fractions(table, at) for at in schema.channels[:8])


def _has_fractions(table: Table, at: int) -> bool:
    return bool((np.abs(np.modf(table.column(at).numbers[:1000])[0]) > 0).any())


def _name_words(part: Part) -> set[str]:
    return set(re.split(r"[\W_]+", splitext(part.name.rpartition("/")[2].removesuffix(".gz"))[0].casefold()))


def join(
    tables: list[Table], data: list[Part], task: Task, times: spans.Times
) -> Iterator[tuple[Table, str]]:
    """Fills in the data's sources, and its labels if the task wants them. Yields each table used, and how."""
    by_words, by_path = defaultdict(list), defaultdict(list)
    for part in data:
        by_words[_pairing(part)].append(part)
        path = part.name.casefold().split("/")
        for end in ("/".join(path[at:]) for at in range(max(0, len(path) - 4), len(path))):
            for spelled in {end, splitext(end)[0]}:
                by_path[spelled].append(part)
    for table in (one for one in tables if task.labelled or (is_plain(one) and _sources(one, task))):
        partners = by_words.get(_pairing(table), [])
        if not partners and len(tables) <= 8:
            partners = [part for part in data if _pairing(table)[1] <= _name_words(part)]
        partners = partners or data * (len(tables) == 1)
        bounds = spans.columns(table)
        file = _file_column(table, bounds, by_path)
        key = None if file is not None or not partners else _shared_id(table, partners[0], bounds, task)
        taken = [*bounds, *(at for at in (file, key) if at is not None)]
        if file is None and not (partners and (taken or _is_named(table) or table.width == 1)):
            continue
        found = {
            "labels": _labels(table, taken, task) if task.labelled else [],
            "sources": _sources(table, task),
        }
        marks = {field: ats[0] for field, ats in found.items() if ats}
        if not marks:
            continue
        cells = {field: _cells(table, at) for field, at in marks.items()}
        if bounds or file is not None:
            pairs = _by_file(table, file, by_path) if file is not None else _all_rows(table, partners)
            timed = bounds and "labels" in cells
            how = _by_spans(table, pairs, cells, times) if timed else _whole_files(table, pairs, cells)
        elif key is not None:
            how = _by_id(table, key, partners, cells)
        else:
            how = _by_row(table, partners, cells)
        names = {field: table.headers[at] for field, at in marks.items()}
        what = " and ".join(f"{field} ({shown(name)})" if name else field for field, name in names.items())
        yield table, f"joined {what} {how}"


def _pairing(part: Part) -> tuple[str, frozenset[str]]:
    """What X_train.csv and y_train.csv have in common, or take1.wav and take1.txt."""
    return part.name.rpartition("/")[0], frozenset(
        _name_words(part) - _LABELS - _SOURCES - {"x", "data", "metadata"}
    )


def _cells(table: Table, at: int) -> Cells:
    """A column's cells as text."""
    column = table.column(at)
    if column.cells and column.cells.codes.min() >= 0:
        return Cells(
            column.cells.codes, ["" if one is None else str(one).strip() for one in column.cells.values]
        )
    if not column.cells or not column.fault:
        return cells_of(column.numbers)
    numbers, codes = cells_of(column.numbers), column.cells.codes
    values = [*column.cells.values, *numbers.values]
    return Cells(np.where(codes < 0, numbers.codes + len(column.cells.values), codes), values)


def _sources(table: Table, task: Task) -> list[int]:
    if table.width == 1:
        return [0] if _SOURCES & _name_words(table) else []
    names, given = table.headers, task.layout.source_column or task.remembered.source_column
    found = matches(given, names) if isinstance(given, str) else []
    found = found or [
        at for at, one in enumerate(names) if role_of(one) == "source" or _GROUP.fullmatch(words(one))
    ]
    return [
        at
        for at in found
        if at not in positions(task.layout.label_column or task.remembered.label_column or "?", names)
    ]


def _labels(table: Table, taken: list[int], task: Task) -> list[int]:
    """The column that a setting or its header names, or else the only one that is left."""
    names, sources = table.headers, _sources(table, task)[:1]
    if table.width == 1:
        return [] if sources else [0]
    if task.layout.label_column:
        return [locate(task.layout.label_column, names, table.name, "label_column")]
    rest = [
        at for at in range(table.width) if at not in (*taken, *sources) and table.column(at).kind != "empty"
    ]
    known = positions(task.remembered.label_column or "?", names)
    if found := known or [at for at in rest if role_of(names[at]) == "label"]:
        return found
    rest = [
        at
        for at in rest
        if role_of(names[at]) not in ("id", "counter", "time") and not _has_fractions(table, at)
    ]
    if not taken:
        rest = [at for at in rest if len(_cells(table, at).values) < len(table)] or rest
    unsure = (_ABOUT.search(table.name) or _SOURCES & _name_words(table)) and not spans.columns(table)
    if len(rest) > (0 if unsure else 1):
        choices = [names[at] or at + 1 for at in sorted(rest, key=lambda at: table.column(at).kind != "text")]
        raise InvalidInput(
            f"{table.name}: the labels could be in {listed(choices)}. Say which with label_column, or take "
            "them from the paths with path_pattern.",
            setting="label_column",
            choices=choices[:20],
        )
    return rest


def _fitting(cell: str, by_path: dict[str, list[Part]]) -> list[Part]:
    """The files that the longest end of a path stands for, unless they lie in another folder."""
    path = cell.casefold().replace("\\", "/").removeprefix("./").split("/")[-4:]
    for at in range(len(path)):
        if found := by_path.get("/".join(path[at:])):
            return [one for one in found if not at or one.name.count("/") < len(path) - at]
    return []


def _file_column(table: Table, bounds: list[int], by_path: dict[str, list[Part]]) -> int | None:
    """Numbers match files' names by chance too, so they count only where nothing else does."""
    sure, likely = [], []
    for at, name in enumerate(table.headers if table.width > 1 else ()):
        if at in bounds or role_of(name) in ("label", "source", "counter") or (table.names and not name):
            continue
        cells = _cells(table, at).values
        found = [cell for cell in cells if _fitting(cell, by_path)]
        if found and (_FILE.fullmatch(words(name)) or re.search(r"\.[a-z]", found[0], re.I)):
            sure.append(at)
        elif len(cells) == len(table) <= 2 * len(found) > 2:
            likely.append(at)
    if not sure and len(likely) > 1:
        raise InvalidInput(f"{table.name}: several columns could name the files. Head the right one `file`.")
    return next(iter(sure or likely), None)


def _by_file(table: Table, at: int, by_path: dict[str, list[Part]]) -> list[tuple[Part, Array]]:
    """Each file that the table names, and its rows. Those that it names in vain were not sent."""
    cells, rows, parts = _cells(table, at), defaultdict(list), {}
    for row, code in enumerate(cells.codes.tolist()):
        if len(found := _fitting(cells.values[code], by_path)) > 1:
            fits = listed([one.name for one in found], 3)
            raise InvalidInput(
                f"{table.place(row)}: {shown(cells.values[code])} fits {fits}. Give its folder too."
            )
        for part in found:
            rows[id(part)].append(row)
            parts[id(part)] = part
    return [(part, np.array(rows[key])) for key, part in parts.items()]


def _all_rows(table: Table, partners: list[Part]) -> list[tuple[Part, Array]]:
    start = table.column(spans.columns(table)[0])
    if len(partners) > 1 and not (start.kind == "date" and start.zone is not None):
        raise _which(table, partners)
    return [(part, np.arange(len(table))) for part in partners]


def _which(table: Table, partners: list[Part]) -> InvalidInput:
    return InvalidInput(
        f"{table.name}: nothing says which of {listed([one.name for one in partners], 3)} it is about. "
        "Give it a column of file names or of ids, or name each file of labels after its data. If the files "
        "are channels of the same series, stack them in one 3-D .npy file."
    )


def _give(part: Part, table: Table, field: str, cells: Cells) -> None:
    if getattr(part, field):
        raise InvalidInput(
            f"{part.name}: has {field} already, and {table.name} gives them again. Send only one."
        )
    setattr(part, field, cells)


def _one(table: Table, cells: Cells, rows: Sequence[int] | Array, key: str) -> str:
    found = sorted({str(cells.values[code]) for code in cells.codes[rows]})
    if len(found) > 1:
        raise InvalidInput(
            f"{table.name}: gives {shown(key)} both {listed(found[:1])} and {listed(found[1:2])}."
        )
    return found[0]


def _whole_files(table: Table, pairs: list[tuple[Part, Array]], marks: dict[str, Cells]) -> str:
    for part, rows in pairs:
        for field, cells in marks.items():
            _give(
                part,
                table,
                field,
                Cells(np.broadcast_to(0, len(part)), [_one(table, cells, rows, part.name)]),
            )
    absent = len(table) - sum(len(rows) for _, rows in pairs)
    return "by file name" + f", leaving {counted(absent, 'row')} for files that were not sent" * bool(absent)


def _by_spans(
    table: Table, pairs: list[tuple[Part, Array]], marks: dict[str, Cells], times: spans.Times
) -> str:
    ways = set()
    for part, rows in pairs:
        if not isinstance(part, Table):
            raise InvalidInput(f"{table.name}: its spans need one recording, but {part.name} holds series.")
        cells, how = spans.lay_over(part, table, rows, marks["labels"], times)
        _give(part, table, "labels", cells)
        ways.add(how)
    if "sources" in marks:
        _whole_files(table, pairs, {"sources": marks["sources"]})
    if len(ways) > 1:
        raise InvalidInput(
            f"{table.name}: its spans fit the files in different ways. Put their unit in the header."
        )
    return f"by spans, taken {ways.pop()}"


def _shared_id(table: Table, data: Part, bounds: list[int], task: Task) -> int | None:
    """The column that the data has too. Of several, an id outranks a source, and that a row number."""
    own, other = table.headers, (data.names or []) if isinstance(data, Table) else []
    shared = [at for at, name in enumerate(own) if at not in bounds and name and matches(name, other)]
    if bounds and shared:
        raise InvalidInput(
            f"{table.name}: spans for each {shown(own[shared[0]])} cannot be joined. Send a file for each."
        )
    given = task.layout.id_column or task.remembered.id_column
    found = [at for at in matches(given, own) if at in shared] if isinstance(given, str) else []
    found = found or [at for at in shared if role_of(own[at]) == "id"]
    found = found or [at for at in shared if role_of(own[at]) != "counter"] or shared
    if len(found) > 1:
        choices = [own[at] for at in found]
        said = f"{table.name}: could be joined to {data.name} by {listed(choices)}. Say which with id_column."
        raise InvalidInput(said, setting="id_column", choices=choices)
    return found[0] if found else None


def _by_id(table: Table, key: int, partners: list[Part], marks: dict[str, Cells]) -> str:
    name, ids, rows, used = table.headers[key], _cells(table, key), defaultdict(list), set[str]()
    for row, code in enumerate(ids.codes.tolist()):
        rows[ids.values[code]].append(row)
    for part in partners:
        if not isinstance(part, Table):
            raise _which(table, partners)
        own = _cells(part, locate(name, part.names or [], part.name, "id_column"))
        if absent := [one for one in own.values if one not in rows]:
            raise InvalidInput(
                f"{table.name}: has no row for the {shown(name)} {listed(absent, 3)} of {part.name}."
            )
        if role_of(name) != "source" and not used.isdisjoint(own.values):  # ids that start again in each file
            raise _which(table, partners)
        used.update(own.values)
        for field, cells in marks.items():
            found = Cells.of(_one(table, cells, rows[one], one) for one in own.values)
            _give(part, table, field, Cells(found.codes[own.codes], found.values))
    return f"by {shown(name)}" + f", leaving {len(rows) - len(used):,} that have no samples" * (
        len(rows) > len(used)
    )


def _by_row(table: Table, partners: list[Part], marks: dict[str, Cells]) -> str:
    if len(partners) > 1:
        raise _which(table, partners)
    (part,) = partners
    for at in range(table.width if table.width > 1 else 0):
        ids, column = _cells(table, at), table.column(at)
        if (
            len(ids.values) == len(table) > 2
            and column.kind == "number"
            and (np.diff(column.numbers) < 0).any()
        ):
            raise InvalidInput(
                f"{table.name}: its ids are not in order, and {part.name} has none. Sort both alike."
            )
    first = next(iter(marks.values())).codes
    # Where there is a row too many, and only the first word does not recur, that word is a header.
    worded = not table.names and table.column(0).kind == "text"
    if (
        worded
        and len(table) == len(part) + 1
        and np.flatnonzero(np.bincount(first) == 1).tolist() == [first[0]]
    ):
        marks = {field: Cells(one.codes[1:], one.values) for field, one in marks.items()}
    elif len(table) != len(part):
        raise InvalidInput(
            f"{table.name}: has {len(table):,} {next(iter(marks))}, but {part.name} has {len(part):,} rows "
            "or series. Give one for each, or put the same column of ids in both files."
        )
    for field, cells in marks.items():
        _give(part, table, field, cells)
    return "by row"
