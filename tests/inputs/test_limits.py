import gzip
import io
import tracemalloc
import zipfile

import openpyxl
import pytest

from tests.inputs.helpers import csv, files, model, recording, refusal, saved, table, train, xlsx
from wavewords.limits import MIB, Limits

TWO = [[1, 2, 3], [3, 2, 1]]
MANY = csv([at % 2, *range(99)] for at in range(20_000))
STEPS = table(label="a" * 100 + "b" * 100, x=range(200))


def zipped(size):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(size))
    return out.getvalue()


CASES = {
    "max_series": (1, lambda: TWO, {"labels": [0, 1]}),
    "max_length": (2, lambda: TWO, {"labels": [0, 1]}),
    "max_channels": (1, lambda: [TWO, TWO], {"labels": [0, 1]}),
    "max_classes": (1, lambda: TWO, {"labels": [0, 1]}),
    "max_label_length": (3, lambda: "a,1,2\nlong,2,1\n", {}),
    "max_files": (1, lambda: files(STEPS, STEPS), {}),
    "max_samples of rows": (10**6, lambda: files(MANY), {}),
    "max_samples of steps": (10**6, lambda: files("label,x,y\n" + "a,1,2\n" * 900_000), {"window": 8}),
    "max_samples resampled": (
        1000,
        lambda: table(time=range(1_700_000_000, 1_700_000_200), x=range(200)),
        {"labels": [0], "window": 8, "sample_rate": 9},
    ),
    "max_series of windows": (50, lambda: STEPS, {"window": 8, "stride": 1}),
    "max_changes": (50, lambda: table(label="ab" * 50, x=range(100)), {"window": 8}),
    "max_window_samples": (1000, lambda: STEPS, {"window": 50, "stride": 1}),
    "max_line_bytes": (MIB, lambda: files("1," * 8 * MIB), {}),
    "max_length of a row": (1000, lambda: files("1," * 500_000), {}),
    "max_unpacked_bytes of gzip": (MIB, lambda: gzip.compress(b"1" * 32 * MIB, 1), {}),
    "max_unpacked_bytes of a workbook": (MIB, lambda: zipped(32 * MIB), {}),
    "max_unpacked_bytes of repeated text": (MIB, lambda: xlsx(data=[["x" * 30_000]] * 100), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_before_the_memory_is_spent(case):
    (limit, make, settings), setting = CASES[case], case.split()[0]
    data = make()
    train(MANY[:30_000])  # loads the libraries
    tracemalloc.start()
    try:
        said = refusal(train, data, limits=Limits(**{setting: limit}), **settings)
        assert tracemalloc.get_traced_memory()[1] < 12 * MIB
    finally:
        tracemalloc.stop()
    assert f"WAVEWORDS_{setting.upper()}" in said


def test_a_tiny_stride_is_refused():
    assert "MAX_WINDOWS" in refusal(recording, [0] * 200, model(), stride=1, limits=Limits(max_windows=100))


@pytest.mark.parametrize(("far", "said"), [("CA1048576", "stray cells"), ("XFD1048576", "Cell limit")])
def test_a_sheet_with_cells_far_apart_does_not_end_the_process(far, said):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[far] = 1
    assert said in refusal(train, saved(book))


def test_records_that_each_bring_a_new_name_are_refused():
    assert "same names" in refusal(recording, [{f"x{at}": 1} for at in range(5000)], model())
