"""Which changes of a model's signature its callers would notice."""

import pytest

from tests.inputs.helpers import model
from wavewords.inputs.layout import StoredLayout
from wavewords.model.compatibility import input_change

LIVE = model(8, ["x (m/s2)", "z"], 50, layout=StoredLayout(time_unit="ms", columns="time,x,z"))


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (model(12, ["X [m/s²]", "z (g)"], 50.5), None),
        (
            model(8, "xz", 50, channel_units=["m/s^2", ""], layout=StoredLayout(columns="source,time,x,z")),
            None,
        ),
        (model(8, ["x (m/s2)", "y"], 50), "'y'"),
        (model(8, rate=50, channels=3), "3 channels"),
        (model(8, rate=50, channels=2), "no names"),
        (model(8, ["z", "x (m/s2)"], 50), "order"),
        (model(8, ["x (g)", "z"], 50), "in 'g', not in 'm/s2'"),
        (model(8, "xz", 50), "without a unit"),
        (model(8, ["x (m/s2)", "z"], 100), "100 Hz, not 50 Hz"),
        (model(8, ["x (m/s2)", "z"]), "unknown, not 50 Hz"),
        (model(20, ["x (m/s2)", "z"], 50), "10 to 40 samples, not 8"),
        (model(8, ["x (m/s2)", "z"], 50, layout=StoredLayout(time_unit="us")), "time_unit=us"),
        (model(8, ["x (m/s2)", "z"], 50, layout=StoredLayout(columns="x,z,time")), "without a header"),
    ],
)
def test_a_change_that_callers_would_notice_is_named(new, said):
    assert input_change(new, LIVE) is None if said is None else said in input_change(new, LIVE)


def test_a_model_may_gain_names_units_and_a_rate():
    assert input_change(LIVE, model(8, channels=2)) is None
