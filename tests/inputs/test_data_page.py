"""docs/data.md says what the readers do."""

import json
import re
from pathlib import Path

from tests.inputs.helpers import train
from wavewords.inputs.headers import meaning
from wavewords.inputs.layout import Layout

PAGE = (Path(__file__).parents[2] / "docs/data.md").read_text(encoding="utf-8")


def test_every_setting_is_described():
    settings = PAGE.partition("\n## Settings")[2]
    assert all(f"`{name}`" in settings and field.description for name, field in Layout.model_fields.items())


def test_the_example_tables_train():
    tables = re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)
    assert [(train(one).labels, train(one).signature.channels) for one in tables] == [
        (["idle", "worn"], 1),
        (["idle", "worn"], 2),
    ]


def test_the_example_series_are_read():
    forms = re.findall(r"\| `([\[{].*?)` \|", PAGE.partition("## A series in JSON")[2])
    assert [train([json.loads(form)] * 2, ["a", "b"]).batch[0][0, 0] for form in forms] == [0.1] * 5


def test_the_listed_headers_have_their_roles():
    for role in ("label", "id", "source", "time"):
        headers = re.findall(r"`(\w+)`", re.search(rf"\| {role.title()} \|(.*?)\|", PAGE)[1])
        assert {meaning(header)[0] for header in headers} == {role}
