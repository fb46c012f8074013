"""A request's query and its body, JSON or a form with files, as one set of fields."""

import asyncio
import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import parse_qsl

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from wavewords.api.json_body import parse_json
from wavewords.errors import BadRequest, BodyTooLarge, InvalidInput, StorageFull, shown
from wavewords.inputs.dataset import Files, Upload
from wavewords.inputs.read import is_device_payload
from wavewords.limits import MIB
from wavewords.settings import Settings

LISTS = ("labels", "sources")  # in a form or a query: JSON, separated by commas, or repeated


@dataclass
class Body:
    query: bytes
    settings: Settings
    size: int = 0
    content: IO[bytes] | None = None
    form: FormData | None = None

    def read(self) -> bytes:
        if self.content is None:
            raise BadRequest("This route takes JSON, not a form.")
        return self.content.read()

    def fields(self) -> dict[str, Any]:
        """Parses the body, which for a large one is work for a thread. Files come as `series`."""
        query = self._text_fields(parse_qsl(self.query.decode("latin-1"))) if self.query else {}
        fields = self._json_fields() if self.form is None else self._form_fields(self.form)
        for name in query.keys() & fields.keys():
            if str(query[name]).lower() != str(fields[name]).lower():
                raise InvalidInput(f"{shown(name)} differs between the query and the body. Send it once.")
        return query | fields

    def _json_fields(self) -> dict[str, Any]:
        parsed = parse_json(self.read(), self.settings)
        if not isinstance(parsed, dict) or ("series" not in parsed and is_device_payload(parsed)):
            return {"series": parsed}
        return parsed

    def _form_fields(self, form: FormData) -> dict[str, Any]:
        parts = form.multi_items()
        files = [part for name, part in parts if name == "file" and isinstance(part, UploadFile)]
        texts = [(name, part) for name, part in parts if isinstance(part, str)]
        if not files or len(files) + len(texts) < len(parts):
            raise InvalidInput("Send each file as a part named 'file', as in: curl -F file=@data.csv")
        uploads = [Upload(file.filename or "file", file.file) for file in files]
        return {**self._text_fields(texts), "series": Files(uploads)}

    def _text_fields(self, pairs: list[tuple[str, str]]) -> dict[str, Any]:
        fields: dict[str, Any] = {name: text for name, text in pairs if text}
        for name in fields.keys() & LISTS:
            texts = [text for other, text in pairs if other == name]
            if len(texts) > 1:
                fields[name] = texts
            elif texts[0].lstrip().startswith("["):
                fields[name] = parse_json(texts[0].encode(errors="replace"), self.settings)
            else:
                fields[name] = [text.strip() for text in texts[0].split(",")]
        return fields


@asynccontextmanager
async def received(request: Request, settings: Settings, limit: str) -> AsyncIterator[Body]:
    """Takes in a body of at most the setting `limit`. A large one waits on disk, not in memory."""
    headers = request.scope["header_map"]
    _check_size(int(headers.get(b"content-length", 0)), settings, limit)
    body = Body(request.scope["query_string"], settings)
    pieces = _pieces(request, body, limit)
    with SpooledTemporaryFile(MIB) as spool:
        try:
            if headers.get(b"content-type", b"").lower().startswith(b"multipart/form-data"):
                parser = MultiPartParser(
                    request.headers, pieces, max_files=settings.max_files, max_fields=2100
                )
                parser.spool_max_size = 1 << 16
                body.form = await parser.parse()
            else:
                async for piece in pieces:
                    spool.write(piece)
                spool.seek(0)
                body.content = spool
        except (MultiPartException, ValueError, LookupError, zlib.error) as error:
            raise BadRequest(f"The body cannot be read: {shown(str(error), 200)}.") from None
        except TimeoutError:
            raise BadRequest(
                "The body stopped arriving. Check its Content-Length.", code="body_timeout"
            ) from None
        except OSError as error:
            raise StorageFull(f"The body does not fit in the temporary folder: {error.strerror}.") from None
        try:
            yield body
        finally:
            if body.form is not None:
                await body.form.close()


async def _pieces(request: Request, body: Body, limit: str) -> AsyncGenerator[bytes, None]:
    encoding = request.scope["header_map"].get(b"content-encoding", b"identity").lower()
    if encoding not in (b"identity", b"gzip", b"deflate"):
        raise BadRequest(f"Content-Encoding may be gzip or deflate, not {shown(encoding.decode('latin-1'))}.")
    inflater = None if encoding == b"identity" else zlib.decompressobj(32 + zlib.MAX_WBITS)
    more, sent = True, 0
    while more:
        async with asyncio.timeout(body.settings.body_timeout_seconds):
            message = await request.receive()
        if message["type"] != "http.request":
            raise BadRequest("The connection closed before the body was whole.")
        piece, more = message.get("body", b""), message.get("more_body", False)
        sent += len(piece)
        _check_size(sent, body.settings, limit)
        while piece and not (inflater and inflater.eof):
            plain, piece = (
                (inflater.decompress(piece, MIB), inflater.unconsumed_tail) if inflater else (piece, b"")
            )
            body.size += len(plain)
            _check_size(body.size, body.settings, limit)
            yield plain
            if piece:
                await asyncio.sleep(0)  # a little input may unpack to a lot: let others run


def _check_size(size: int, settings: Settings, limit: str) -> None:
    if size > getattr(settings, limit):
        raise BodyTooLarge(
            f"The body is over this route's limit of {getattr(settings, limit):,} bytes. "
            f"Send less, or raise WAVEWORDS_{limit.upper()}."
        )
