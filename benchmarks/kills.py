"""SIGKILL at random moments of training and promotion. Nothing acknowledged may be lost or half served.

python -m benchmarks.kills [--kills 100] [--seed 0]
"""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.servers import Server, until
from tests.signals import UP, up_and_zig

LEASE_SECONDS = 1.5


class Ledger:
    """What the service has acknowledged. Each version has labels of its own, so an answer shows its maker."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.labels: dict[int, str] = {}
        self.ready: set[int] = set()
        self.may_be_live: set[int] = set()
        self.sent = 0

    def work(self, server: Server, under_way: threading.Event) -> None:
        """Trains and promotes until the server is gone."""
        with suppress(httpx.TransportError, RuntimeError):
            while True:
                self.sent += 1
                data = up_and_zig((f"up-{self.sent}", f"zig-{self.sent}")) | {"promote": False, "wait": 0}
                number = server.http.post("/models/m/train", json=data).raise_for_status().json()["version"]
                self.labels[number] = f"up-{self.sent}"
                if self.rng.random() < 0.25:  # then the kill may also strike a worker that is starting
                    under_way.set()
                assert server.await_status("m", number, "ready", "failed")["status"] == "ready"
                self.ready.add(number)
                under_way.set()
                for chosen in (number, self.rng.choice(sorted(self.ready))):
                    self.may_be_live.add(chosen)
                    server.http.put("/models/m/live", json={"version": chosen}).raise_for_status()
                    self.may_be_live = {chosen}

    def check(self, server: Server) -> None:
        if self.may_be_live and (answer := self.ask(server)):
            assert answer in self.may_be_live, (answer, self.may_be_live)
        for number in sorted(self.labels.keys() - self.ready):
            assert server.await_status("m", number, "ready", "failed")["status"] == "ready"
            self.ready.add(self.ask(server, number))

    def ask(self, server: Server, number: int | None = None) -> int:
        answer = server.classify("m", UP, version=number, vector=False)
        assert answer["label"] == self.labels[answer["version"]], answer
        return int(answer["version"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rng = random.Random(given.seed)
    ledger, kills = Ledger(rng), Counter[str]()

    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            server.train("m", up_and_zig())
            ledger.labels[1], ledger.ready, ledger.may_be_live = "up", {1}, {1}
        while kills.total() < given.kills:
            with ThreadPoolExecutor() as pool, Server(folder, job_lease_seconds=LEASE_SECONDS) as server:
                ledger.check(server)
                under_way = threading.Event()
                working = pool.submit(ledger.work, server, under_way)
                under_way.wait(120)
                for target in ["worker"] * (rng.random() < 0.4) + [rng.choice(["server", "both"])]:
                    time.sleep(rng.uniform(0, 0.4))
                    if target == "both":
                        server.kill()
                    else:
                        with suppress(psutil.NoSuchProcess):
                            (until(server.trainers)[0] if target == "worker" else server.process).kill()
                    kills[target] += 1
                working.result()
        with Server(folder) as server:
            ledger.check(server)
            for number in ledger.labels:
                ledger.ask(server, number)
            versions = server.http.get("/models/m").json()["versions"]
            for version in versions:  # those that were stored but never acknowledged must be whole too
                server.await_status("m", version["version"], "ready")
                server.classify("m", UP, version=version["version"], vector=False)
    print(f"{kills.total()} kills {dict(kills)}: all {len(ledger.labels)} acknowledged versions are whole.")


if __name__ == "__main__":
    main()
