"""The command line. Its modules import the numeric libraries only once a command runs."""

import atexit
import gc
import sys

from wavewords.cli.commands import app
from wavewords.cli.output import complain, tell
from wavewords.cli.wording import advice
from wavewords.errors import WavewordsError

FAILED, UNAVAILABLE = 1, 3  # 2 is a mistake in the command line itself


def main() -> None:
    # Most of a short command goes to imports, whose objects all live on: searching them for cycles is waste.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="wavewords")
    except WavewordsError as error:
        complain(error.detail)
        if error.setting:
            tell(advice(error.setting, error.choices))
        sys.exit(UNAVAILABLE if error.status in (429, 502, 503, 504) else FAILED)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(FAILED)
