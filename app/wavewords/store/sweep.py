"""Deleting the files that a crash left behind."""

import time

from wavewords.store.blobs import PARTIAL
from wavewords.store.keys import FILE_KEY, FILES
from wavewords.store.store import Store

ABANDONED_SECONDS = 600  # longer than any write that has yet to be recorded


def sweep(store: Store) -> None:
    """Delete old partial files, and the files of versions that failed or were never recorded."""
    for key, written in store.blobs.files(PARTIAL).items():
        if is_abandoned(written):
            store.blobs.delete(key)
    for folder in store.blobs.folders():
        with store.skipping_damaged():
            _sweep_model(store, folder)


def is_abandoned(written: float) -> bool:
    return time.time() - written > ABANDONED_SECONDS


def _sweep_model(store: Store, folder: str) -> None:
    record = store.record_in(folder)
    kept = {number for number, one in record.versions.items() if one.pending or one.status == "ready"}
    for key, written in store.blobs.files(folder).items():
        match = FILE_KEY.fullmatch(key)
        if match and match["file"] in FILES and is_abandoned(written):
            number = int(match["number"])
            # A number that this record never gave out is not ours to delete: the true record may be lost.
            if record.sweep_watermark < number <= record.last_number and number not in kept:
                store.blobs.delete(key)
