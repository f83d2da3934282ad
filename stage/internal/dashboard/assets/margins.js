// The histogram of margins, scores or errors.

import { frame, multiples } from "./charts.js";
import { amount, count, fill, percent, plural, svg } from "./dom.js";
import { clamp, showEmpty, showReadout } from "./readout.js";
import { task } from "./tasks.js";

// A place is the index of a bin.
function reader({ x, width, height }, bins) {
  const last = bins.length - 1;
  const total = bins.reduce((sum, bin) => sum + bin.rows, 0);
  return {
    start: () => Math.max(bins.findIndex((bin) => bin.style === "clear"), 0),
    at: (pointerX) => Math.min(Math.floor((bins.length * pointerX) / width), last),
    move: (i, right, up) => clamp(i + right + up, 0, last),
    read(i) {
      const { from, to, rows, words } = bins[i];
      const range = i === 0 ? `Below ${amount(to)}` : i === last ? `From ${amount(from)} up` : `From ${amount(from)} to ${amount(to)}`;
      return {
        text: `${range}: ${plural(rows, "row")} (${percent(rows / total)}), ${words}.`,
        cursor: svg("rect", { x: x(from), width: x(to) - x(from), y: 0.5, height: Math.max(height - 1, 0) }),
      };
    },
  };
}

export function drawMargins(model) {
  const rows = model?.member ? `The rows of the member ${model.member}` : "The window's rows";
  fill("margins-about", task.binsAbout(rows, model ?? {}));
  const histogram = model?.margins;
  if (!histogram?.counts?.length) {
    showEmpty("margins", model ? "This model does not record them." : "No model yet.");
    return;
  }
  const edge = (i) => histogram.from + i * histogram.width;
  const bins = histogram.counts.map((rows, i) => {
    const bin = { from: edge(i), to: edge(i + 1), rows };
    [bin.style, bin.words] = task.bin(bin, model);
    return bin;
  });
  const plot = frame("margins",
    { min: bins[0].from, max: bins.at(-1).to, ...(task.gain > 0 && { ticks: (min, max) => multiples(min, max, 1) }) },
    { min: 0, max: Math.max(2, ...histogram.counts), format: (n) => (n >= 10000 ? `${n / 1000}k` : count(n)) });
  const { area, x, y, height } = plot;
  for (const bin of bins.filter(({ rows }) => rows)) {
    const top = Math.min(y(bin.rows), height - 2); // a few wrong rows must show beside thousands
    area.append(svg("rect",
      { class: `bar ${bin.style}`, x: x(bin.from) + 0.5, width: Math.max(x(bin.to) - x(bin.from) - 1, 1), y: top, height: height - top }));
  }
  showReadout("margins", plot, reader(plot, bins));
}
