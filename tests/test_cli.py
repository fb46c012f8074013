"""The command line, on the store and on a server."""

import csv
import json
import shutil
import subprocess
import sys

import pytest

from tests.servers import WAVEWORDS, environment, free_port
from tests.signals import UP, ZIG, noisy, up_and_zig


@pytest.fixture
def wavewords(tmp_path):
    def run(*words, status=0):
        command = [*WAVEWORDS, *map(str, words)]
        ended = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
        assert ended.returncode == status, ended.stderr
        assert "Traceback" not in ended.stderr
        return ended

    return run


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def table(path, labels=("up", "zig")):
    data = up_and_zig(labels)
    return write(
        path, [[label, *series] for label, series in zip(data["labels"], data["series"], strict=True)]
    )


def test_a_recording_becomes_a_timeline_with_no_server_and_from_a_bundle_file(wavewords, tmp_path):
    rows = list(zip(["up"] * 160 + ["zig"] * 160, noisy(UP * 5 + ZIG * 5, 0), strict=True))
    file = write(tmp_path / "run.csv", rows)
    trained = wavewords("train", "m", file, "--columns", "label,x", "--sample-rate", 16, "--window", "2s")
    assert "Version 1 of m is live." in trained.stdout and "Accuracy 100.0%" in trained.stdout
    segments = list(csv.DictReader(wavewords("classify", "m", file, "--csv").stdout.splitlines()))
    assert [(one["label"], float(one["end_time"])) for one in segments] == [("up", 10), ("zig", 20)]
    assert json.loads(wavewords("evaluate", "m", file, "--json").stdout)["accuracy"] == 1
    assert "(95% interval" in trained.stdout and "does not predict" in trained.stdout
    assert "to 100.0%  10 stretches" in wavewords("models").stdout

    (tmp_path / "models" / "m" / "1" / "bundle.npz").rename(tmp_path / "pump.npz")
    shutil.rmtree(tmp_path / "models")
    assert (
        list(csv.DictReader(wavewords("classify", "pump.npz", file, "--csv").stdout.splitlines())) == segments
    )
    assert json.loads(wavewords("evaluate", tmp_path / "pump.npz", file, "--json").stdout)["accuracy"] == 1
    assert "no file 'fan.npz'" in wavewords("classify", "fan.npz", file, status=1).stderr
    assert not (tmp_path / "models").exists()


def test_labels_stay_text_in_tables_and_spreadsheets(wavewords, server, name, tmp_path):
    file, on_server = table(tmp_path / "t.csv", ("=1+1", "[b]\x1b[2J")), ("--url", server.url)
    trained = wavewords("train", name, file, "--option", "groups=16", *on_server).stdout
    assert "[b]\\x1b[2J" in trained and "\x1b" not in trained
    assert server.version(name, 1)["options"]["groups"] == 16
    wavewords("classify", name, file, "--output", "out.csv", *on_server)
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("0,'=1+1,")
    wavewords("classify", name, file, "--output", file, *on_server, status=2)


def test_exit_codes_tell_failures_apart(wavewords, server, tmp_path):
    file = write(tmp_path / "t.csv", [["up", *UP], ["up", *UP[:3]]])
    assert "no model" in wavewords("classify", "none", file, "--url", server.url, status=1).stderr
    assert "up" in wavewords("classify", "m", file, "--url", server.url, status=1).stdout
    wavewords("classify", "m", "missing.csv", status=2)
    wavewords("models", "--url", f"http://127.0.0.1:{free_port()}", status=3)
    assert "port" in wavewords("serve", "--port", server.http.base_url.port, status=3).stderr


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_loads_no_numeric_library():
    modules = imported_by("-m", "wavewords", "--help")
    assert "typer" in modules and not modules & {"numpy", "numba", "scipy", "sklearn", "pyarrow"}


def test_the_app_loads_no_training_or_file_library():
    modules = imported_by("-c", "import wavewords.api.app")
    assert "numpy" in modules and not modules & {"sklearn", "pyarrow", "pandas", "pywt", "celery"}


def test_a_folder_trains_and_each_of_its_files_gets_an_answer(wavewords, server, name, tmp_path):
    files = [f"data/{label}/{k}.csv" for label in ("up", "zig") for k in range(4)]
    for at, file in enumerate(files):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / file, [["x"], *([x] for x in noisy(UP if "up" in file else ZIG, at))])
    found = json.loads(wavewords("inspect", "data", "--json").stdout)
    assert found["labels"] == {"up": 4, "zig": 4} and not (tmp_path / "models").exists()
    on_server = "--url", server.url
    assert json.loads(wavewords("inspect", "data", "--json", *on_server).stdout) == found
    wavewords("train", name, *files, "--path-pattern", "{label}/*", "--option", "groups=16", *on_server)
    rows = csv.DictReader(wavewords("classify", name, "data/", "--csv", *on_server).stdout.splitlines())
    assert [(row["file"], row["label"]) for row in rows] == [(file, file.split("/")[1]) for file in files]
    wavewords("classify", name, "data", "--output", files[0], *on_server, status=2)
