"""The pages: static files that call the public API, so they need no key themselves."""

from pathlib import Path

from fastapi import APIRouter, Response

from wavewords.errors import NotFound, shown

# Stated here because `mimetypes` follows the host's settings, and a module of the wrong type does not run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def index() -> Response:
    return static("index.html")


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _FILES:
        raise NotFound(f"The pages have no file {shown(name)}.")
    path = _FILES[name]
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix], headers=_HEADERS)
