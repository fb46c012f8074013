// The form that trains a new version.

import { call, path } from "./api.js";
import { attempt, h, notes, problem, quiet, show } from "./dom.js";
import { givenSettings, moreSettings, multipart, openSetting } from "./settings.js";
import { summaryView } from "./summary.js";

const METHODS = ["multibrief", "brief", "sift", "wavelet"];
const SETTINGS = {
  labels: "one for each file: ok,worn",
  sources: "one for each file: pump-1,pump-2",
  options: '{"normalize": true}',
  seed: "0",
  promote: "auto, true or false",
};

export async function trainPage(page, known = "") {
  const { models } = await call("GET", "models"); // asks for the key now, not after an upload
  const name = h("input", { required: true, value: known, list: "names", placeholder: "pump", autocapitalize: "off" });
  const files = h("input", { type: "file", multiple: true });
  const folder = h("input", { type: "file", webkitdirectory: true });
  files.onchange = () => (folder.value = "");
  folder.onchange = () => (files.value = "");
  const method = h("select", {}, METHODS.map((one) => h("option", {}, one)));
  const button = h("button", { class: "primary" }, "Train");
  const check = h("button", { formnovalidate: true }, "Show what is read");
  const outlet = h("div", { class: "stack" });

  function send(url, ...settings) {
    const visible = [...folder.files].filter((file) => !file.webkitRelativePath.includes("/."));
    if (!files.files.length && !visible.length) throw new Error("Choose files or a folder first.");
    show(outlet, quiet("Sending and checking the data…"));
    return call("POST", url, multipart([...files.files, ...visible], [...settings, ...givenSettings(form)]));
  }

  async function inspect() {
    const found = await send("inspect", ["model", name.value.trim()]);
    if (found.question) openSetting(form, found.question);
    show(outlet, found.question && problem(found.question.detail), summaryView(found), notes(found.notes));
  }

  async function train() {
    const url = `${path("models", name.value.trim(), "train")}?wait=0`;
    const { model, version } = await send(url, ["method", method.value]).catch((error) => {
      openSetting(form, error);
      throw error;
    });
    if (page.isConnected) location.hash = `#/${path("models", model, version)}`;
  }

  const form = h("form", { class: "card stack" },
    h("div", { class: "fields" }, h("label", {}, "Model name", name), h("label", {}, "Method", method)),
    h("datalist", { id: "names" }, models.map(({ model }) => h("option", { value: model }))),
    h("div", { class: "pair" }, h("label", {}, "Labelled data", files), h("label", {}, "Or a folder", folder)),
    quiet(
      "CSV, Excel, Parquet, JSON, WAV, FLAC, .mat, .npy, .ts or .arff; or a folder, .zip or .tar.gz with a folder ",
      "for each class. For long recordings, set a window under More settings.",
    ),
    moreSettings(SETTINGS),
    h("div", { class: "actions" }, button, check),
    outlet,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(event.submitter, outlet, event.submitter === check ? inspect : train);
  };
  show(page, h("h1", {}, known ? `Train a new version of ${known}` : "Train a model"), form);
}
