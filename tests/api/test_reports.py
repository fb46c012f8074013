"""What a report says was held out, how it treats copies, and what an export leaves out."""

import io
import zipfile

import numpy as np
import pytest

from tests.inputs.helpers import table
from tests.signals import UP, ZIG, noisy, up_and_zig
from wavewords.model.archive import read_archive, write_archive


def upload(server, name, contents, route="train", **fields):
    files = [("file", (file, text.encode())) for file, text in contents.items()]
    reply = server.http.post(f"/models/{name}/{route}", files=files, data=fields)
    assert reply.is_success, reply.text
    return reply.json()


def recordings(count):
    return {f"{at}.csv": table(x=noisy([UP, ZIG][at % 2] * 10, at)) for at in range(count)}


@pytest.mark.parametrize("saved", [np.copy, np.float32, lambda noise: (9.81 * noise + 1).round(5)])
def test_noise_sent_twice_is_still_chance(server, name, saved):
    noise = np.random.default_rng(0).normal(size=(60, 64))
    report = server.train(
        name, {"series": noise.tolist() + saved(noise).tolist(), "labels": ["a", "b"] * 60}
    )["report"]
    assert report["accuracy"] < 0.7 and report["accuracy_interval"][0] < 0.5 and report["p_value"] > 0.1
    assert (report["duplicates"], report["held_out"]) == (60, {"unit": "series", "count": 60})


@pytest.mark.parametrize(("skipped", "jitter"), [(0, 0), (37, 0), (37, 0.002)])
def test_a_recording_uploaded_twice_does_not_validate_itself(server, name, skipped, jitter):
    rng, contents = np.random.default_rng(0), {}
    for file in "ab":
        time, x = np.arange(4000) / 100 + rng.uniform(0, jitter, 4000), rng.normal(size=4000)
        contents[f"{file}.csv"] = table(time=time, x=x)
        contents[f"{file} (1).csv"] = table(time=time[skipped:], x=x[skipped:])
    report = upload(server, name, contents, labels="a,a,b,b", window=100)["report"]
    assert report["accuracy"] < 0.7 and report["held_out"]["unit"] == "stretches"
    assert 76 <= report["duplicates"] <= 80


@pytest.mark.parametrize(
    ("count", "fields", "held_out", "said"),
    [
        (2, {}, {"unit": "stretches", "count": 10}, "10 stretches of time"),
        (4, {}, {"unit": "files", "count": 4}, "4 whole files"),
        (6, {"sources": "p,p,q,q,r,r"}, {"unit": "sources", "count": 3}, "3 whole sources"),
    ],
)
def test_a_report_says_what_was_held_out(server, name, count, fields, held_out, said):
    labels = ",".join(["up", "zig"] * (count // 2))
    version = upload(server, name, recordings(count), labels=labels, window=32, stride=16, **fields)
    report, (listed,) = version["report"], server.http.get(f"/models/{name}").json()["versions"]
    assert (report["held_out"], report["duplicates"]) == (held_out, 0) and said in report["validation"]
    assert (listed["held_out"], listed["accuracy_interval"]) == (held_out, report["accuracy_interval"])
    assert report["accuracy_interval"][0] < 0.9 < report["accuracy"]
    if fields:
        assert report["caveat"] is None
    else:
        assert "`sources`" in report["caveat"] and report["caveat"] in report["notes"]


def test_an_evaluation_says_how_much_of_it_was_trained_on(server):
    fresh = {"series": [noisy(UP, 100), noisy(ZIG, 101)], "labels": ["up", "zig"]}
    mixed = {field: values + up_and_zig()[field] for field, values in fresh.items()}
    reports = [server.http.post("/models/m/evaluate", json=data).json() for data in (fresh, mixed)]
    assert reports[0]["caveat"] is None and "8 of these 10" in reports[1]["caveat"]
    assert reports[0]["accuracy_interval"] == [0.158, 1]


def test_an_export_names_no_file_id_or_source_even_if_the_stored_bundle_does(server, name):
    ids = np.arange(12).repeat(32)
    rows = table(
        id=[f"patient-{at}" for at in ids],
        source=[f"patient-bed-{at % 3}" for at in ids],
        label=["up" if at < 7 else "zig" for at in ids],
        x=noisy(UP * 6 + ZIG * 6, 0),
    )

    def exported():
        content = server.http.get(f"/models/{name}/versions/1/bundle").content
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    mistakes = upload(server, name, {"ward7.csv": rows})["report"]["mistakes"]
    assert "ward7.csv, id 'patient-6'" in [one["origin"] for one in mistakes]
    clean, path = exported(), server.models / name / "1" / "bundle.npz"
    assert b"ward7" not in clean and b"patient" not in clean
    manifest, arrays = read_archive(path.read_bytes())
    manifest["report"]["mistakes"] = mistakes  # as release 1.0.0 stored it
    manifest["signature"]["layout"]["sheet"] = "patient-8"
    path.write_bytes(write_archive(manifest, arrays))
    assert exported() == clean
