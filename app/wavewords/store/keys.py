"""The key of each file in the store. docs/format.md draws the layout."""

import re
from typing import Literal

from wavewords.names import check_name

FileName = Literal["bundle.npz", "details.json", "examples.json", "seen.npz"]

FILES: tuple[FileName, ...] = ("bundle.npz", "details.json", "examples.json", "seen.npz")
JOBS = ".jobs"
JOB_KEY = re.compile(r"\.jobs/(?P<folder>.+)\.(?P<number>\d+)\.npz")
FILE_KEY = re.compile(r"(?P<folder>[^/]+)/(?P<number>\d+)/(?P<file>[^/]+)")


def model_folder(name: str) -> str:
    check_name(name)
    return name.lower()


def record_key(name: str) -> str:
    return f"{model_folder(name)}/model.json"


def last_number_key(name: str) -> str:
    return f"{model_folder(name)}/last-number"


def file_key(name: str, number: int, file: FileName) -> str:
    return f"{model_folder(name)}/{number}/{file}"


def job_key(name: str, number: int) -> str:
    return f"{JOBS}/{model_folder(name)}.{number}.npz"
