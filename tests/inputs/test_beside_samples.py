"""What stands beside the samples: a rate, a label, a source, a path."""

import json

import numpy as np
import pytest

from tests.inputs.helpers import LIMITS, batch, labels, model, noise, question, refusal, train
from tests.inputs.packing import folder, mat, named, npz, sound
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import read_labelled

X = noise(400) / 50


def lines(**more):
    rows = [
        {"series": X.tolist(), "label": "ab"[at % 2], "machine": f"m{at // 2}", **more} for at in range(4)
    ]
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_rate_beside_a_series_is_used_and_other_fields_are_named():
    data = train(lines(sample_rate=200))
    assert data.signature.sample_rate == 200 and "Ignored 'machine'" in data.notes[0]
    (found,) = batch(json.dumps({"series": X.tolist(), "sample_rate": 100}), data.signature)
    assert found.values.shape == (1, 800)


def test_source_column_names_a_field_beside_a_series():
    assert train(lines(), source_column="machine").sources.tolist() == [0, 0, 1, 1]
    assert "'nonsense' is missing" in refusal(train, lines(), source_column="nonsense")


@pytest.mark.parametrize("save", [npz, mat])
def test_one_label_and_one_machine_may_be_variables(save):
    members = {f"day{at}/{at}.bin": save(x=X, label="ab"[at % 2], machine=f"m{at // 2}") for at in range(4)}
    data = train(folder(members))
    assert (labels(data), data.sources.tolist()) == (list("abab"), [0, 0, 1, 1])


def tree(*paths):
    return folder(dict.fromkeys(paths, sound(X)))


def test_a_remembered_pattern_applies_only_where_it_finds_the_models_labels():
    paths = [f"data/{label}/{machine}/1.wav" for label in ("ok", "worn") for machine in ("m1", "m2")]
    live = train(tree(*paths), path_pattern="{label}/{source}/*").signature
    assert [one.source for one in batch(tree(*paths), live)] == ["m1", "m2", "m1", "m2"]
    flat = "new/ok/1.wav", "new/worn/1.wav"
    assert [one.source for one in batch(tree(*flat), live)] == [None, None]
    assert labels(train(tree(*flat), model=live)) == ["ok", "worn"]
    turned = tree(*(f"data/{machine}/{label}/1.wav" for label in ("ok", "worn") for machine in ("m1", "m2")))
    assert question(read_labelled, turned, None, None, Layout(), LIMITS, previous=live)[0] == "path_pattern"


def test_classes_that_were_recorded_at_different_rates_are_a_question():
    def read(rates, **layout):
        members = {f"{'ab'[at % 2]}/{at}.wav": sound(X, rate) for at, rate in enumerate(rates)}
        return train(folder(members), **layout)

    assert question(read, [8000, 48000] * 2) == ("sample_rate", [4000])
    assert not any("recorder" in note for note in read([8000, 48000] * 2, sample_rate=4000).notes)
    assert any("recorder" in note for note in read([8000, 48000] * 2, sample_rate=8000).notes)
    assert read([8000, 8000, 48000, 48000]).signature.sample_rate == 8000


def test_mono_among_stereo_is_a_question():
    mixed = {"a/1.wav": sound(X), "b/1.wav": sound(np.stack([X, -X], axis=1))}
    assert question(train, folder(mixed), window=100) == ("channels", ["1"])
    assert train(folder(mixed), window=100, channels="1").summary.source_unit == "files"
    (failed,) = batch(named({"s.wav": mixed["b/1.wav"]}), model(400))
    assert failed.setting == "channels"
