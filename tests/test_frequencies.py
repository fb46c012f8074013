"""Every front names the frequencies that decided, from a bundle that has been through its file."""

import subprocess

import numpy as np
import pytest

import wavewords
from tests.servers import WAVEWORDS, environment
from tests.signals import RATE, hum
from wavewords.errors import InvalidInput


def test_http_python_and_the_command_line_name_the_tone_in_hertz(server, name, tmp_path):
    rng = np.random.default_rng(0)
    series = np.concatenate([hum(hertz, 12, rng) for hertz in (1000, 2500)])[:, 0].round(3)
    server.train(name, {"series": series.tolist(), "labels": ["low"] * 12 + ["high"] * 12}, sample_rate=RATE)
    probe = hum(2500, 1, rng)[0].round(3)
    assert "frequencies" not in server.classify(name, probe[0].tolist())
    found = server.classify(name, probe[0].tolist(), explain=True)["frequencies"]
    low, high = found["bands"][0]["low"], found["bands"][0]["high"]
    assert found["unit"] == "Hz" and 2400 < low < 2500 < high < 2600
    assert np.shape(found["relevance"]) == (1, len(found["edges"]) - 1)

    (tmp_path / "m.npz").write_bytes(server.http.get(f"/models/{name}/versions/1/bundle").content)
    assert wavewords.load(tmp_path / "m.npz").explain_frequencies(probe) == [found]

    with pytest.raises(InvalidInput, match="the model's 8000 Hz"):
        wavewords.load(tmp_path / "m.npz").explain_frequencies(probe, 2 * RATE)

    np.savetxt(tmp_path / "two.csv", [probe[0], series[0]], "%.3f", ",")
    command = [*WAVEWORDS, "classify", "m.npz", "two.csv", "--explain", "--csv"]
    shown = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert f"{low:.5g} to {high:.5g} Hz" in shown.stdout.splitlines()[1], shown.stderr


def test_without_a_rate_frequencies_are_in_cycles_per_sample():
    rng = np.random.default_rng(0)
    X = np.concatenate([hum(hertz, 12, rng) for hertz in (1000, 2500)])
    model = wavewords.WaveWordsClassifier().fit(X, np.arange(24) // 12)
    (bare,), (in_hertz,) = model.explain_frequencies(X[:1]), model.explain_frequencies(X[:1], RATE)
    assert (bare["unit"], in_hertz["unit"]) == ("cycles per sample", "Hz")
    assert bare["bands"][0]["low"] < 1000 / RATE < bare["bands"][0]["high"]
    assert in_hertz["bands"][0]["low"] == bare["bands"][0]["low"] * RATE
    with pytest.raises(InvalidInput, match="sample_rate"):
        model.explain_frequencies(X[:1], 0)
