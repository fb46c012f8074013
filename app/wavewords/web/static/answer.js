// What the service answered: for one series, for a file of them, or for a recording.

import { classTag, probabilityBars, relevancePlot, timelinePlot, vectorPlot } from "./charts.js";
import { attempt, badge, count, figure, h, notes, percent, problem, quiet, row, show, table } from "./dom.js";

const MOST_ROWS = 500;

const novelBadge = ({ novel }) => novel && badge("novel");
const part = (title, ...children) => h("div", { class: "part" }, h("h3", {}, title), children);
const cutShort = (items) => items.length > MOST_ROWS && quiet(`The first ${MOST_ROWS} of ${items.length}.`);

export function answerView(answer, labels, signature) {
  const warning = "This series is unlike those the model was trained on. Check the sensor before you trust the label.";
  return h("div", { class: "answer stack" },
    h("div", { class: "figures" },
      figure("label", [classTag(answer.label, labels), " ", novelBadge(answer)]),
      figure("confidence", percent(answer.confidence)),
      figure("novelty; above 1 is novel", answer.novelty.toFixed(2)),
    ),
    notes(answer.novel ? [warning, ...answer.notes] : answer.notes),
    part("Relevance", relevancePlot(answer.series, answer.relevance, signature.channel_names)),
    h("div", { class: "pair" },
      part("Probabilities", probabilityBars(answer.probabilities, labels)),
      part("Vector", vectorPlot(answer.vector, answer.encoder)),
    ),
  );
}

/** `detail` makes the view of one result. */
export async function batchView(results, labels, detail) {
  const view = async (result) => (result.error ? problem(result.error.detail) : detail(result));
  if (results.length === 1) return view(results[0]);
  const outlet = h("div", {}, await view(results[0]));

  function choose(button, at) {
    rows.forEach((one, k) => one.setAttribute("aria-current", k === at));
    attempt(button, outlet, async () => {
      const drawn = await view(results[at]);
      if (rows[at].getAttribute("aria-current") === "true") show(outlet, drawn);
    });
  }

  const rows = results.slice(0, MOST_ROWS).map((result, at) => {
    const button = h("button", { class: "chip", onclick: () => choose(button, at) }, `Series ${at + 1}`);
    const name = [button, " ", [result.file, result.source].filter((one) => one != null).join(" · ")];
    const cells = result.error
      ? [badge("failed"), "", ""]
      : [classTag(result.label, labels), percent(result.confidence), [result.novelty.toFixed(2), " ", novelBadge(result)]];
    return row([name, ...cells], { "aria-current": String(at === 0) });
  });
  const list = table([count(results.length, "series", "series"), "Label", "Confidence", "Novelty"], rows);
  return [h("div", { class: "list" }, list), cutShort(results), outlet];
}

export function timelineView({ segments, windows, notes: repairs }, labels) {
  if (segments[0].file !== segments.at(-1).file) return problem("This page draws the timeline of one file at a time.");
  const moment = (time, sample) => (typeof time === "number" ? String(Number(time.toFixed(3))) : time ?? `sample ${sample}`);
  const [from, to] = [(span) => moment(span.start_time, span.start), (span) => moment(span.end_time, span.end)];
  const sourced = segments.some((one) => "source" in one);
  const rows = segments.slice(0, MOST_ROWS).map((one) => {
    const cells = [[classTag(one.label, labels), " ", novelBadge(one)], from(one), to(one), percent(one.confidence)];
    return row(sourced ? [...cells, String(one.source ?? "")] : cells);
  });
  return h("div", { class: "answer stack" },
    notes(repairs),
    part(`${count(segments.length, "segment")} from ${count(windows.length, "window")}`,
      timelinePlot(segments, windows, labels),
      h("div", { class: "axis" },
        h("span", {}, from(segments[0])),
        h("span", {}, "the line is confidence; pale is novel"),
        h("span", {}, to(segments.at(-1))),
      ),
    ),
    h("div", { class: "list" }, table(["Label", "From", "To", "Confidence", ...(sourced ? ["Source"] : [])], rows)),
    cutShort(segments),
  );
}
