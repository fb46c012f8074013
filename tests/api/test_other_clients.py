"""Clients that users already have."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.signals import up_and_zig

CLIENTS = Path(__file__).with_name("clients")
GUIDE = Path(__file__).parents[2] / "docs" / "guide.md"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is missing")


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    program = tmp_path_factory.mktemp("sketch") / "sketch"
    source = re.search(r"(?s)```cpp\n(.*?)```", GUIDE.read_text())[1]
    subprocess.run(["g++", "-I", CLIENTS, "-o", program, "-x", "c++", "-"], input=source.encode(), check=True)
    return program


@needs("g++")
@pytest.mark.parametrize(
    ("labels", "expected"),
    [((-3, 10), "-3"), ((True, False), "true"), (('2" pipe, a\\b', "label"), '2" pipe, a\\b')],
)
def test_the_guides_sketch_reads_every_type_of_label(server, name, sketch, labels, expected):
    data = up_and_zig(labels)
    server.train(name, data)
    for series, label in [(data["series"][0], expected), ([900, -900, 5, 70] * 8, "")]:
        with subprocess.Popen([sketch, *map(str, series)], stdin=-1, stdout=-1) as device:
            reply = server.http.post(f"/classify?model={name}&vector=false", content=device.stdout.readline())
            assert device.communicate(reply.content)[0].decode() == label
