"""A long table, which has a row for each reading of each sensor, as a channel for each sensor."""

from dataclasses import replace

import numpy as np

from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.data.recording import Recording, RunLengthColumn
from wavewords.inputs.dataset import Label
from wavewords.inputs.formats.payloads import check_size
from wavewords.inputs.names import parts, tidy


def pivot(long: Recording, sensors: RunLengthColumn, budget: Budget) -> Recording:
    """Readings of one time, id and source share a step. Without times, each sensor's nth readings do."""
    if None in sensors.values:
        raise InvalidInput(
            f"{long.where}: some rows name no sensor. Fill in the channel_column on every row."
        )
    spelled: dict[object, Label] = {}  # channels' names match in any case, so these are one sensor
    sensors = sensors.renamed({one: spelled.setdefault(parts(str(one)), str(one)) for one in sensors.values})
    rows = np.arange(len(long))
    channel = sensors.codes_at(rows)
    keys = [long.clock.ticks] if long.clock else []
    keys += [one.codes_at(rows) for one in (long.ids, long.sources) if one] or [np.zeros_like(rows)]
    if not long.clock and long.labels:
        keys.append(long.labels.codes_at(rows))
    order = np.lexsort([channel, *keys])
    moment = np.r_[True, np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)]
    reading = moment | np.r_[True, np.diff(channel[order]) != 0]
    repeat = rows - np.maximum.accumulate(
        rows * reading
    )  # a sensor that repeats at a time starts another step
    sizes = np.maximum.reduceat(repeat, np.flatnonzero(moment)) + 1
    step = (sizes.cumsum() - sizes)[moment.cumsum() - 1] + repeat
    count, length, each = len(sensors.values), int(sizes.sum()), len(long.values)
    check_size(count, length, len(rows), long.where, budget)
    budget.spend(max(0, count * length - len(rows)) * each)
    values, first = np.full((count, each, length), np.nan), np.empty(length, np.int64)
    values[channel[order], :, step] = long.values.T[order]
    first[step] = order
    names = [tidy(str(sensor)) for sensor in sensors.values]
    return replace(
        long.take(first),
        values=values.reshape(-1, length),
        names=names
        if each == 1
        else [tidy(f"{name}.{own}") for name in names for own in long.names or range(1, each + 1)],
        units=None,
        ids=long.ids and long.ids.take(first),
        sparse=long.clock is not None,
    )
