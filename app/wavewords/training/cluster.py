"""Training on Celery. A message only says that a job waits: the store holds the job and who has it."""

import logging
import queue
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

from celery import Celery
from celery.signals import setup_logging, worker_shutting_down
from kombu.exceptions import OperationalError

from wavewords.errors import WavewordsError
from wavewords.logs import configure_logs, log
from wavewords.settings import Settings
from wavewords.store.store import Store
from wavewords.training.runner import Attempt
from wavewords.training.watch import watch_queue
from wavewords.training.worker import Worker

TASK = "wavewords.train"


class Broker:
    """Tells the workers of new jobs. If Redis is down they find them in the store later."""

    def __init__(self, settings: Settings) -> None:
        assert settings.broker_url
        url = settings.broker_url.get_secret_value()
        self.app = Celery("wavewords", broker=url)
        if url.lower().startswith("rediss://"):  # kombu would take any certificate. The URL's options win.
            self.app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
        self.app.conf.update(
            task_default_queue="wavewords",
            task_ignore_result=True,
            task_acks_late=True,
            task_reject_on_worker_lost=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                "socket_connect_timeout": 2,
                "socket_timeout": 5,
                # An acknowledgement that Redis misses would take up the worker's one slot for good.
                "ack_emulation": False,
            },
        )
        self._sender = ThreadPoolExecutor(1)  # so that no request waits for Redis

    def start(self) -> None:
        pass

    def announce(self, name: str, number: int) -> None:
        self._sender.submit(self.send, name, number)

    def stop(self) -> None:
        self._sender.shutdown(wait=False, cancel_futures=True)

    def send(self, name: str, number: int) -> None:
        try:
            with self.app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                self.app.send_task(TASK, (name, number), connection=connection, retry=False, expires=600)
        except Exception as error:  # kombu and redis each have several kinds
            # Other messages may quote the URL, and so its password.
            cause = str(error) if isinstance(error, OperationalError) else type(error).__name__
            log("the broker cannot be reached", logging.WARNING, cause=cause)


def run_worker(settings: Settings) -> None:
    """Run `wavewords worker`: train until told to stop, then put running jobs back in the queue."""
    store, broker, stop = Store(settings.models), Broker(settings), threading.Event()
    store.prepare()
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for _ in range(settings.trainers):
        idle.put(Worker(settings))

    def train(name: str, number: int) -> None:
        worker = idle.get()
        try:
            Attempt(store, name, number, worker, stop).run()
        except WavewordsError as error:  # the job is still in the store, and will be announced again
            log("the job cannot be run now", logging.WARNING, model=name, version=number, cause=error.detail)
        finally:
            idle.put(worker)

    def announce_again(jobs: list[tuple[str, int]]) -> bool:
        """Announce the waiting jobs again, in case a message or a worker was lost."""
        for job in jobs[: idle.qsize()]:
            broker.send(*job)
        return False

    broker.app.task(name=TASK)(train)
    setup_logging.connect(lambda **_: configure_logs(settings.log_level), weak=False)
    worker_shutting_down.connect(lambda **_: stop.set(), weak=False)
    threading.Thread(
        target=watch_queue, args=(store, announce_again, threading.Event(), stop), daemon=True
    ).start()
    try:
        # Threads are enough: each only watches over a process of its own, which may start more.
        broker.app.Worker(
            pool="threads",
            concurrency=settings.trainers,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
        ).start()
    finally:
        stop.set()
        for _ in range(settings.trainers):
            idle.get().stop()
