// The histogram of margins.

import { frame, multiples } from "./charts.js";
import { count, fill, percent, plural, svg } from "./dom.js";
import { clamp, showEmpty, showReadout } from "./readout.js";

const regionOf = ({ from }) => (from < 0 ? "misclassified" : from < 1 ? "inside-margin" : "clear");
const regions = { misclassified: "on the wrong side", "inside-margin": "inside the margin", clear: "on the margin or beyond" };

// A place is the index of a bin.
function reader({ x, width, height }, bins) {
  const last = bins.length - 1;
  const total = bins.reduce((sum, bin) => sum + bin.rows, 0);
  return {
    start: () => bins.findIndex((bin) => bin.from >= 1),
    at: (pointerX) => Math.min(Math.floor((bins.length * pointerX) / width), last),
    move: (i, right, up) => clamp(i + right + up, 0, last),
    read(i) {
      const { from, to, rows } = bins[i];
      const range = i === 0 ? `Below ${to}` : i === last ? `From ${from} up` : `From ${from} to ${to}`;
      return {
        text: `${range}: ${plural(rows, "row")} (${percent(rows / total)}), ${regions[regionOf(bins[i])]}.`,
        cursor: svg("rect", { x: x(from), width: x(to) - x(from), y: 0.5, height: Math.max(height - 1, 0) }),
      };
    },
  };
}

export function drawMargins(model) {
  const rows = model?.member ? `The rows of the member ${model.member}` : "The window's rows";
  fill("margins-about", model?.pairs > 1
    ? `${rows}, each by its smallest y·g(x). Below 0 it loses to another class.`
    : `${rows} by y·g(x). Below 0 is wrong.`);
  const histogram = model?.margins;
  if (!histogram?.counts?.length) {
    showEmpty("margins", model ? "This model does not record them." : "No model yet.");
    return;
  }
  const edge = (i) => histogram.from + i * histogram.width;
  const bins = histogram.counts.map((rows, i) => ({ from: edge(i), to: edge(i + 1), rows }));
  const plot = frame("margins",
    { min: bins[0].from, max: bins.at(-1).to, ticks: (min, max) => multiples(min, max, 1) },
    { min: 0, max: Math.max(2, ...histogram.counts), format: (n) => (n >= 10000 ? `${n / 1000}k` : count(n)) });
  const { area, x, y, height } = plot;
  for (const bin of bins.filter(({ rows }) => rows)) {
    const top = Math.min(y(bin.rows), height - 2); // a few wrong rows must show beside thousands
    area.append(svg("rect",
      { class: `bar ${regionOf(bin)}`, x: x(bin.from) + 0.5, width: Math.max(x(bin.to) - x(bin.from) - 1, 1), y: top, height: height - top }));
  }
  showReadout("margins", plot, reader(plot, bins));
}
