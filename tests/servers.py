"""Real `wavewords` processes, for the tests and the benchmarks."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

WAVEWORDS = [sys.executable, "-m", "wavewords"]


def until(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {condition}")
        time.sleep(0.01)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(extra=None, **settings):
    """This process's variables, less the developer's own settings, plus these."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("WAVEWORDS_")}
    return (
        kept | {f"WAVEWORDS_{name.upper()}": str(value) for name, value in settings.items()} | (extra or {})
    )


class Process:
    """A command in a process group of its own, whose output goes to a file."""

    def __init__(self, command, log, env=None, **options):
        self.log_path = Path(log)
        with self.log_path.open("wb") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, env=env, start_new_session=True, **options
            )

    @property
    def log(self):
        return self.log_path.read_text()

    def events(self, name):
        lines = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == name]

    def await_log(self, pattern):
        def found():
            alive = self.process.poll() is None
            match = re.search(pattern, self.log)
            assert match or alive, self.log
            return match

        return until(found, 300)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def trainers(self):
        """The training processes, known by their low priority."""
        with suppress(psutil.NoSuchProcess):
            return [one for one in self.descendants() if one.nice() == 19 and one.status() != "zombie"]
        return []

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()


class Server(Process):
    """`wavewords serve` on a free port. Keywords are settings; `http` sends any admin key given."""

    def __init__(self, folder, *arguments, command=WAVEWORDS, env=None, options=None, **settings):
        Path(folder).mkdir(parents=True, exist_ok=True)
        settings = {"models": Path(folder, "models"), "port": 0, **settings}
        self.models = settings["models"]
        log = Path(folder, f"server-{time.time_ns()}.log")
        super().__init__(
            [*command, "serve", *arguments], log, environment(env, **settings), **(options or {})
        )
        self.url = self.await_log(r"Wavewords is at (\S+) ")[1]
        headers = {"Authorization": f"Bearer {settings['admin_key']}"} if settings.get("admin_key") else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)

    def await_ready(self):
        until(lambda: self.http.get("/health/ready").status_code == 200, 300)
        return self

    def train(self, name, data, status=201, **fields):
        reply = self.http.post(
            f"/models/{name}/train", json={**data, **fields}, params={"wait": 240 * (status != 202)}
        )
        assert reply.status_code == status, reply.text
        return reply.json()

    def classify(self, name, series, status=200, **fields):
        reply = self.http.post("/classify", content=json.dumps({"model": name, "series": series, **fields}))
        assert reply.status_code == status, reply.text
        return reply.json()

    def version(self, name, number):
        return self.http.get(f"/models/{name}/versions/{number}").json()

    def await_status(self, name, number, *statuses):
        return until(lambda: (found := self.version(name, number)).get("status") in statuses and found, 240)

    def kill(self):
        super().kill()
        self.http.close()
