// Form fields for the API's settings. Each goes by its API name, since error messages ask for it by that.

import { h } from "./dom.js";

const LAYOUT = {
  label_column: "a header, or a position from 1",
  id_column: "which series a row belongs to",
  source_column: "the device or person",
  time_column: "a header, or a position from 1",
  channel_column: "in a long table: the sensor's name",
  value_column: "in a long table: the reading",
  path_pattern: "{label}/*, or {label}_{source}_*.wav",
  columns: "without a header: label,x,y,z",
  channels: "x,y,z",
  window: "128, or 2.5s",
  stride: "64, or 1s",
  sample_rate: "Hz",
  time_unit: "s, ms, us, ns, min, h or d",
  header: "true or false",
  header_row: "a line, from 1",
  first_row: "a line, from 1",
  missing: "words for no sample: n/a,-999",
  rows: "series, steps or channels",
  axes: "channels_first or channels_last",
  decimal: "point or comma",
  date_order: "dmy or mdy",
  sheet: "a name, or a position",
};

export function moreSettings(own) {
  const fields = Object.entries({ ...own, ...LAYOUT }).map(([name, placeholder]) =>
    h("label", {}, h("code", {}, name), h("input", { name, placeholder, autocapitalize: "off", spellcheck: "false" })),
  );
  return h("details", {}, h("summary", {}, "More settings"), h("div", { class: "fields" }, fields));
}

/** The [name, text] of each setting that was filled in. */
export function givenSettings(form) {
  const pairs = [...form.querySelectorAll("details input")].map(({ name, value }) => [name, value.trim()]);
  return pairs.filter(([, value]) => value);
}

/** Leads to the field that answers a question, and offers its choices there. */
export function openSetting(form, { setting, choices = [] }) {
  const field = [...form.querySelectorAll("details input")].find(({ name }) => name === setting);
  if (!field) return;
  form.querySelector("datalist.choices")?.remove();
  const id = `choices-${setting}`;
  form.append(h("datalist", { id, class: "choices" }, choices.map((one) => h("option", { value: String(one) }))));
  field.setAttribute("list", id);
  field.closest("details").open = true;
  field.focus();
}

export function multipart(files, settings = []) {
  const body = new FormData();
  for (const file of files) body.append("file", file, file.webkitRelativePath || file.name);
  for (const [name, value] of settings) body.append(name, value);
  return body;
}
