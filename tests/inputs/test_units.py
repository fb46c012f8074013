"""A channel in another unit than the model's is converted or refused, whichever format declares it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.inputs.helpers import batch, csv, files, model, noise, recording, refusal, series, table, train
from wavewords.inputs.units import conversion

G = 9.80665
SAMPLES = noise(8).tolist()


def edge_impulse(unit, samples=SAMPLES):
    return {"interval_ms": 10, "sensors": [{"name": "x", "units": unit}], "values": list(samples)}


def senml(unit):
    return [{"bn": "dev:", "bu": unit, "n": "x", "t": at / 100, "v": one} for at, one in enumerate(SAMPLES)]


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "m/s^2",
            "m/s²",
            "m/s2",
            "ms^-2",
            "m / s**2",
            "m s-2",
            "m·s⁻²",
            "m/s/s",
            "m/sec^2",
            "M/S^2",
            "meter/second^2",
        ],
        ["g", "G"],
        ["°/s", "deg/s", "dps", "degrees/sec", "º/s"],
        ["°C", "degC", "deg C", "C", "Cel", "℃", "celsius"],
        ["µT", "μT", "uT", "microtesla"],
        ["%", "percent"],
        ["raw", "RAW", "Raw"],
        ["Nm", "N·m", "N m"],
    ],
)
def test_spellings_of_one_unit_are_the_same(spellings):
    assert {conversion(one, other) for one in spellings for other in spellings} == {(1, 0)}


@pytest.mark.parametrize(
    ("given", "target", "line"),
    [
        ("g", "m/s^2", (G, 0)),
        ("mg", "g", (0.001, 0)),
        ("g", "kg", (0.001, 0)),
        ("rad/s", "dps", (180 / np.pi, 0)),
        ("°C", "°F", (1.8, 32)),
        ("C", "K", (1, 273.15)),
        ("G", "uT", (100, 0)),
        ("mG", "µT", (0.1, 0)),
        ("mV", "V", (0.001, 0)),
        ("bar", "kPa", (100, 0)),
    ],
)
def test_units_of_one_quantity_convert(given, target, line):
    assert conversion(given, target) == pytest.approx(line)


@pytest.mark.parametrize(
    ("given", "target"),
    [
        ("m/s", "m/s^2"),
        ("raw", "g"),
        ("rpm", "Hz"),
        ("dBm", "mW"),
        ("MW", "mW"),
        ("kg", "uT"),
        ("nm", "Nm"),
        ("mS", "ms"),
        ("deg", "%"),
        ("9^9^9^9", "m"),
    ],
)
def test_other_units_are_refused_by_name(given, target):
    detail = refusal(series, {f"x ({given})": SAMPLES}, model(names=[f"x ({target})"]))
    assert repr(given) in detail and repr(target) in detail


@given(st.text(st.sampled_from("mgsCK°%/*^-.() 0129_²"), max_size=12), st.sampled_from(["m", "degC", "%"]))
def test_any_text_gives_a_finite_conversion_or_none(unit, target):
    line = conversion(unit, target)
    assert line is None or np.isfinite(line).all()


@pytest.mark.parametrize(
    "data",
    [
        [{"x (g)": SAMPLES}],
        [edge_impulse("g")],
        [senml("g")],
        table(**{"X [g]": SAMPLES}),
        csv([["time", "x"], ["s", "g"], *((at / 100, one) for at, one in enumerate(SAMPLES))]),
        csv([["s", "g"], ["time", "x"], *((at / 100, one) for at, one in enumerate(SAMPLES))]),
        csv([["time", "x"], ["# s", "g"], *((at / 100, one) for at, one in enumerate(SAMPLES))]),
        csv([["time", "x"], ["(s)", "(g)"], *((at / 100, one) for at, one in enumerate(SAMPLES))]),
    ],
)
def test_every_way_to_declare_a_unit_is_converted(data):
    (reading,) = batch(data, model(names=["x (m/s^2)"]))
    assert reading.values[0] == pytest.approx(G * np.array(SAMPLES))
    assert any("from 'g' to 'm/s^2'" in note for note in reading.notes)


def test_a_recording_and_a_channel_under_another_name_are_converted():
    found = recording(table(**{"a (g)": SAMPLES * 2}), model(names=["x (m/s^2)"]), channels="a")
    assert found.windows[1][0] == pytest.approx(G * np.array(SAMPLES))


def test_a_header_and_a_row_of_units_that_disagree_are_refused():
    text = csv([["time", "x (m/s^2)"], ["s", "g"], *((at / 100, one) for at, one in enumerate(SAMPLES))])
    assert "also said to be in 'g'" in refusal(recording, text, model(names=["x (m/s^2)"], rate=100))


def test_a_channel_without_a_unit_is_taken_as_it_is():
    assert series({"x": SAMPLES}, model(names=["x (m/s^2)"])).values.tolist() == [SAMPLES]
    assert series({"x (g)": SAMPLES}, model(names=["x"])).values.tolist() == [SAMPLES]


def test_training_files_are_brought_to_the_first_unit():
    first, second = table(**{"x (m/s2)": SAMPLES, "y": SAMPLES}), table(**{"y": SAMPLES, "x (g)": SAMPLES})
    data = train(files(first, second), ["a", "b"], rows="steps")
    assert data.batch[1] == pytest.approx(np.outer([G, 1], SAMPLES))
    assert data.signature.units == ["m/s2", ""]


def test_a_model_remembers_a_unit_that_is_not_in_the_name():
    signature = train([edge_impulse("m/s2"), edge_impulse("m/s2")], ["a", "b"]).signature
    stored = type(signature).model_validate(signature.model_dump(mode="json"))
    assert series(edge_impulse("g"), stored).values[0] == pytest.approx(G * np.array(SAMPLES))
    assert series(edge_impulse("N/A"), stored).values.tolist() == [SAMPLES]


def test_senml_records_that_differ_only_in_their_unit_are_separate_channels():
    def pack(device):
        readings = [("%RH", 20), ("Cel", 5)]
        return [{"bn": device, "u": u, "t": t, "v": v + t} for t in range(4) for u, v in readings]

    data = train([pack("urn:dev:ow:10e2073a01080063"), pack("urn:dev:ow:28ff4a3b01080099")], ["a", "b"])
    assert data.signature.channel_names == ["value (%RH)", "value (Cel)"]
    assert data.batch[1].tolist() == [[20, 21, 22, 23], [5, 6, 7, 8]]
