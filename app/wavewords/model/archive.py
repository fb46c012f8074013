"""An npz file of plain arrays with a JSON manifest. Nothing in it is ever executed."""

import io
import math
import zipfile
from typing import Any

import numpy as np
import orjson

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidBundle, WavewordsError, shown
from wavewords.limits import Limits

FORMAT = 2
MANIFEST = "manifest.json"
MAX_MEMBERS = 1000


def write_archive(manifest: dict[str, Any], arrays: dict[str, Array]) -> bytes:
    """The same content always gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), orjson.dumps({"format": FORMAT, **manifest}))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
    return buffer.getvalue()


def read_archive(content: bytes, limits: Limits | None = None) -> tuple[dict[str, Any], dict[str, Array]]:
    """`limits` are for a file from outside: what the store holds opens whatever they are today."""
    try:
        # zipfile builds an object for each member before anything can count them.
        _check(not limits or content.count(b"PK\x01\x02") < MAX_MEMBERS, "it has too many members")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            _check(all(one.compress_type in (0, 8) for one in members), "it is neither stored nor deflated")
            if limits:
                size = sum(one.file_size for one in members)
                limits.enforce("max_model_bytes", size, "The bundle's unpacked size in bytes")
            manifest = _read_manifest(archive, limits)
            arrays = [one for one in members if one.filename != MANIFEST]
            return manifest, {one.filename.removesuffix(".npy"): _read_array(archive, one) for one in arrays}
    except WavewordsError:
        raise
    except Exception as error:  # zipfile, zlib and numpy's header parser each raise several kinds
        cause = shown(str(error), 120)
        raise InvalidBundle(f"The bundle is damaged, cut short, or no bundle at all: {cause}.") from error


def _read_manifest(archive: zipfile.ZipFile, limits: Limits | None) -> dict[str, Any]:
    with archive.open(MANIFEST) as member:
        text = member.read(archive.getinfo(MANIFEST).file_size)  # unbounded, it would unpack past that
    if limits:
        limits.enforce_json(text)
    manifest: dict[str, Any] = orjson.loads(text)
    number = manifest.pop("format")
    _check(type(number) is int and number >= 1, "it has no format number")
    if number > FORMAT:
        raise InvalidBundle(
            f"The bundle has format {number}, and this release reads up to {FORMAT}. Upgrade Wavewords.",
            code="newer_format",
        )
    return manifest


def _read_array(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Array:
    with archive.open(info) as member:
        np.lib.format.read_magic(member)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(member)
        _check(dtype.kind in "biuf" and not fortran, "an array is not plain numbers")
        # numpy allocates what the header claims before it reads a byte.
        claimed = member.tell() + math.prod(shape) * dtype.itemsize
        _check(claimed == info.file_size, "an array is not the size that it claims")
        member.seek(0)
        array: Array = np.lib.format.read_array(member, allow_pickle=False)
        return array


def _check(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
