"""The clock of `papers_speed`'s race. As a program it times aeon's BOSSEnsemble, in aeon's own environment.

PYTHON -m benchmarks.papers_peer DATA/ucr NAME
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import DataSet, data_sets


def clock(make: Callable[[], Any], data: DataSet) -> dict[str, float]:
    """CPU seconds, after a small fit that compiles every loop."""
    train, test = np.array(data.train.series), np.array(data.test.series)
    some = np.random.default_rng(0).permutation(len(train))[:20]
    make().fit(train[some], np.arange(len(some)) % 2).predict(test[:2])
    began = time.process_time()
    model = make().fit(train, data.train.labels)
    fitted = time.process_time()
    accuracy = float(np.mean(model.predict(test) == data.test.labels))
    return {"train": fitted - began, "predict": time.process_time() - fitted, "accuracy": accuracy}


if __name__ == "__main__":
    from aeon.classification.dictionary_based import BOSSEnsemble
    from threadpoolctl import threadpool_limits

    (data,) = data_sets(Path(sys.argv[1]), [sys.argv[2]])
    with threadpool_limits(1):
        print(json.dumps(clock(lambda: BOSSEnsemble(random_state=0, n_jobs=1), data)))
