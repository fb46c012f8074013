"""The Open Inference Protocol, through Triton's own client."""

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.signals import UP, ZIG, up_and_zig


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(server.await_ready().url.removeprefix("http://")) as connected:
        yield connected


def tensor(array, **options):
    series = triton.InferInput("series", array.shape, np_to_triton_dtype(array.dtype))
    series.set_data_from_numpy(array, **options)
    return [series]


def test_health_and_metadata(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("m") and client.is_model_ready("m", "1")
    assert not client.is_model_ready("m", "9") and not client.is_model_ready("none")
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    metadata = client.get_model_metadata("m")
    assert (metadata["versions"], metadata["inputs"][0]["name"]) == (["1"], "series")


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("shape", [(2, 32), (2, 1, 32)])
def test_default_settings_give_the_answers_of_classify(server, client, dtype, shape):
    result = client.infer("m", tensor(np.array([UP, ZIG], dtype).reshape(shape)), request_id="42")
    expected = server.classify("m", ZIG)
    assert result.get_response()["id"] == "42"
    assert result.as_numpy("label").tolist() == [b"up", b"zig"]
    assert result.as_numpy("vector")[1].tolist() == expected["vector"]
    assert result.as_numpy("probabilities")[1] == pytest.approx(list(expected["probabilities"].values()))


def test_json_tensors_and_chosen_outputs(server, client, name):
    server.train(name, up_and_zig((10, -1)))
    outputs = [triton.InferRequestedOutput("label", binary_data=False)]
    series = tensor(np.array(UP, float), binary_data=False)
    result = client.infer(name, series, "1", outputs, request_compression_algorithm="gzip")
    assert result.get_response()["outputs"] == [
        {"name": "label", "shape": [1], "datatype": "INT64", "data": [10]}
    ]


def test_errors_have_the_protocols_shape(client):
    with pytest.raises(InferenceServerException, match="16 to 64"):
        client.infer("m", tensor(np.zeros((1, 3))))


@pytest.mark.parametrize(
    "change",
    [{"shape": [1, 31]}, {"datatype": "BYTES"}, {"data": [True] * 32}, {"data": [[1], 2]}, {"name": "x"}],
)
def test_a_bad_tensor_is_refused(server, change):
    series = {"name": "series", "shape": [1, 32], "datatype": "FP32", "data": UP, **change}
    reply = server.http.post("/v2/models/m/infer", json={"inputs": [series]})
    assert (reply.status_code, list(reply.json())) == (422, ["error"])
