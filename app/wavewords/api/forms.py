"""Reading a multipart form from a file."""

import asyncio
from collections.abc import AsyncGenerator
from typing import IO

from starlette.datastructures import FormData, Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from wavewords.errors import BadRequest, shown
from wavewords.limits import MIB, Limits


class _FormParser(MultiPartParser):
    """Notes the closing boundary. Starlette's own parser silently drops a last part that is cut short."""

    spool_max_size = 1 << 16
    ended = False

    def on_end(self) -> None:
        self.ended = True


def parse_form(file: IO[bytes], content_type: str, limits: Limits) -> FormData:
    """Split a form into its parts, which the caller closes with `close_form`. It blocks."""

    async def pieces() -> AsyncGenerator[bytes, None]:
        while piece := file.read(MIB):
            yield piece

    file.seek(0)
    headers = Headers({"content-type": content_type})
    parser = _FormParser(headers, pieces(), max_files=limits.max_files, max_fields=2100)
    try:
        form = asyncio.run(parser.parse())
    except (MultiPartException, ValueError, LookupError) as error:
        raise BadRequest(f"The body cannot be read: {shown(str(error), 200)}.") from None
    if not parser.ended:
        close_form(form)
        raise BadRequest("The form is cut short: it lacks its closing boundary.")
    return form


def close_form(form: FormData) -> None:
    for _, part in form.multi_items():
        if isinstance(part, UploadFile):
            part.file.close()
