"""The peak memory of a server and its bulk processes, on Linux. Training processes are left out."""

from pathlib import Path

from tests.servers import Server


def reset_peak_memory(server: Server) -> None:
    for process in _processes(server):
        (process / "clear_refs").write_text("5")


def peak_memory(server: Server) -> int:
    """MiB: the sum of each process's peak, so that a library which they share counts in each."""
    statuses = ((process / "status").read_text() for process in _processes(server))
    return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) >> 10


def _processes(server: Server) -> list[Path]:
    others = set(server.descendants()) - set(server.trainers())
    return [Path(f"/proc/{one.pid}") for one in (server.process, *others)]
