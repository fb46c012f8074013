"""A real file system of 4 MiB, which the server mounts in a user namespace and so without root."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.servers import WAVEWORDS, Process, until
from tests.signals import UP, up_and_zig

MOUNT = 'mount -t tmpfs -o size=4m,nr_inodes=200 tmpfs "$0" && exec "$@"'
FILL = 'while :; do cat /dev/zero >> "$0"; done 2> /dev/null'


def fill(folder):
    """Takes every free block, and every free inode."""
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    with suppress(OSError):
        for number in range(1000):
            (folder / f"filler-{number}").touch()
    assert shutil.disk_usage(folder).free == 0


def test_models_roll_back_and_are_deleted_on_a_disk_that_something_else_keeps_full(start, tmp_path):
    (tmp_path / "models").mkdir()
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path / "models"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this system has no user namespaces")
    server = start(command=[*mounted, *WAVEWORDS])
    disk = Path(f"/proc/{server.process.pid}/root{server.models}")
    for name in ("m", "m", "m", "old", "damaged"):
        server.train(name, up_and_zig())
    until(lambda: not list((disk / ".jobs").iterdir()))
    (disk / "damaged" / "model.json").write_text("{")

    def roll_back(number):
        assert server.http.put("/models/m/live", json={"version": number}).status_code == 200
        assert server.classify("m", UP)["version"] == number

    for number in (1, 2) * 10:
        fill(disk)
        assert server.train("m", up_and_zig(), 507)["code"] == "storage_full"
        roll_back(number)
    with Process(["sh", "-c", FILL, disk / "filler"], tmp_path / "filler.log"):
        roll_back(1)
        for path in ("m/versions/3", "old", "damaged"):
            assert server.http.delete(f"/models/{path}").status_code == 204
        roll_back(2)
    for filler in disk.glob("filler*"):
        filler.unlink()
    assert server.train("m", up_and_zig())["version"] == 4
