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

SMALL_BYTES = 1 << 17
LISTS = ("labels", "sources", "columns", "channels")  # as text: JSON, joined by commas, or repeated
_SPELLINGS = {"true": "1", "false": "0"}


@dataclass
class Body:
    query: bytes
    settings: Settings
    size: int = 0
    content: IO[bytes] | None = None
    form: FormData | None = None

    @property
    def small(self) -> bool:
        """A file never is, as it may unpack to any size."""
        return self.size <= SMALL_BYTES and self.form is None

    def read(self) -> bytes:
        if self.content is None:
            raise BadRequest("This route takes JSON, not a form.")
        return self.content.read()

    def fields(self) -> dict[str, Any]:
        """Parses the body, which for a large one is work for a thread. Files come as `series`."""
        query = self._text_fields(parse_qsl(self.query.decode("latin-1"))) if self.query else {}
        fields = self._json_fields() if self.form is None else self._form_fields(self.form)
        for name in query.keys() & fields.keys():
            _check_same(name, query[name], fields[name])
        return query | fields

    def _json_fields(self) -> dict[str, Any]:
        parsed = parse_json(self.read(), self.settings) if self.size or not self.query else {}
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
        given: dict[str, list[str]] = {}
        for name, text in pairs:
            given.setdefault(name, []).append(text)
        return {name: self._text_value(name, texts) for name, texts in given.items() if any(texts)}

    def _text_value(self, name: str, texts: list[str]) -> Any:
        if name not in LISTS:
            for other in texts[1:]:
                _check_same(name, texts[0], other)
            return texts[0]
        if len(texts) > 1:
            return texts
        if texts[0].lstrip().startswith("["):
            return parse_json(texts[0].encode(errors="replace"), self.settings)
        return [text.strip() for text in texts[0].split(",")]


class _FormParser(MultiPartParser):
    """Starlette's own drops, without a word, the last part of a form that is cut short."""

    spool_max_size = 1 << 16
    ended = False

    def on_end(self) -> None:
        self.ended = True


def _check_same(name: str, *values: object) -> None:
    if len({_SPELLINGS.get(text.lower(), text) for text in map(str, values)}) > 1:
        raise InvalidInput(f"{shown(name)} is given twice, with different values. Send it once.")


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
                parser = _FormParser(request.headers, pieces, max_files=settings.max_files, max_fields=2100)
                body.form = await parser.parse()
                if not parser.ended:
                    await body.form.close()
                    raise BadRequest("The form is cut short: it lacks its closing boundary.")
            else:
                async for piece in pieces:
                    spool.write(piece)
                spool.seek(0)
                body.content = spool
        except (MultiPartException, ValueError, LookupError, zlib.error) as error:
            raise BadRequest(f"The body cannot be read: {shown(str(error), 200)}.") from None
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
