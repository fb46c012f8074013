// Plots. Each is an SVG that stretches to its box; text stays outside it, so it is never stretched.

import { count, h, percent, quiet, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [1000, 100, 8];
const HUES = [190, 275, 40, 135, 340, 220, 15, 80];
const MOST_CHANNELS = 8;
const MOST_BARS = 6;

export function classColour(label, labels) {
  const index = labels.findIndex((one) => String(one) === String(label));
  return `hsl(${HUES[index] ?? index * 137.5} 58% 48%)`;
}

export const classTag = (label, labels) =>
  h("span", { class: "tag", "--colour": classColour(label, labels) }, String(label));

function plot(kind, description, attributes, ...shapes) {
  const frame = { class: `plot ${kind}`, viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  return svg("svg", { ...frame, role: "img", ...attributes }, svg("title", {}, description), shapes);
}

const lowest = (values) => values.reduce((a, b) => Math.min(a, b));
const highest = (values) => values.reduce((a, b) => Math.max(a, b));
const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const short = (number) => String(Number(number.toPrecision(4)));

/** At most `most` stretches of the values, each with its place on the plot. */
function buckets(values, most) {
  const size = Math.ceil(values.length / most);
  return Array.from({ length: Math.ceil(values.length / size) }, (_, k) => {
    const part = values.slice(k * size, (k + 1) * size);
    return { part, x: (WIDTH * k * size) / values.length, width: (WIDTH * part.length) / values.length };
  });
}

/** A long series keeps the extremes of each stretch, so that thinning hides no spike. */
function line(values, low, high) {
  const y = (value) => MARGIN + (HEIGHT - 2 * MARGIN) * (high > low ? (high - value) / (high - low) : 0.5);
  const points = buckets(values, WIDTH).flatMap(({ part, x, width }) =>
    [...new Set([lowest(part), highest(part)])].map((value) => `${(x + width / 2).toFixed(1)},${y(value).toFixed(1)}`),
  );
  return svg("polyline", { points: points.join(" ") });
}

export function sparkline(series, colour, description) {
  const channels = series.slice(0, MOST_CHANNELS);
  const [low, high] = [lowest(channels.flat()), highest(channels.flat())];
  return plot("spark", description, { "--colour": colour }, channels.map((values) => line(values, low, high)));
}

/** Each channel over its relevance. The shading has one scale, so channels can be compared. */
export function relevancePlot(series, relevance, names) {
  const channels = series.map((values, number) => {
    const shades = buckets(relevance[number], 250).map((bucket) => ({ ...bucket, value: mean(bucket.part) }));
    return { values, number, shades, peak: highest(shades.map(({ value }) => Math.abs(value))) };
  });
  const shown = channels.toSorted((a, b) => b.peak - a.peak).slice(0, MOST_CHANNELS);
  const shade = ({ x, width, value }) =>
    svg("rect", {
      x, width, height: HEIGHT, class: value > 0 ? "for" : "against",
      opacity: (Math.abs(value) / (shown[0].peak || 1)) ** 2,
    });
  const lane = ({ values, number, shades }) => {
    const [name, low, high] = [names?.[number] ?? `channel ${number + 1}`, lowest(values), highest(values)];
    return h("div", {},
      h("div", { class: "axis" }, h("span", {}, name), h("span", {}, `${short(low)} to ${short(high)}`)),
      plot("relevance", `${name}, shaded by relevance`, {}, shades.map(shade), line(values, low, high)),
    );
  };
  return [
    h("div", { class: "lanes" }, channels.filter((one) => shown.includes(one)).map(lane)),
    h("div", { class: "axis" },
      h("span", {},
        h("span", { class: "tag for" }, "speaks for the answer"), " ", h("span", { class: "tag against" }, "against it"),
      ),
      h("span", {}, count(series[0].length, "sample")),
    ),
    shown.length < series.length && quiet(`The ${shown.length} most relevant of ${series.length} channels.`),
  ];
}

export function probabilityBars(probabilities, labels) {
  const likeliest = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).slice(0, MOST_BARS);
  const bar = ([label, share]) => [
    h("span", {}, label),
    h("span", { class: "meter", "--share": share, "--colour": classColour(label, labels) }),
    h("span", {}, percent(share)),
  ];
  return h("div", { class: "probabilities" }, likeliest.map(bar));
}

export function vectorPlot(vector, encoder) {
  const [low, high] = [Math.min(lowest(vector), 0), Math.max(highest(vector), 0)];
  const y = (value) => (HEIGHT * (high - value)) / (high - low || 1);
  const bars = buckets(vector, 200).map(({ part, x, width }) => {
    const [top, bottom] = [y(Math.max(highest(part), 0)), y(Math.min(lowest(part), 0))];
    return svg("rect", { x, width: 0.75 * width, y: top, height: bottom - top });
  });
  const used = vector.filter(Boolean).length.toLocaleString("en");
  return [
    plot("vector", "The vector", {}, bars),
    h("div", { class: "axis" }, `${encoder} · ${count(vector.length, "number")}, ${used} of them not zero`),
  ];
}

/** The segments as a coloured band, under a line of each window's confidence. */
export function timelinePlot(segments, windows, labels) {
  const scale = WIDTH / highest(segments.map(({ end }) => end));
  const band = ({ start, end, label, novel }) =>
    svg("rect", {
      x: start * scale, width: (end - start) * scale, height: HEIGHT,
      fill: classColour(label, labels), opacity: novel ? 0.2 : 0.65,
    }, svg("title", {}, `${label}${novel ? ", novel" : ""}`));
  const points = buckets(windows, WIDTH).map(({ part }) => {
    const { start, end, confidence } = part.reduce((a, b) => (b.confidence < a.confidence ? b : a));
    return `${((start + end) / 2) * scale},${MARGIN + (HEIGHT - 2 * MARGIN) * (1 - confidence)}`;
  });
  return plot("timeline", "The timeline", {}, segments.map(band), svg("polyline", { points: points.join(" ") }));
}
