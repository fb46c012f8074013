// The form that trains a new version.

import { call, path } from "./api.js";
import { attempt, h, quiet, show } from "./dom.js";
import { givenSettings, moreSettings, multipart } from "./settings.js";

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
  const files = h("input", { type: "file", required: true, multiple: true });
  const method = h("select", {}, METHODS.map((one) => h("option", {}, one)));
  const button = h("button", { class: "primary" }, "Train");
  const outlet = h("div");

  async function train() {
    show(outlet, quiet("Sending and checking the data…"));
    const body = multipart(files.files, [["method", method.value], ...givenSettings(form)]);
    const { model, version } = await call("POST", `${path("models", name.value.trim(), "train")}?wait=0`, body);
    if (page.isConnected) location.hash = `#/${path("models", model, version)}`;
  }

  const form = h("form", { class: "card stack" },
    h("div", { class: "fields" }, h("label", {}, "Model name", name), h("label", {}, "Method", method)),
    h("datalist", { id: "names" }, models.map(({ model }) => h("option", { value: model }))),
    h("label", {}, "Labelled data", files),
    quiet(
      "CSV, TSV, Excel, .ts or .arff, with a series in each row. For recordings, with a time step in each row, ",
      "set a window under More settings.",
    ),
    moreSettings(SETTINGS),
    h("div", {}, button),
    outlet,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(button, outlet, train);
  };
  show(page, h("h1", {}, known ? `Train a new version of ${known}` : "Train a model"), form);
}
