"""Every route, method, reader and command, timed on small and on large generated inputs.

python -m benchmarks.interfaces
"""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from benchmarks.common import generated, print_table, seconds_per_call
from tests.servers import WAVEWORDS, Server
from wavewords import Client, WaveWordsEncoder

SIZES = {"Small": (40, 128), "Large": (2000, 1024)}  # series, samples
SEARCHED = 200  # series that the published methods train on
Timed = Iterator[tuple[str, Callable[[], object]]]


def write_files(folder: Path, X: np.ndarray, y: np.ndarray) -> dict[str, Path]:
    paths = {kind: folder / f"rows{kind}" for kind in (".csv", ".xlsx", ".ts", ".arff")}
    frame = pd.DataFrame(X).add_prefix("t").assign(label=y)
    frame.to_csv(paths[".csv"], index=False)
    frame.to_excel(paths[".xlsx"], index=False)
    rows = [(",".join(map(str, series)), label) for series, label in zip(X.tolist(), y, strict=True)]
    paths[".ts"].write_text("@classLabel true 0 1 2 3\n@data\n" + "".join(f"{a}:{b}\n" for a, b in rows))
    header = "".join(f"@attribute t{t} numeric\n" for t in range(X.shape[1])) + "@attribute label {0,1,2,3}\n"
    paths[".arff"].write_text(f"@relation r\n{header}@data\n" + "".join(f"{a},{b}\n" for a, b in rows))
    paths["steps"] = folder / "steps.csv"
    pd.DataFrame({"time (s)": np.arange(X.size) / 100, "x": X.ravel()}).to_csv(paths["steps"], index=False)
    return paths


def routes(server: Server, X: np.ndarray, y: np.ndarray, files: dict[str, Path]) -> Timed:
    def post(path: str, **fields: object) -> Callable[[], object]:
        body = orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)
        return lambda: server.http.post(path, content=body).raise_for_status()

    def upload(path: str, content: bytes, name: str = "file") -> Callable[[], object]:
        return lambda: server.http.post(path, files={"file": (name, content)}).raise_for_status()

    yield "train", post("/models/m/train?promote=true&sample_rate=100", series=X, labels=y)
    yield "classify", post("/classify?model=m", series=X[0])
    yield "classify, explained", post("/classify?model=m&explain=true", series=X[0])
    yield "batch", post("/classify/batch?model=m", series=X)
    yield "batch, with vectors", post("/classify/batch?model=m&vector=true", series=X)
    yield "recording, JSON", post("/classify/recording?model=m", series=X.ravel())
    yield "recording, timed CSV", upload("/classify/recording?model=m", files["steps"].read_bytes())
    tensor = {"name": "series", "shape": X.shape, "datatype": "FP64", "data": X.ravel()}
    yield "/v2 infer", post("/v2/models/m/infer", inputs=[tensor], outputs=[{"name": "label"}])
    yield "evaluate, JSON", post("/models/m/evaluate", series=X, labels=y)
    for kind in (".csv", ".xlsx", ".ts", ".arff"):
        yield f"evaluate, {kind}", upload("/models/m/evaluate", files[kind].read_bytes(), files[kind].name)
    for path in ("/models", "/models/m/versions/1", "/models/m/versions/1/bundle", "/metrics"):
        yield f"GET {path}", lambda path=path: server.http.get(path).raise_for_status()
    yield "import", upload("/models/copy/versions", server.http.get("/models/m/versions/1/bundle").content)
    yield "promote", lambda: server.http.put("/models/m/live", json={"version": 1}).raise_for_status()
    for method in ("brief", "sift", "wavelet"):
        data = {"series": X[:SEARCHED], "labels": y[:SEARCHED], "method": method}
        yield f"train {method}, at most {SEARCHED} series", post(f"/models/{method}/train?wait=900", **data)
        yield f"classify {method}", post(f"/classify?model={method}", series=X[0])
        yield f"classify {method}, explained", post(f"/classify?model={method}&explain=true", series=X[0])


def python_and_commands(server: Server, X: np.ndarray, y: np.ndarray, files: dict[str, Path]) -> Timed:
    def command(*words: object) -> Callable[[], object]:
        return partial(subprocess.run, [*WAVEWORDS, *map(str, words)], check=True, capture_output=True)

    with Client(server.url) as client:
        yield "`Client.classify`", lambda: client.classify("m", X[0])
        yield "`Client.classify_batch`", lambda: client.classify_batch("m", X)
    yield "`WaveWordsEncoder.fit_transform`", lambda: WaveWordsEncoder().fit_transform(X, y)
    store = ("--models", server.models)
    yield "`wavewords --help`", command("--help")
    yield "`wavewords models`", command("models", *store)
    yield "`wavewords train`", command("train", "cli", files[".csv"], *store)
    yield "`wavewords classify`", command("classify", "m", files[".csv"], *store)
    yield "`wavewords classify --url`", command("classify", "m", files[".csv"], "--url", server.url)
    yield "`wavewords evaluate`", command("evaluate", "m", files[".csv"], *store)


def measure(count: int, length: int) -> dict[str, float]:
    X, y = generated(count, 1, length)
    X, times = X[:, 0].round(5), {}
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        files = write_files(Path(folder), X, y)
        for part in (routes, python_and_commands):
            for name, call in part(server, X, y, files):
                first = seconds_per_call(call, 1e-9)
                times[name] = first if first > 5 else seconds_per_call(call)  # warm, unless that is dear
    return times


def main() -> None:
    columns = [measure(*size) for size in SIZES.values()]
    header = ["Work", *(f"{name}: {count:,} x {length:,}, ms" for name, (count, length) in SIZES.items())]
    print_table(header, ([name, *(f"{one[name] * 1000:,.1f}" for one in columns)] for name in columns[0]))


if __name__ == "__main__":
    main()
