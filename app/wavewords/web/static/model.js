// A model: its versions, and below them the chosen one.

import { call, download, path } from "./api.js";
import { attempt, badge, card, h, interval, notes, percent, problem, quiet, row, show, table } from "./dom.js";
import { reportCards } from "./report.js";
import { tryCard } from "./try.js";

const POLL_MS = 400;
const pending = (version) => version.status === "queued" || version.status === "training";

export async function modelPage(page, name, asked) {
  const [versions, outlet, detail] = [h("div"), h("div"), h("div", { class: "stack" })];
  let chosen = asked && Number(asked);
  let [listed, drawn, timer] = [];

  async function refresh() {
    const model = await call("GET", path("models", name));
    chosen ??= model.live ?? model.versions.at(-1).version;
    // Progress alone redraws nothing, or a button would be replaced under the pointer.
    const listing = JSON.stringify(model.versions.map(({ progress, ...rest }) => rest));
    if (listing !== listed) show(versions, versionTable(model, chosen, act));
    listed = listing;

    const version = model.versions.find((one) => one.version === chosen);
    const state = JSON.stringify([version?.status, version?.promotion]);
    if (state !== drawn) show(detail, await versionCards(name, chosen, version));
    drawn = state;

    for (const one of model.versions) {
      for (const bar of page.querySelectorAll(`progress[data-version="${one.version}"]`)) bar.value = one.progress;
    }
    if (model.versions.some(pending)) poll(POLL_MS);
  }

  function poll(delay) {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      if (!page.isConnected) return;
      try {
        await refresh();
        if (delay !== POLL_MS) show(outlet);
      } catch (error) {
        show(outlet, problem(error.message));
        if (!(error.status < 500)) poll(5 * POLL_MS); // a restarted service takes the job up again
      }
    }, delay);
  }

  function act(text, action) {
    const onclick = ({ currentTarget }) => attempt(currentTarget, outlet, () => action().then(refresh));
    return h("button", { onclick }, text);
  }

  const train = h("a", { class: "button", href: `#/${path("train", name)}` }, "Train a new version");
  show(page, h("div", { class: "bar" }, h("h1", {}, name), train), versions, outlet, detail);
  await refresh();
}

function versionTable(model, chosen, act) {
  const rows = model.versions.toReversed().map((one) =>
    row(
      [
        h("a", { href: `#/${path("models", one.model, one.version)}` }, `v${one.version}`),
        badge(one.live ? "live" : one.status),
        pending(one) ? progress(one) : percent(one.accuracy) + interval(one),
        one.method,
        new Date(one.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
        h("div", { class: "actions" }, actions(one, model.live, act)),
      ],
      { "aria-current": one.version === chosen && "true" },
    ),
  );
  const headings = ["Version", "Status", "Accuracy", "Method", "Created", ""];
  return h("section", { class: "card flush" }, table(headings, rows, { class: "versions" }));
}

function actions({ model, version, status }, live, act) {
  const url = path("models", model, "versions", version);
  // The route that cancels a job deletes a finished version, and the job may have ended since it was drawn.
  const cancel = async () => pending(await call("GET", url)) && call("DELETE", url);
  const promote = () => call("PUT", path("models", model, "live"), JSON.stringify({ version }));
  if (status !== "ready") return pending({ status }) && act("Cancel", cancel);
  return [
    version !== live && act(version < live ? "Roll back" : "Promote", promote),
    act("Export", () => download(`${url}/bundle`, `${model}-${version}.npz`)),
  ];
}

const progress = ({ version }) => h("progress", { "data-version": version, "aria-label": "Progress" });

async function versionCards(name, number, summary) {
  const title = `Version ${number}`;
  if (!summary) return card(title, quiet("There is no such version. Choose one above."));
  if (pending(summary)) return card(`${title} is ${summary.status}`, progress(summary), notes(summary.notes));
  if (summary.status === "failed") return card(`${title} failed`, problem(summary.error));
  if (summary.status === "cancelled") return card(`${title} was cancelled`);
  const url = path("models", name, "versions", number);
  const [version, examples] = await Promise.all([call("GET", url), call("GET", `${url}/examples`)]);
  return [
    notes([version.promotion].filter(Boolean)),
    tryCard(version, examples.examples),
    reportCards(version, examples),
  ];
}
