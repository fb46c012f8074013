"""Writing a user's file."""

import os
import uuid
from pathlib import Path


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file in one step, so that a write which fails leaves the old one as it was."""
    target = Path(path).resolve()
    staged = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        staged.write_bytes(content)
        staged.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        staged.unlink(missing_ok=True)
