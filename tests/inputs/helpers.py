"""Generated tables, and short ways to read them."""

import io

import numpy as np
import openpyxl
import pytest

from wavewords.errors import InvalidInput
from wavewords.inputs.dataset import Files, Upload
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import read_batch, read_labelled, read_recordings, read_series
from wavewords.inputs.signature import Signature
from wavewords.limits import Limits

LIMITS = Limits()


def files(*contents):
    data = (content.encode() if isinstance(content, str) else content for content in contents)
    return Files([Upload(f"f{at}.csv", io.BytesIO(one)) for at, one in enumerate(data)])


def _data(data):
    return files(data) if isinstance(data, str | bytes) else data


def train(data, labels=None, sources=None, *, limits=LIMITS, model=None, **layout):
    return read_labelled(_data(data), labels, sources, Layout(**layout), limits, model)


def series(raw, model, **layout):
    return read_series(raw, model, Layout(**layout), LIMITS)


def batch(data, model, *, limits=LIMITS, **layout):
    return read_batch(_data(data), model, Layout(**layout), limits)


def recordings(data, model, *, limits=LIMITS, **layout):
    return read_recordings(_data(data), model, Layout(**layout), limits)


def recording(data, model, **settings):
    (windows,) = recordings(data, model, **settings)
    return windows


def model(length=8, names=None, rate=None, channels=1, **more):
    count = len(names) if names else channels
    names = names and list(names)
    return Signature(
        channels=count, channel_names=names, shortest=length, longest=length, sample_rate=rate, **more
    )


def refusal(read, *arguments, **settings):
    with pytest.raises(InvalidInput) as caught:
        read(*arguments, **settings)
    return caught.value.detail


def question(read, *arguments, **settings):
    with pytest.raises(InvalidInput) as caught:
        read(*arguments, **settings)
    return caught.value.setting, caught.value.choices


def csv(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def table(**columns):
    return csv([list(columns), *zip(*columns.values(), strict=True)])


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    book.save(out := io.BytesIO())
    return out.getvalue()


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 5, shape).round(4)


def values(dataset):
    return [one.tolist() for one in dataset.batch]


def labels(dataset):
    return [dataset.labels[at] for at in dataset.y]
