// The form that classifies a pasted or uploaded series.

import { answerView, batchView, timelineView } from "./answer.js";
import { classTag } from "./charts.js";
import { attempt, card, count, h, quiet, show } from "./dom.js";
import { curl, pasted, send } from "./request.js";
import { givenSettings, moreSettings } from "./settings.js";

const MOST_EXAMPLES = 6;
const MOST_EXPLAINED = 300; // series in a file

export function tryCard({ model, version, report, labels: stored, signature }, examples) {
  const labels = report?.labels ?? stored; // a class's colour follows its place in the report
  const text = h("textarea", { rows: 2, spellcheck: "false", placeholder: "0.1, 0.4, 0.2, … or JSON, or a table" });
  const file = h("input", { type: "file", multiple: true });
  text.oninput = () => (file.value = "");
  file.onchange = () => (text.value = "");
  const classify = h("button", { class: "primary" }, "Classify");
  const timeline = h("button", {}, "Timeline of a recording");
  const outlet = h("div", { class: "stack", "aria-live": "polite" });

  async function ask(recording) {
    if (!file.files.length && !text.value.trim()) throw new Error("Paste a series or choose a file first.");
    show(outlet, quiet("Classifying…"));
    const data = file.files.length ? { files: [...file.files] } : pasted(text.value.trim());
    const settings = givenSettings(form).filter(([name]) => recording || name !== "smooth");
    const query = { model, version, ...Object.fromEntries(settings) };
    const [request, view] = await (recording ? askRecording : data.json ? askOne : askBatch)(data, query);
    show(outlet, view, h("h3", {}, "The same call"), h("pre", { class: "curl", tabindex: 0 }, curl(request)));
  }

  async function askOne(data, query) {
    const request = { ...data, route: "classify", query: { ...query, explain: true } };
    return [request, answerView(await send(request), labels, signature)];
  }

  async function askRecording(data, query) {
    const request = { ...data, route: "classify/recording", query };
    return [request, timelineView(await send(request), labels)];
  }

  // Explaining costs more than classifying, so the first call finds out how many series the files hold.
  async function askBatch(data, query) {
    let request = { ...data, route: "classify/batch", query };
    let { results } = await send(request);
    if (results.length <= MOST_EXPLAINED) {
      request = { ...request, query: { ...query, explain: true } };
      ({ results } = await send(request));
    }
    const detail = async (result) => {
      if (!result.series) return quiet(`Series are plotted for files of up to ${MOST_EXPLAINED}.`);
      const json = JSON.stringify({ series: result.series });
      const { vector } = await send({ json, route: "classify", query: { model, version } });
      return answerView({ ...result, vector }, labels, signature);
    };
    return [request, await batchView(results, labels, detail)];
  }

  function exampleButton({ label, series }) {
    const onclick = () => {
      text.value = JSON.stringify(series.length > 1 ? series : series[0]);
      file.value = "";
      form.requestSubmit(classify);
    };
    return h("button", { type: "button", class: "chip", onclick }, classTag(label, labels));
  }

  // A large example is stored with fewer channels, or half its samples at most, and is then only a picture.
  const whole = examples.filter(
    ({ series }) => series.length === signature.channels && series[0].length > Math.ceil(signature.longest / 2),
  );
  const offered = whole.filter((one, at) => whole.findIndex(({ label }) => label === one.label) === at);
  const form = h("form", { class: "stack" },
    h("div", { class: "pair" }, h("label", {}, "Paste a series", text), h("label", {}, "Or choose a file", file)),
    h("div", { class: "bar" },
      h("div", { class: "actions" }, classify, timeline),
      offered.length > 0 &&
        h("div", { class: "actions quiet" }, "Training examples", offered.slice(0, MOST_EXAMPLES).map(exampleButton)),
    ),
    moreSettings({ smooth: "windows, for a timeline" }),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(event.submitter, outlet, () => ask(event.submitter === timeline));
  };
  return card(["Try version ", String(version), h("small", {}, trainedOn(signature))], form, outlet);
}

function trainedOn({ channels, channel_names: names, shortest, longest, sample_rate: rate }) {
  const length = shortest === longest ? count(longest, "sample") : `${shortest} to ${count(longest, "sample")}`;
  const named = names && channels <= 8 ? names.join(", ") : count(channels, "channel");
  return [named, length, rate && `${Number(rate.toPrecision(4))} Hz`].filter(Boolean).join(" · ");
}
