"""Generated files in the binary formats, and archives of them."""

import io
import tarfile
import zipfile

import cbor2
import numpy as np
import scipy.io
import soundfile

from wavewords.inputs.dataset import Files, Upload


def written(write):
    write(out := io.BytesIO())
    return out.getvalue()


def npy(array):
    return written(lambda out: np.save(out, array))


def npz(**arrays):
    return written(lambda out: np.savez_compressed(out, **arrays))


def mat(compressed=False, **variables):
    return written(lambda out: scipy.io.savemat(out, variables, do_compression=compressed))


def sound(samples, rate=8000, kind="WAV", depth="PCM_16"):
    return written(lambda out: soundfile.write(out, samples, rate, depth, format=kind))


def acquisition(rows, interval=10):
    sensors = [{"name": name, "units": "m/s2"} for name in "xyz"[: len(rows[0])]]
    payload = {"device_type": "board", "interval_ms": interval, "sensors": sensors, "values": rows.tolist()}
    return {"protected": {"ver": "v1", "alg": "none"}, "signature": "0" * 64, "payload": payload}


def cbor(rows):
    return cbor2.dumps(acquisition(rows))


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for path, content in members.items():
            archive.writestr(zipfile.ZipInfo(path), content, method)
    return out.getvalue()


def tarred(members, mode="w:gz"):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for path, content in members.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(_bytes(content))
            archive.addfile(entry, io.BytesIO(_bytes(content)))
    return out.getvalue()


def named(contents):
    return Files([Upload(name, io.BytesIO(_bytes(content))) for name, content in contents.items()])


def folder(members):
    return named({"data.zip": zipped(members, zipfile.ZIP_STORED)})
