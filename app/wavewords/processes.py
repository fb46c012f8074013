"""What every process that the service starts has to do."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    """A child that outlived a killed server would hold its port, or train for nobody."""
    parent = multiprocessing.parent_process()
    if parent is None:
        return

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def limit_native_threads(threads: int) -> None:
    """Call it before numpy is imported: its pools would follow the host's cores, not the CPU quota."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = str(threads)
