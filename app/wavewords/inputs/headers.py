"""The words that headers use for times, labels, sources and the like."""

import re
from functools import lru_cache

from wavewords.inputs.names import parts

_SPELLINGS = {
    1: "s sec secs second seconds",
    10**3: "ms msec milli millis millisecond milliseconds",
    10**6: "us usec μs micro micros microsecond microseconds",
    10**9: "ns nsec nano nanos nsecs nanosec nanosecond nanoseconds",
    1 / 60: "min mins minute minutes",
    1 / 3600: "h hr hour hours",
    1 / 86400: "d day days",
}
TIME_UNITS = {word: ticks for ticks, words in _SPELLINGS.items() for word in words.split()}  # in a second
EPOCHS = (946_684_800, 4_102_444_800)  # the years 2000 to 2100, in Unix time
RATE = re.compile(r"(.*\.)?(fs|sr|srate|sfreq|sampl(e|ing)_?(rate|freq(uency)?))", re.I)  # beside samples
TOTALS = {"total", "totals", "sum", "mean", "average", "min", "max"}  # that head a spreadsheet's last rows

_WORDS = {  # each in order of preference
    "label": "label labels class target class_label",
    "id": "id series series_id sample_id instance instances instance_id segment_id window_id recording_id",
    "source": "source source_id device device_id subject subject_id user user_id person participant",
    "time": "timestamp time_stamp datetime date_time time ts t unix_time epoch date elapsed elapsed_time "
    "seconds_elapsed seconds millis milliseconds micros microseconds timestep time_step step timepoints "
    "x_value",
    "counter": "index idx row sample sample_index sample_no sample_number frame counter unnamed:_0 "
    "packet packet_id packet_no message_id frame_id seq sequence",
}
_MEANINGS = {word: (role, at) for role, words in _WORDS.items() for at, word in enumerate(words.split())}
_SUFFIX = re.compile(rf"_?({'|'.join(TIME_UNITS)}|utc)")


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """A header in lower case, without its unit: `deviceId` and `Device-ID` are `device_id`."""
    return re.sub(r"[-.]", "_", parts(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-zD])", " ", name))[0]).strip("_")


@lru_cache(maxsize=4096)
def meaning(name: str) -> tuple[str, int] | None:
    """The role that a header names, and its rank among the headers that do."""
    base, unit = words(name), parts(name)[1]
    for word in ("timestamp", "time_stamp", "time", "t_", "ts_", "elapsed", "epoch"):
        if base.startswith(word) and _SUFFIX.fullmatch(base.removeprefix(word)):
            base = word.rstrip("_")
    return None if base == "t" and unit and unit not in TIME_UNITS else _MEANINGS.get(base)


def role_of(name: str) -> str | None:
    return (meaning(name) or [None])[0]
