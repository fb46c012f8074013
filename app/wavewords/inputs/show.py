"""What was read, put as `/inspect` shows it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from wavewords.errors import InvalidInput
from wavewords.inputs.data.recording import Collection, Recording
from wavewords.inputs.dataset import Dataset
from wavewords.inputs.prepare.pace import even_rate, sort_and_measure
from wavewords.inputs.schema.schema import Schema
from wavewords.inputs.schema.task import Task
from wavewords.inputs.summary import ColumnRole, Example, Inspection, Question

_MOST_COLUMNS, _CLASSES, _CHANNELS, _SAMPLES = 500, 10, 16, 500


def columns_of(schema: Schema) -> list[ColumnRole]:
    roles: dict[int, tuple[str, str]] = dict(schema.roles)
    if schema.rows == "steps" or (schema.question and len(schema.names) <= 32):
        roles = {
            at: roles.get(at, ("unclear", "it waits for the question")) for at in range(len(schema.names))
        }
    elif not schema.question:
        count, each = (
            len(schema.channels or schema.names),
            schema.rows.removesuffix("s" * (schema.rows != "series")),
        )
        roles[min(schema.channels, default=0)] = (
            "samples",
            f"each row is a {each}, and {count:,} columns hold its samples",
        )
    return [
        ColumnRole(position=at + 1, name=schema.names[at], role=role, why=why)
        for at, (role, why) in sorted(roles.items())[:_MOST_COLUMNS]
    ]


def inspection(
    outcome: Dataset | InvalidInput,
    schemas: Sequence[Schema],
    found: Sequence[Recording | Collection],
    task: Task,
) -> Inspection:
    """Of a data set; or, with a question, of the `schemas` and what was `found` before it."""
    if isinstance(outcome, Dataset):
        assert outcome.summary
        preview = [
            Example(
                label=str(outcome.labels[outcome.y[at]]),
                origin=outcome.origins[at],
                series=outcome.batch[at][:_CHANNELS, :_SAMPLES].tolist(),
            )
            for at in np.unique(outcome.y, return_index=True)[1][:_CLASSES].tolist()
        ]
        return Inspection(**dict(outcome.summary), preview=preview, notes=outcome.notes)
    shown = Inspection(
        question=Question(detail=outcome.detail, setting=outcome.setting or "", choices=outcome.choices)
    )
    for schema in schemas[-1:]:
        shown.columns, shown.notes = columns_of(schema), list(schema.notes)
        shown.channels = [
            schema.names[at] or str(n) for n, at in enumerate(schema.channels, 1) if schema.rows == "steps"
        ]
    if found and isinstance(first := found[0], Recording):
        shown.channels = first.names or [str(at + 1) for at in range(len(first.values))]
        shown.notes = list(dict.fromkeys(first.notes))
        with suppress(InvalidInput):
            pace = sort_and_measure(first, task).pace
            shown.sample_rate = pace.rate if pace.declared or not pace.rate else even_rate(pace.rate)
    return shown
