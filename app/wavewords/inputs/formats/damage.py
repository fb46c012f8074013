"""What a format's library raises for a bad file, as `InvalidInput`."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from wavewords.errors import InvalidInput, WavewordsError
from wavewords.inputs.names import tidy


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Wraps a library's calls. None of them lists what it may raise for damaged bytes."""
    try:
        yield
    except WavewordsError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        said = tidy(str(getattr(error, "error_string", error))).rstrip(".") or type(error).__name__
        raise InvalidInput(
            f"{name}: this {kind} is damaged or cut short ({said}). Save it or send it again."
        ) from None
