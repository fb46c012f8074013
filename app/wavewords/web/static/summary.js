// What was read from the data: its series, classes and channels, and the role of each column.

import { count, h, row, table } from "./dom.js";

const MOST_ROWS = 100;

export function summaryView({ columns, channels, sample_rate: rate, window, series, labels, sources, source_unit: unit, unused_rows: unused }) {
  const facts = [
    window ? `${count(series, "window")} of ${count(window, "sample")}` : count(series, "series", "series"),
    rate ? `${Number(rate.toPrecision(6))} Hz` : "no sample rate",
    sources > 1 && `${sources} ${unit}`,
    `${count(unused, "row")} unused`,
  ];
  const classes = Object.entries(labels).map(([label, number]) => `${label} (${number})`);
  const rows = columns.slice(0, MOST_ROWS).map(({ position, name, role, why }) => row([position, name, role, why]));
  return h("div", { class: "summary stack" },
    series > 0 && [
      h("p", {}, facts.filter(Boolean).join(" · ")),
      h("p", {}, `Channels: ${channels.join(", ")}`),
      h("p", {}, `Classes: ${classes.join(", ")}`),
    ],
    rows.length > 0 && table(["Column", "Name", "Role", "Why"], rows),
  );
}
