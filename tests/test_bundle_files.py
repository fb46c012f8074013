"""A bundle as a file: saved by an estimator or exported by a server, and used by either."""

import resource

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import wavewords
from tests.signals import UP, ZIG, noisy, up_and_zig
from wavewords import WaveWordsClassifier
from wavewords.errors import InvalidBundle

X = np.array(up_and_zig()["series"])
PROBES = [noisy(UP, 50), noisy(ZIG, 51), (40 * np.array(ZIG)).tolist()]


@pytest.mark.parametrize(
    ("labels", "method"),
    [
        (["up", "zig"], "multibrief"),
        ([-1, 7], "brief"),
        ([False, True], "multibrief"),
        ([1.0, 2.0], "wavelet"),
    ],
)
def test_a_saved_estimator_answers_alike_when_loaded_and_on_a_server(server, name, tmp_path, labels, method):
    fitted, path = WaveWordsClassifier(method).fit(X, np.repeat(labels, 4)), tmp_path / "m.npz"
    fitted.save(path)
    loaded = wavewords.load(path)
    assert loaded.predict(PROBES[:2]).tolist() == labels
    assert np.array_equal(loaded.predict_proba(PROBES), fitted.predict_proba(PROBES))
    version = server.http.post(f"/models/{name}/versions", files={"file": path.read_bytes()}).json()
    assert version["live"] and version["report"] == fitted.report_ == loaded.report_
    for series, probabilities in zip(PROBES, fitted.predict_proba(PROBES), strict=True):
        assert list(server.classify(name, series)["probabilities"].values()) == pytest.approx(probabilities)
    assert clone(loaded).fit(X, np.repeat(labels, 4)).options_ == fitted.options_


def test_an_exported_bundle_loads_and_saves_unchanged(server, tmp_path):
    (tmp_path / "m.npz").write_bytes(exported := server.http.get("/models/m/versions/1/bundle").content)
    model = wavewords.load(str(tmp_path / "m.npz"))
    assert model.novelty(PROBES).tolist() == [server.classify("m", one)["novelty"] for one in PROBES]
    model.save(tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == exported


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    path, limits = tmp_path / "m.npz", resource.getrlimit(resource.RLIMIT_FSIZE)
    fitted = WaveWordsClassifier().fit(X, np.repeat(np.array([1, 2**63 + 1], np.uint64), 4))
    fitted.save(path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"m\.npz"):
            fitted.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert wavewords.load(path).predict(X[-1:]).tolist() == [2**63 + 1]
    assert list(tmp_path.iterdir()) == [path]


def test_only_a_fitted_estimator_saves_and_only_a_bundle_loads(tmp_path):
    with pytest.raises(NotFittedError):
        WaveWordsClassifier().save(tmp_path / "m.npz")
    np.savez(tmp_path / "m.npz", X=X)
    with pytest.raises(InvalidBundle):
        wavewords.load(tmp_path / "m.npz")
