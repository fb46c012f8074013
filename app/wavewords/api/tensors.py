"""The inference protocol's wire format: tensors in JSON, or after it as in Triton's binary extension."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt
from starlette.responses import Response

from wavewords.api.json_body import parse_json
from wavewords.engine.arrays import Array, Floats
from wavewords.errors import BadRequest, InvalidInput, shown, validating
from wavewords.limits import Limits
from wavewords.service.replies import to_json

DTYPES = {
    **{f"INT{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"UINT{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
}


class Parameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False


class Input(BaseModel):
    name: Literal["series"]
    shape: list[Annotated[int, Field(ge=1, lt=2**32)]] = Field(min_length=1, max_length=3)
    datatype: str
    parameters: Parameters = Parameters()
    data: Any = None


class Output(BaseModel):
    name: str
    parameters: Parameters = Parameters()


class Inference(BaseModel):
    id: str = ""
    parameters: Parameters = Parameters()
    inputs: list[Input] = Field(min_length=1, max_length=1)
    outputs: list[Output] = Field([], max_length=16)


def read_inference(body: bytes, header_length: str | None, limits: Limits) -> tuple[Inference, Floats]:
    try:
        split = len(body) if header_length is None else max(0, int(header_length))
    except ValueError:
        raise BadRequest(f"Inference-Header-Content-Length is no number: {shown(header_length)}.") from None
    with validating():
        asked = Inference.model_validate(parse_json(body[:split], limits))
    tensor, binary = asked.inputs[0], memoryview(body)[split:]
    if tensor.datatype not in DTYPES:
        raise InvalidInput(f"The datatype must be one of {', '.join(DTYPES)}; got {shown(tensor.datatype)}.")
    count, dtype = math.prod(tensor.shape), np.dtype(DTYPES[tensor.datatype])
    limits.enforce("max_samples", count, "The number of samples")
    limits.enforce(
        "max_series",
        count // tensor.shape[-1] if len(tensor.shape) < 3 else tensor.shape[0],
        "The number of series",
    )
    if tensor.parameters.binary_data_size is None:
        values = _numbers(tensor.data)
    elif tensor.parameters.binary_data_size == len(binary) == count * dtype.itemsize:
        values = np.frombuffer(binary, dtype)
    else:
        raise InvalidInput(
            f"The shape needs {count * dtype.itemsize} bytes of binary data; got {len(binary)}."
        )
    if values.size != count:
        raise InvalidInput(f"The shape {tensor.shape} needs {count} values; got {values.size}.")
    with np.errstate(invalid="ignore"):  # a signalling NaN is a missing sample like any other
        return asked, values.astype(np.float64, copy=False).reshape(tensor.shape)


def _numbers(data: Any) -> Array:
    """Flat or nested, as the protocol allows."""
    try:
        items = data if isinstance(data, np.ndarray) else np.array(data, object)
        if items.dtype != object or set(map(type, items.flat)) <= {int, float, type(None)}:
            return items.astype(np.float64, copy=False)
    except (ValueError, OverflowError):
        pass
    raise InvalidInput("The tensor's data must be a list of numbers, flat or evenly nested.")


def datatype_of(tensor: Array) -> str:
    return {"b": "BOOL", "i": "INT64", "f": "FP32", "O": "BYTES"}[tensor.dtype.kind]


def write_inference(reply: dict[str, Any], asked: Inference, tensors: dict[str, Array]) -> Response:
    wishes = {output.name: output.parameters.binary_data for output in asked.outputs}
    outputs, binary = [], []
    for name, tensor in tensors.items():
        output: dict[str, Any] = {"name": name, "shape": tensor.shape, "datatype": datatype_of(tensor)}
        if asked.parameters.binary_data_output if wishes.get(name) is None else wishes[name]:
            binary.append(_packed(tensor))
            output["parameters"] = {"binary_data_size": len(binary[-1])}
        else:
            output["data"] = tensor.ravel()
        outputs.append(output)
    header = to_json({**reply, "id": asked.id, "outputs": outputs})
    if not binary:
        return Response(header, media_type="application/json")
    headers = {"Inference-Header-Content-Length": str(len(header))}
    return Response(b"".join([header, *binary]), headers=headers, media_type="application/octet-stream")


def _packed(tensor: Array) -> bytes:
    if tensor.dtype != object:
        return tensor.astype(tensor.dtype.newbyteorder("<"), copy=False).tobytes()
    return b"".join(len(text).to_bytes(4, "little") + text for text in map(str.encode, tensor))
