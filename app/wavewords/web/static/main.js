// Shows the page that the address names: #/, #/train/NAME or #/models/NAME/VERSION.

import { h, problem, show } from "./dom.js";
import { homePage } from "./home.js";
import { modelPage } from "./model.js";
import { trainPage } from "./train.js";

const PAGES = new Map([["train", trainPage], ["models", modelPage]]);

async function route() {
  // Each visit draws in an element of its own, so a slow reply cannot overwrite a later page.
  const page = h("div", { class: "stack" });
  show(document.querySelector("main"), page);
  try {
    const [kind, ...parts] = location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
    document.title = [parts[0], "Wavewords"].filter(Boolean).join(" · ");
    await (PAGES.get(kind) ?? homePage)(page, ...parts);
  } catch (error) {
    show(page, problem(error.message), h("p", {}, h("button", { onclick: route }, "Try again")));
  }
}

addEventListener("hashchange", route);
route();
