"""The outline of a JSON text, against what a parser finds."""

import json
from io import BytesIO
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from wavewords.api import json_outline

TEXT = st.text('[]{},"\\a1', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=12,
)


def children(value):
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def walk(value, depth=0):
    """Each container and its depth."""
    if isinstance(value, list | dict):
        yield value, depth
    for child in children(value):
        yield from walk(child, depth + 1)


def holds_list(value):
    return any(isinstance(one, list) for one, _ in walk(value))


@given(VALUES, st.integers(1, 9))
def test_counts_do_not_depend_on_strings_or_on_where_pieces_end(value, piece):
    text, containers = json.dumps(value).encode(), list(walk(value))
    with patch.object(json_outline, "MIB", piece):
        outline = json_outline.outline_of(BytesIO(text), len(text))
    assert outline.depth == max((depth + 1 for _, depth in containers), default=0)
    assert outline.containers == len(containers)
    assert outline.commas == sum(len(one) - 1 for one, _ in containers if one)


@given(st.lists(VALUES.filter(lambda value: all(depth < 5 for _, depth in walk(value))), min_size=1))
def test_a_long_lists_items_are_counted(items):
    series = json.dumps(items).encode().replace(b"[", b"[" + b" " * json_outline.LONG, 1)
    text = b'{"a": [[]], "series" :%b}' % series
    (found,) = json_outline.outline_of(BytesIO(text), len(text)).long_lists
    assert (found.key, found.depth, text[found.start : found.end]) == ("series", 1, series)
    assert found.numbers == len(items) * all(item is None or type(item) is int for item in items)
    assert found.lists == sum(isinstance(item, list) for item in items)
    assert found.nested == sum(map(holds_list, items))
