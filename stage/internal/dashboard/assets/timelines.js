// The charts that have a point for each model: its task's figure, and a pool's weights.

import { frame, ticks } from "./charts.js";
import { clock, fill, html, percent, svg, swatch } from "./dom.js";
import { clamp, showEmpty, showReadout } from "./readout.js";
import { task } from "./tasks.js";

const lines = ["accuracy", "majority", "repeat"]; // the style of each series, in their order
const wholePercent = (share) => `${Math.round(100 * share)}%`;

// thin keeps the worst point of each run of versions, and both ends.
function thin(points, run) {
  const runs = new Map();
  for (const p of points.slice(1, -1)) {
    const key = Math.floor(p.version / run);
    if (!((task.gain || -1) * (runs.get(key)?.[task.figure] - p[task.figure]) < 0)) runs.set(key, p);
  }
  return [points[0], ...runs.values(), points.at(-1)];
}

// timeAxis spaces models evenly, so that neither a burst nor a pause squeezes the rest, and marks some with their times.
function timeAxis(points) {
  const times = new Map(points.map((p) => [p.version, clock(p.at)]));
  const spaced = (min, max, n) => {
    const marked = [min];
    for (const [version, time] of times) {
      if (version - marked.at(-1) >= (max - min) / n && time !== times.get(marked.at(-1))) marked.push(version);
    }
    return marked;
  };
  const [first, last] = [points[0].version, points.at(-1).version];
  return { min: first, max: last, ticks: spaced, format: (version) => times.get(version), room: 1.6 * 7 * times.get(first).length };
}

// reader reads out a version, so that an operator can find the one to pin. A place
// keeps its own text, as a later history may be thinned and lack that version.
function reader({ x, height }, points, figures) {
  const placeOf = (p) => ({ version: p.version, text: `Version ${p.version}, at ${clock(p.at)}: ${figures(p).join(", ")}.` });
  return {
    start: () => placeOf(points.at(-1)),
    at(pointerX) {
      const distance = (p) => Math.abs(x(p.version) - pointerX);
      return placeOf(points.reduce((best, p) => (distance(p) < distance(best) ? p : best)));
    },
    move({ version }, right, up) {
      const steps = right + up;
      const from = steps > 0 ? points.findLastIndex((p) => p.version <= version) : points.findIndex((p) => p.version >= version);
      return placeOf(points[clamp(from + steps, 0, points.length - 1)]);
    },
    read({ version, text }) {
      if (version < points[0].version || version > points.at(-1).version) return undefined;
      return { text, cursor: svg("line", { x1: x(version), x2: x(version), y2: height }) };
    },
  };
}

// A baseline's brief dip, as on the first few rows, may leave the chart. The model's never does.
function accuracyAxis(points) {
  const baseline = (p) => Math.min(p.majority ?? 1, p.repeat ?? 1);
  const baselines = points.map(baseline).sort((a, b) => a - b);
  const lowest = Math.min(baselines[Math.floor(points.length / 20)], baseline(points.at(-1)), ...points.map((p) => p.accuracy));
  return { min: Math.max(Math.floor(lowest * 10 - 0.1) / 10, -0.01), max: 1.01, format: wholePercent, ticks: (min, max, n) => ticks(Math.max(min, 0), max, n) };
}

function axisFromZero(points) {
  const highest = Math.max(...points.flatMap((p) => Object.keys(task.series).map((name) => p[name] ?? 0)));
  return { min: 0, max: 1.1 * highest || 0.01, format: task.write };
}

export function drawHistory(points) {
  if (points.length < 2) {
    showEmpty("history", `This fills in as ${task.rows} arrive.`);
    fill("history-key");
    return;
  }
  const [first, last, series] = [points[0], points.at(-1), Object.entries(task.series)];
  fill("history-key", ...series.map(([name, text], i) =>
    html("li", {}, swatch(`line ${lines[i]}`), `${text} `, html("strong", {}, task.write(last[name])))));
  const plot = frame("history", timeAxis(points), task.gain > 0 ? accuracyAxis(points) : axisFromZero(points));
  const { area, x, y, width } = plot;

  // Three pixels or more to a run. As a power of two, it seldom changes, so the lines hold still.
  const drawn = thin(points, 2 ** Math.ceil(Math.log2((3 * (last.version - first.version)) / width)));
  for (const [i, [name]] of [...series.entries()].reverse()) {
    const known = drawn.filter((p) => p[name] != null);
    area.append(svg("polyline", { class: `series ${lines[i]}`, points: known.map((p) => [x(p.version), y(p[name])]).join(" ") }));
  }
  showReadout("history", plot, reader(plot, points, (p) => series.map(([name, text]) => `${text} ${task.write(p[name])}`)));
}

// drawWeights stacks a band for each member, the first at the bottom.
export function drawWeights({ bands, points }) {
  if (points.length < 2) {
    showEmpty("weights", `This fills in as ${task.rows} arrive.`);
    fill("weights-key");
    return;
  }
  fill("weights-key", ...bands.map(({ name, colour }, i) =>
    html("li", {}, swatch("dot", colour), `${name} `, html("strong", {}, percent(points.at(-1).weights[i])))));
  const plot = frame("weights", timeAxis(points), { min: 0, max: 1, format: wholePercent });
  const above = (n) => points.map((p) => [plot.x(p.version), plot.y(p.weights.slice(0, n).reduce((a, b) => a + b, 0))]);
  plot.area.append(...bands.map(({ colour }, i) =>
    svg("polygon", { class: "band", fill: colour, points: [...above(i + 1), ...above(i).reverse()].join(" ") })));
  showReadout("weights", plot, reader(plot, points, (p) => bands.map(({ name }, i) => `${name} ${percent(p.weights[i])}`)));
}
