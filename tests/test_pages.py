"""The pages, in a real browser against a real server."""

import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import environment
from tests.signals import UP, ZIG, noisy, recording, slow_job, up_and_zig
from wavewords.engine.methods import METHODS
from wavewords.inputs.layout import Layout

PATIENCE_MS = 120_000
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "<b>x</b>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("the pages are tested in chromium, which is not on PATH")
    assert chromium, "CI must install chromium"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script error, a breach of the content policy, or a foreign request."""
    faults = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", faults.append)
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        tab.on("request", lambda sent: "//127.0.0.1:" not in sent.url and faults.append(sent.url))
        yield tab
    assert not faults


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def upload(field, name, rows):
    text = "\n".join(",".join(map(str, row)) for row in rows)
    field.set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})
    return text


def labelled_rows(labels):
    data = up_and_zig(labels)
    return [[label, *series] for label, series in zip(data["labels"], data["series"], strict=True)]


def classify(page, text):
    page.get_by_label("Paste a series").fill(text)
    press(page, "Classify")


def label_shown(page):
    return page.locator(".answer .figure strong").first


def run_curl(page, folder, **variables):
    command = page.locator(".curl").inner_text()
    env = environment({"no_proxy": "127.0.0.1", **variables})
    return json.loads(subprocess.run(["sh", "-c", command], cwd=folder, env=env, capture_output=True).stdout)


def test_a_new_user_gets_from_the_key_and_an_upload_to_an_explanation(page, start, tmp_path):
    server = start(admin_key="a-key-for-the-pages")
    page.goto(server.url)
    page.get_by_label("Key").fill("a-wrong-key")
    press(page, "Continue")
    expect(page.locator("dialog .error")).to_contain_text("key")
    page.get_by_label("Key").fill("a-key-for-the-pages")
    press(page, "Continue")

    expect(page.get_by_role("heading")).to_have_text("No models yet")
    page.get_by_role("link", name="Train a model").click()
    page.get_by_label("Model name").fill("pump")
    upload(page.get_by_label("Labelled data"), "pump.csv", labelled_rows(["up", "zig"]))
    press(page, "Train")
    expect(page.locator(".matrix tbody td")).to_have_text(["4", "0", "0", "4"])
    assert page.locator(".classes .spark").count() >= 2

    classify(page, json.dumps(ZIG))
    expect(label_shown(page)).to_have_text("zig")
    expect(page.locator(".probabilities > :nth-child(3n + 1)")).to_have_text(["zig", "up"])
    expect(page.locator(".relevance rect")).to_have_count(len(ZIG))
    expect(page.locator(".vector")).to_be_visible()
    assert "a-key-for-the-pages" not in page.content()
    assert run_curl(page, tmp_path, WAVEWORDS_ADMIN_KEY="a-key-for-the-pages")["label"] == "zig"

    with page.expect_download() as download:
        press(page, "Export")
    assert download.value.suggested_filename == "pump-1.npz"
    assert download.value.path().read_bytes() == server.http.get("/models/pump/versions/1/bundle").content


def test_bad_training_data_is_explained_and_the_form_offers_every_setting(page, server, name):
    page.goto(f"{server.url}/#/train/{name}")
    upload(page.get_by_label("Labelled data"), "one.csv", labelled_rows(["same", "same"]))
    press(page, "Train")
    expect(page.locator("main").get_by_role("alert")).to_contain_text("class")
    expect(page.locator("select option")).to_have_text(list(METHODS))
    assert set(Layout.model_fields) <= set(page.locator("details code").all_text_contents())


def test_versions_are_promoted_rolled_back_and_cancelled(page, server, name):
    server.train(name, up_and_zig())
    server.train(name, up_and_zig(), promote=False)
    page.goto(server.url)
    page.get_by_role("link", name=name).click()
    statuses = page.locator(".versions .badge")
    press(page, "Promote")
    expect(statuses).to_have_text(["live", "ready"])
    press(page, "Roll back")
    expect(statuses).to_have_text(["ready", "live"])
    assert server.classify(name, ZIG)["version"] == 1

    server.train(name, slow_job(), status=202, method="sift", options={"grid": "full"})
    page.goto(f"{server.url}/#/models/{name}/3")
    expect(page.get_by_role("progressbar")).to_have_count(2)
    press(page, "Cancel")
    expect(page.get_by_role("heading", name="Version 3 was cancelled")).to_be_visible()
    assert server.version(name, 3)["status"] == "cancelled"


def test_labels_and_names_stay_text_on_the_page_and_in_the_curl_command(page, server, name, tmp_path):
    data, channel = up_and_zig([MARKUP, "__proto__"]), f"{MARKUP} it's $HOME `id`"
    data["series"].append(noisy(ZIG, 99))  # mislabelled, so that the report has a mistake
    server.train(
        name, {"series": [{channel: one} for one in data["series"]], "labels": [*data["labels"], MARKUP]}
    )
    page.goto(f"{server.url}/#/models/{name}")
    expect(page.locator(".mistake").first).to_contain_text(f"{MARKUP} taken for __proto__")
    expect(page.locator(".mistake .spark").first).to_be_visible()

    classify(page, json.dumps({channel: UP}))
    expect(label_shown(page)).to_have_text(MARKUP)
    expect(page.locator(".lanes")).to_contain_text(channel)
    assert run_curl(page, tmp_path)["label"] == MARKUP
    assert page.locator("b").count() == 0

    page.goto(f"{server.url}/#/models/<img src=x>")
    expect(page.locator("main").get_by_role("alert")).to_contain_text("<img src=x>")


def test_long_integer_labels_keep_their_digits(page, server, name):
    server.train(name, up_and_zig([2**60 + 1, 2**60 + 2]))
    page.goto(f"{server.url}/#/models/{name}")
    press(page, str(2**60 + 2))
    expect(label_shown(page)).to_have_text(str(2**60 + 2))


def test_a_series_may_be_pasted_as_people_copy_it(page, server):
    page.goto(f"{server.url}/#/models/m")
    for separator in (", ", " ", "\t", "\n"):
        for series, label in ((ZIG, "zig"), (UP, "up")):
            classify(page, separator.join(map(str, series)))
            expect(label_shown(page)).to_have_text(label)
    classify(page, json.dumps([50 * sample for sample in ZIG]))
    expect(page.locator(".answer .badge")).to_have_text("novel")
    classify(page, "1, 2, 3")
    expect(page.locator("main").get_by_role("alert")).to_contain_text("16")


def test_each_series_of_an_uploaded_file_can_be_looked_at(page, server, tmp_path):
    page.goto(f"{server.url}/#/models/m")
    name, header = "it's a;b,c.csv", [f"t{at}" for at in range(32)]
    (tmp_path / name).write_text(upload(page.get_by_label("Or choose a file"), name, [header, UP, ZIG]))
    press(page, "Classify")
    expect(label_shown(page)).to_have_text("up")
    press(page, "Series 2")
    expect(label_shown(page)).to_have_text("zig")
    expect(page.locator(".vector")).to_be_visible()
    assert [result["label"] for result in run_curl(page, tmp_path)["results"]] == ["up", "zig"]


def test_a_recording_gets_a_timeline(page, server):
    page.goto(f"{server.url}/#/models/m")
    upload(page.get_by_label("Or choose a file"), "long.csv", [["x"], *([one] for one in 4 * UP + 4 * ZIG)])
    press(page, "Timeline of a recording")
    expect(page.locator(".timeline rect")).to_have_count(2)
    expect(page.locator(".answer .list .tag")).to_have_text(["up", "zig"])
    expect(page.locator(".curl")).to_contain_text("/classify/recording?")


def test_nothing_is_wider_than_a_phone(page, server, name):
    server.train(name, up_and_zig(["W" * 120, "zig"]))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{server.url}/#/models/{name}")
    classify(page, json.dumps(UP))
    expect(label_shown(page)).to_have_text(re.compile("^WWW"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_only_the_pages_own_files_are_served(server):
    assert "default-src 'none'" in server.http.get("/").headers["content-security-policy"]
    assert server.http.get("/static/main.js").headers["content-type"].startswith("text/javascript")
    for path in ("/static/nothing.js", "/static/..%2F__init__.py"):
        assert server.http.get(path).status_code == 404


def test_a_damaged_model_is_shown_and_can_be_deleted(page, server, name):
    (server.models / name).mkdir()
    (server.models / name / "model.json").write_text("{")
    page.goto(server.url)
    tile = page.locator("section.card", has_text=name)
    expect(tile.locator(".badge")).to_have_text("damaged")
    page.once("dialog", lambda dialog: dialog.accept())
    tile.get_by_role("button", name="Delete").click()
    expect(tile).to_have_count(0)


def test_a_folder_is_inspected_and_trained_and_a_question_leads_to_its_field(page, server, name, tmp_path):
    page.goto(f"{server.url}/#/train/{name}")
    page.get_by_label("Labelled data").set_input_files(
        {"name": "run.csv", "mimeType": "text/csv", "buffer": recording("phase").encode()}
    )
    press(page, "Show what is read")
    expect(page.locator("input[name=label_column]")).to_be_focused()
    for k, (label, shape) in enumerate([("up", UP), ("zig", ZIG)] * 4):
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / label / f"{k}.csv").write_text("\n".join(map(str, ["x", *noisy(shape, k)])))
    page.get_by_label("Or a folder").set_input_files(tmp_path / "data")
    press(page, "Train")
    expect(page.locator(".summary")).to_contain_text("Classes: up (4), zig (4)")
