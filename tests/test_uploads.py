"""How the paths that a user names become uploads."""

import os
import zipfile
from pathlib import Path

import httpx
import psutil
import pytest

from wavewords.api.forms import close_form, parse_form
from wavewords.errors import BadRequest, InvalidInput, LimitExceeded
from wavewords.limits import Limits
from wavewords.uploads import open_uploads


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "worn/2.csv",
        "ok/b.csv",
        "ok/a.csv",
        "ok/.DS_Store",
        ".git/HEAD",
        "models/.reserve",
        "models/x",
    ):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text(name)
    return tmp_path / "data"


def names(*paths, pattern=None):
    with open_uploads(paths, pattern) as uploads:
        return [name for name, _ in uploads]


@pytest.mark.parametrize(("inside", "typed"), [(".", "data/"), ("data", "."), ("data/ok", "..")])
def test_a_folder_is_one_zip_of_its_ordinary_files(data, monkeypatch, inside, typed):
    os.mkfifo(data / "pipe")
    (data.parent / "elsewhere").mkdir()
    (data.parent / "elsewhere" / "3.csv").write_text("zig/3.csv")
    (data / "zig").symlink_to("../elsewhere")
    (data / "zig" / "back").symlink_to(data)
    (data / "ok" / "loop").symlink_to(".")
    (data / "ok" / "up").symlink_to("../..")
    monkeypatch.chdir(inside)
    with open_uploads([typed]) as [(name, file)], zipfile.ZipFile(file) as archive:
        found = [(one.filename, archive.read(one).decode(), one.compress_type) for one in archive.infolist()]
    expected = ["ok/a.csv", "ok/b.csv", "worn/2.csv", "zig/3.csv"]
    assert name == "data.zip" and found == [(f"data/{one}", one, zipfile.ZIP_STORED) for one in expected]


def test_a_folders_upload_does_not_depend_on_its_times(data):
    with open_uploads([data]) as [(_, before)]:
        os.utime(data / "ok" / "a.csv", (0, 0))
        with open_uploads([data]) as [(_, after)]:
            assert before.read() == after.read()


def test_a_folder_that_cannot_be_sent_whole_is_refused(data):
    (data / "empty").mkdir()
    with pytest.raises(InvalidInput, match="no files"):
        names("data/empty")
    with pytest.raises(LimitExceeded, match="MAX_FILES"), open_uploads([data], None, Limits(max_files=2)):
        pass
    (data / "ok" / "lost.csv").symlink_to("nowhere")
    with pytest.raises(OSError, match="lost"):
        names("data")


def test_a_file_keeps_its_path_but_no_more_of_an_absolute_one_than_is_needed(data, monkeypatch):
    first, second = data / "ok" / "a.csv", data / "worn" / "2.csv"
    assert names("./data/ok/a.csv") == ["data/ok/a.csv"]
    assert names(first) == ["a.csv"]
    assert names(first, second) == ["ok/a.csv", "worn/2.csv"]
    assert names(first, pattern="{source}/{label}/*") == ["data/ok/a.csv"]
    monkeypatch.chdir("data/ok")
    assert names("a.csv", "../worn/2.csv", pattern="{label}/*") == ["ok/a.csv", "../worn/2.csv"]


def test_many_files_take_few_descriptors_at_either_end(data):
    content, before = os.urandom(70_000), psutil.Process().num_fds()
    (data / "big").write_bytes(content)
    with open_uploads([data / "big"] * 1100) as uploads, open(data / "body", "w+b") as body:
        request = httpx.Request("POST", "http://unsent", files=[("file", one) for one in uploads])
        body.writelines(request.stream)
        assert body.tell() == int(request.headers["Content-Length"])
        form = parse_form(body, request.headers["Content-Type"], Limits())
        assert psutil.Process().num_fds() - before < 700
        assert [part.file.read() == content for part in form.getlist("file")] == [True] * 1100
        close_form(form)
        with pytest.raises(BadRequest, match="WAVEWORDS_MAX_FILES"):
            parse_form(body, request.headers["Content-Type"], Limits(max_files=3))
