// Building elements. Strings only ever become text nodes, so a user's text cannot become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

/** Replaces the element's children. Lists are flattened; `false` and `null` are skipped. */
export function show(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}

export const h = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const card = (title, ...children) => h("section", { class: "card stack" }, h("h2", {}, title), children);

export const quiet = (...children) => h("p", { class: "quiet" }, children);

export const badge = (text, kind = text) => h("span", { class: `badge ${kind}` }, text);

export const notes = (texts) => texts.map((text) => h("p", { class: "note" }, text));

export const problem = (text) => h("p", { class: "error", role: "alert" }, text);

export const figure = (name, value) => h("div", { class: "figure" }, h("strong", {}, value), h("span", {}, name));

export function table(headings, rows, attributes = {}) {
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  return h("div", { class: "scroll" }, h("table", attributes, head, h("tbody", {}, rows)));
}

export const row = (cells, attributes = {}) => h("tr", attributes, cells.map((cell) => h("td", {}, cell)));

/** Runs what a button asked for, once at a time, and shows a failure in `outlet`. */
export async function attempt(button, outlet, action) {
  button.disabled = true;
  show(outlet);
  try {
    await action();
  } catch (error) {
    show(outlet, problem(error.message));
  } finally {
    button.disabled = false;
  }
}

export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);

/** The 95% interval of a report's or a version's accuracy; "" for one that was stored without. */
export const interval = ({ accuracy_interval: ends }) => (ends ? ` (${ends.map(percent).join(" to ")})` : "");

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
