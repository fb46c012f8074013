// The list of models.

import { call, path } from "./api.js";
import { attempt, badge, count, figure, h, interval, percent, problem, quiet, show } from "./dom.js";

export async function homePage(page) {
  const { models } = await call("GET", "models");
  const train = h("a", { class: "button primary", href: "#/train" }, "Train a model");
  if (!models.length) return show(page, welcome(train));
  const tiles = models.map((one) => (one.damaged ? damagedTile(one, page) : tile(one)));
  show(page, h("div", { class: "bar" }, h("h1", {}, "Models"), train), h("div", { class: "tiles" }, tiles));
}

function welcome(train) {
  return h("section", { class: "card stack welcome" },
    h("h1", {}, "No models yet"),
    h("p", {}, "Start with a file of labelled series: a table with a label and then the samples in each row."),
    h("pre", {}, "label,t1,t2,t3,t4,…\nok,0.1,0.4,0.3,0.2,…\nworn,0.2,1.9,-1.4,0.8,…"),
    h("p", {}, train),
    quiet("No data at hand? ", h("code", {}, "wavewords serve --demo"), " adds a model of generated vibration."),
  );
}

function damagedTile({ model, error }, page) {
  const outlet = h("div");
  const remove = () => call("DELETE", path("models", model)).then(() => homePage(page));
  const onclick = ({ currentTarget }) =>
    confirm(`Delete ${model} and the files of all its versions?`) && attempt(currentTarget, outlet, remove);
  return h("section", { class: "card stack" },
    h("div", { class: "bar" }, h("h2", {}, model), badge("damaged", "failed")),
    problem(error),
    h("p", {}, h("button", { onclick }, "Delete")),
    outlet,
  );
}

function tile({ model, live, versions }) {
  const latest = versions.at(-1);
  const shown = versions.find((one) => one.live) ?? latest;
  return h("a", { class: "card stack", href: `#/${path("models", model)}` },
    h("div", { class: "bar" },
      h("h2", {}, model),
      h("span", {},
        latest.status !== "ready" && badge(latest.status), " ",
        live === null ? badge("not live", "") : badge(`v${live} live`, "live"),
      ),
    ),
    figure(`held-out accuracy${interval(shown)}`, percent(shown.accuracy)),
    quiet(`${shown.method} · ${count(shown.labels.length, "class", "classes")} · ${count(versions.length, "version")}`),
  );
}
