"""Requests past each default limit, sent to a server whose processes are each capped at 1 GB.

python -m benchmarks.refusals
"""

import gzip
import io
import json
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl

from benchmarks.common import print_table
from benchmarks.memory import peak_memory, reset_peak_memory
from tests.servers import Server
from tests.signals import UP, up_and_zig

CAP = 10**9
MIB = 1 << 20
TRAIN, BATCH, RECORDING = "/models/new/train", "/classify/batch?model=m", "/classify/recording?model=m"


def streamed(body: bytes) -> dict[str, Any]:
    """In pieces, since httpx takes quadratic time to send one large block."""
    pieces = (body[start : start + MIB] for start in range(0, len(body), MIB))
    return {"content": pieces, "headers": {"Content-Length": str(len(body))}}


def repeated(head: bytes, piece: bytes, count: int, tail: bytes) -> dict[str, Any]:
    return streamed(head + (piece + b",") * (count - 1) + piece + tail)


def zipped(members: dict[str, bytes], swollen: str) -> bytes:
    """One member is followed by 2 GiB of spaces."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(content)
                for _ in range(2048 * (name == swollen)):
                    member.write(b" " * MIB)
    return buffer.getvalue()


def workbook(*cells: str) -> bytes:
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for cell in cells:
        book.active[cell] = 1
    book.save(buffer)
    return buffer.getvalue()


def members(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def upload(name: str, content: bytes, **fields: object) -> dict[str, Any]:
    return {"files": {"file": (name, content)}, "data": fields}


def cases(bundle: bytes) -> Iterator[tuple[str, str, dict[str, Any]]]:
    series, labelled = b'{"series":[', b'],"labels":[1,2]}'
    yield "17 MiB to /classify", "/classify", {"content": b" " * 17 * MIB}
    yield "600 MiB, declared", TRAIN, streamed(b" " * 600 * MIB)
    yield "600 MiB, chunked", TRAIN, {"content": (b" " * MIB for _ in range(600))}
    spaces = gzip.compress(b" " * 600 * MIB, 1)
    yield "A gzip body of 600 MiB", TRAIN, {"content": spaces, "headers": {"Content-Encoding": "gzip"}}
    yield "JSON nested a million deep", TRAIN, {"content": b"[" * 10**6}
    yield "100 million empty lists", BATCH, repeated(series, b"[]", 10**8, b"]}")
    yield "100 million samples in JSON", RECORDING, repeated(series, b"0", 10**8, b"]}")
    yield "One series too many, 65 MB", BATCH, repeated(series, b"[%b0.25]" % (b"0.25," * 64), 200_001, b"]}")
    yield "4 million channels", "/classify?model=m", repeated(series, b"[1]", 4 * 10**6, b"]}")
    yield "A million series", TRAIN, repeated(series, b"[1,2,3,4]", 10**6, labelled)
    yield (
        "A series of 15 million samples",
        TRAIN,
        repeated(series + b"[1],[", b"0.5", 15 * 10**6, b"]" + labelled),
    )
    yield "100,000 channels", TRAIN, repeated(series + b"[", b"[1,2]", 10**5, b"],[1]" + labelled)
    yield "5,000 classes", TRAIN, {"json": {"series": [UP] * 5000, "labels": list(range(5000))}}
    yield "100 million groups", TRAIN, {"json": up_and_zig() | {"options": {"groups": 10**8}}}
    yield (
        "100 million words",
        TRAIN,
        {"json": up_and_zig() | {"method": "brief", "options": {"words": 10**8}}},
    )
    yield (
        "Vectors of 50,000 series",
        f"{BATCH}&vector=true",
        repeated(series, json.dumps(UP).encode(), 50_000, b"]}"),
    )
    yield "5 million windows", f"{RECORDING}&stride=1", repeated(series, b"0.5", 5 * 10**6, b"]}")
    yield "2,000 files", TRAIN, {"files": [("file", ("a.csv", b"1,2"))] * 2000}
    yield "A .csv.gz of 600 MiB", TRAIN, upload("a.csv.gz", gzip.compress(b"a,1,2,3\n" * 75 * MIB, 1))
    yield "A CSV of 100 million lines", RECORDING, upload("a.csv", b"x\n" + b"1\n" * 10**8)
    yield (
        "A CSV of a million series",
        TRAIN,
        upload("a.csv", b"a,1,2,3,4,5,6,7,8\nb,8,7,6,5,4,3,2,1\n" * 500_000),
    )
    yield "A CSV line of 100 MB", TRAIN, upload("a.csv", b"1," * 50 * 10**6)
    yield (
        "An .xlsx of 2 GiB",
        TRAIN,
        upload("a.xlsx", zipped(members(workbook("A1")), "xl/worksheets/sheet1.xml")),
    )
    yield "An .xlsx with cells in both corners", TRAIN, upload("a.xlsx", workbook("A1", "XFD1048576"))
    yield (
        "A bundle of 2 GiB",
        "/models/new/versions",
        upload("a.npz", zipped(members(bundle), "manifest.json")),
    )
    tensor = {"name": "series", "shape": [10**9, 10**9], "datatype": "FP32", "data": [1]}
    yield "A tensor of 10^18 values", "/v2/models/m/infer", {"json": {"inputs": [tensor]}}


def main() -> None:
    statuses = []
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            server.train("m", up_and_zig())
            bundle = server.http.get("/models/m/versions/1/bundle").content
        capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))}
        with Server(folder, options=capped) as server:
            server.await_ready()

            def rows() -> Iterator[list[object]]:
                for name, path, request in cases(bundle):
                    reset_peak_memory(server)
                    began = time.perf_counter()
                    reply = server.http.post(path, **request)
                    seconds = time.perf_counter() - began
                    peak = peak_memory(server)
                    statuses.append(reply.status_code)
                    yield [name, reply.status_code, reply.json().get("code", ""), f"{seconds:.2f}", peak]

            print_table(["Request", "Status", "Code", "Seconds, with sending", "Peak MiB"], rows())
            server.classify("m", UP)
    sys.exit(not set(statuses) <= {400, 413, 422})


if __name__ == "__main__":
    main()
