"""Which versions `auto` makes live."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.engine.fitting import waves
from tests.signals import up_and_zig

PERIODS = {"a": 6, "b": 9, "c": 14, "d": 22, "e": 40}


def data(seed, labels="abcd", each=15, names="xy", noise=1.1, gain=1):
    """A training request of generated waves. Each seed gives other series."""
    rng = np.random.default_rng(seed)
    parts = [waves(PERIODS[label], each, rng, channels=2, length=64, noise=noise) for label in labels]
    series = [dict(zip(names, one.tolist(), strict=True)) for one in gain * np.concatenate(parts)]
    return {"series": series, "labels": [label for label in labels for _ in range(each)], "sample_rate": 50}


def joined(first, second):
    return first | {field: first[field] + second[field] for field in ("series", "labels")}


def shuffled(request, share=1):
    rng, labels = np.random.default_rng(0), np.array(request["labels"])
    rows = np.flatnonzero(rng.random(len(labels)) < share)
    labels[rows] = rng.permutation(labels[rows])
    return request | {"labels": labels.tolist()}


FIRST, WEAK = data(0), {"options": {"groups": 1}}
HELD_BACK = {
    "shuffled labels": (shuffled(FIRST), "chance|majority"),
    "shuffled labels on other series": (shuffled(data(1)), "chance|majority"),
    "some shuffled labels": (shuffled(FIRST, 0.4), "neither had seen"),
    "one series a class": (data(1, each=1), "held out"),
    "one source a class": (FIRST | {"sources": FIRST["labels"]}, "held out"),
    "two of four classes": (data(1, "ab"), "lacks the classes 'c', 'd'"),
    "other classes": (FIRST | {"labels": [label.upper() for label in FIRST["labels"]]}, "lacks"),
    "integer labels": (FIRST | {"labels": [ord(label) for label in FIRST["labels"]]}, "an integer, not text"),
    "other channels": (data(1, names="xz"), "needs the channel 'z'"),
    "longer series": (
        FIRST | {"series": [{"x": one["x"] * 3, "y": one["y"] * 3} for one in FIRST["series"]]},
        "samples",
    ),
    "another rate": (FIRST | {"sample_rate": 100}, "100 Hz"),
    "swapped labels": (data(1) | {"labels": FIRST["labels"][::-1]}, "swapped"),
    "another scale": (data(1, gain=10), "level or scale"),
    "one series of a class": (joined(data(1, "abc"), data(2, "d", each=1)), "too few series of 'd'"),
    "a part of the same data": (
        FIRST | {field: FIRST[field][::3] for field in ("series", "labels")},
        "nothing new",
    ),
    "a worse method": (FIRST | WEAK, "neither had seen"),
    "a worse method on other series": (data(1, each=30) | WEAK, "neither had seen"),
}
GO_LIVE = {
    "the same data": FIRST | {"seed": 1},
    "more data": joined(FIRST, data(1)),
    "other data": data(1),
    "more and harder data": joined(FIRST, data(1, noise=2.5)),
    "a new class": joined(FIRST, data(1, "e")),
    "sources": FIRST | {"sources": [at % 3 for at in range(60)]},
}


@pytest.fixture(scope="module")
def first(server):
    """The name of a model whose first version stays live."""
    return server.train("first", FIRST)["model"]


@pytest.mark.parametrize("case", HELD_BACK)
def test_auto_holds_back(server, first, case):
    request, reasons = HELD_BACK[case]
    held = server.train(first, request)
    assert not held["live"] and f"/models/{first}/live" in held["promotion"]
    assert any(reason in held["promotion"] for reason in reasons.split("|")), held["promotion"]


def test_promote_true_overrides_the_rule(server, name):
    server.train(name, FIRST)
    assert server.train(name, shuffled(data(1, "ab")), promote=True)["live"]


@pytest.mark.parametrize("case", GO_LIVE)
def test_auto_makes_live(server, name, case):
    server.train(name, FIRST)
    assert server.train(name, GO_LIVE[case])["promotion"] is None


def test_channels_in_another_order_are_trained_in_the_live_one(server, name):
    server.train(name, FIRST)
    turned = data(1)
    turned["series"] = [{"y": one["y"], "x": one["x"]} for one in turned["series"]]
    version = server.train(name, turned)
    assert version["live"] and version["summary"]["channels"] == ["x", "y"]


def test_corrected_labels_go_live(server, name):
    server.train(name, shuffled(FIRST, 0.3))
    assert server.train(name, FIRST)["live"]


def test_an_honest_figure_with_sources_displaces_a_flattering_one_without(server, name):
    rng, sources = np.random.default_rng(0), np.arange(160) // 10

    def machines(seed):
        """Each machine has a hum of its own, which gives its class away. The class's own wave is weak."""
        rng = np.random.default_rng(seed)
        parts = [
            (waves(hum, 10, rng), waves(8 + 8 * (at % 2), 10, rng, noise=2)) for at, hum in enumerate(hums)
        ]
        return {
            "series": np.concatenate([2 * a + b for a, b in parts]).tolist(),
            "labels": (sources % 2).tolist(),
        }

    hums = rng.uniform(2.2, 6, 16)
    first = server.train(name, machines(1))
    second = server.train(name, machines(2), sources=sources.tolist())
    assert second["live"] and second["accuracy"] < first["accuracy"]


def test_a_live_version_that_was_never_validated_holds_back_no_sound_successor(server, name):
    misread = {"series": np.random.default_rng(0).normal(size=(2, 24, 30)).tolist(), "labels": [1, 2]}
    assert server.train(name, misread)["accuracy"] is None
    assert not server.train(name, shuffled(FIRST))["live"]
    assert server.train(name, FIRST)["live"]


def test_corrections_or_chance_do_not_displace_a_version_that_was_never_validated(server, name):
    server.train(name, FIRST, sources=FIRST["labels"])
    assert "lacks" in server.train(name, data(1, "ab"))["promotion"]
    assert "no better than chance" in server.train(name, shuffled(FIRST))["promotion"]


def test_imported_versions_are_judged_too(server, name):
    def imported(request):
        number = server.train(f"{name}-lab", request)["version"]
        bundle = server.http.get(f"/models/{name}-lab/versions/{number}/bundle").content
        return server.http.post(f"/models/{name}/versions", files={"file": bundle}).json()

    assert imported(data(0, each=30))["live"]
    assert "clearly below" in imported(shuffled(data(0, each=30), 0.5))["promotion"]
    assert "level or scale" in imported(data(2, each=30, gain=100))["promotion"]
    assert "neither had seen" in server.train(name, data(1, each=30) | WEAK)["promotion"]
    assert server.train(name, joined(data(0, each=30), data(1)))["live"]


def test_a_version_of_the_first_release_yields_to_its_equal_and_not_to_chance(start, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "format" / "1" / "store", tmp_path / "models")
    server = start()
    assert not server.train("Pump", shuffled(up_and_zig(copies=10)))["live"]
    assert server.train("Pump", up_and_zig())["live"]
