// The charts, as SVG drawn at the size of their boxes.

import { byId, clock, count, empty, fill, html, percent, plural, svg, swatch } from "./dom.js";

// ticks returns about n round numbers from min to max.
function ticks(min, max, n) {
  const rough = (max - min) / Math.max(n, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  return multiples(min, max, power * [1, 2, 5, 10].find((m) => m * power >= rough * 0.8));
}

function multiples(min, max, step) {
  const first = Math.ceil(min / step - 1e-9);
  return Array.from({ length: Math.floor(max / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step + 0);
}

function number(value) {
  const size = Math.abs(value);
  const notation = size >= 1e6 || (size > 0 && size < 1e-3) ? "scientific" : "standard";
  return value.toLocaleString("en", { notation, maximumSignificantDigits: 6 });
}

// frame replaces a box's content with two axes, each {min, max, label, format,
// ticks, room}. It returns the plot area, which clips, and the scales into it.
function frame(id, title, xAxis, yAxis) {
  const { clientWidth, clientHeight } = byId(id);
  const left = yAxis.label ? 58 : 40;
  const top = 8;
  const width = Math.max(clientWidth - left - 8, 1);
  const height = Math.max(clientHeight - top - (xAxis.label ? 36 : 20), 1);
  const x = (value) => (width * (value - xAxis.min)) / (xAxis.max - xAxis.min);
  const y = (value) => (height * (yAxis.max - value)) / (yAxis.max - yAxis.min);
  const marks = (axis, n) => (axis.ticks ?? ticks)(axis.min, axis.max, n).map((v) => [v, (axis.format ?? number)(v)]);

  const axes = svg("g", { transform: `translate(${left} ${top})`, "text-anchor": "middle" });
  for (const [value, text] of marks(yAxis, height / 38)) {
    axes.append(
      svg("line", { class: "gridline", x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: -6, y: y(value) + 4, "text-anchor": "end" }, text));
  }
  for (const [value, text] of marks(xAxis, width / (xAxis.room ?? 65))) {
    const fits = x(value) - 3.5 * text.length > -left && x(value) + 3 * text.length < width + 8;
    if (fits) axes.append(svg("text", { x: x(value), y: height + 15 }, text));
  }
  const area = svg("svg", { width, height });
  axes.append(
    svg("text", { x: width / 2, y: height + 32 }, xAxis.label ?? ""),
    svg("text", { transform: `translate(${10 - left} ${height / 2}) rotate(-90)` }, yAxis.label ?? ""),
    area);
  byId(id).replaceChildren(svg("svg", { width: clientWidth, height: clientHeight, role: "img", "aria-label": title }, axes));
  return { area, x, y, left, width, height };
}

const series = { accuracy: "model", majority: "commonest class", repeat: "repeat last label" };

// thin keeps the least accurate point of each run of versions, and both ends.
function thin(points, run) {
  const runs = new Map();
  for (const p of points.slice(1, -1)) {
    const key = Math.floor(p.version / run);
    if (!(runs.get(key)?.accuracy < p.accuracy)) runs.set(key, p);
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

// pointAt marks the point nearest to pointerX, names it above the chart, and returns it. With no pointer it returns the last.
function pointAt(id, { area, x, left, height }, points, pointerX) {
  if (pointerX == null) return points.at(-1);
  const distance = (p) => Math.abs(left + x(p.version) - pointerX);
  const shown = points.reduce((best, p) => (distance(p) < distance(best) ? p : best));
  area.append(svg("line", { class: "cursor", x1: x(shown.version), x2: x(shown.version), y2: height }));
  fill(`${id}-about`, `Version ${shown.version}, at ${clock(shown.at)}.`);
  return shown;
}

// drawHistory also reads out the point nearest to pointerX, so that an operator can find the version to pin.
export function drawHistory(points, pointerX) {
  fill("history-about", "Each row is predicted before it is learned. Each model is one step.");
  if (points.length < 2) {
    fill("history", empty("This fills in as labelled rows arrive."));
    fill("history-key");
    return;
  }
  // A baseline's brief dip, as on the first few rows, may leave the chart. The model's never does.
  const baseline = (p) => Math.min(p.majority ?? 1, p.repeat ?? 1);
  const baselines = points.map(baseline).sort((a, b) => a - b);
  const lowest = Math.min(baselines[Math.floor(points.length / 20)], baseline(points.at(-1)), ...points.map((p) => p.accuracy));
  const [first, last] = [points[0], points.at(-1)];
  const plot = frame("history", "Accuracy over time", timeAxis(points),
    { min: Math.floor(lowest * 10 - 0.1) / 10, max: 1.01, format: (share) => `${Math.round(100 * share)}%`,
      ticks: (min, max, n) => ticks(Math.max(min, 0), max, n) });
  const { area, x, y, width } = plot;

  // Three pixels or more to a run. As a power of two, it seldom changes, so the lines hold still.
  const drawn = thin(points, 2 ** Math.ceil(Math.log2((3 * (last.version - first.version)) / width)));
  for (const name of Object.keys(series).reverse()) {
    const known = drawn.filter((p) => p[name] != null);
    area.append(svg("polyline", { class: `series ${name}`, points: known.map((p) => [x(p.version), y(p[name])]).join(" ") }));
  }
  const shown = pointAt("history", plot, points, pointerX);
  fill("history-key", ...Object.entries(series).map(([name, text]) =>
    html("li", {}, swatch(`line ${name}`), `${text} `, html("strong", {}, percent(shown[name])))));
}

// drawWeights stacks a band for each member, the first at the bottom.
export function drawWeights({ bands, points }, pointerX) {
  fill("weights-about", "The pool follows the members that have lately been right.");
  if (points.length < 2) {
    fill("weights", empty("This fills in as labelled rows arrive."));
    fill("weights-key");
    return;
  }
  const plot = frame("weights", "The members' weights over time", timeAxis(points), { min: 0, max: 1, format: (share) => `${Math.round(100 * share)}%` });
  const above = (n) => points.map((p) => [plot.x(p.version), plot.y(p.weights.slice(0, n).reduce((a, b) => a + b, 0))]);
  plot.area.append(...bands.map(({ colour }, i) =>
    svg("polygon", { class: "band", fill: colour, points: [...above(i + 1), ...above(i).reverse()].join(" ") })));
  const shown = pointAt("weights", plot, points, pointerX);
  fill("weights-key", ...bands.map(({ name, colour }, i) =>
    html("li", {}, swatch("dot", colour), `${name} `, html("strong", {}, percent(shown.weights[i])))));
}

export function drawBoundary(boundary, absent) {
  fill("boundary-about", boundary?.caption ?? "");
  if (!boundary?.classes) {
    fill("boundary", empty(boundary ? "Nothing to draw." : absent));
    fill("boundary-key");
    return;
  }
  const { classes } = boundary;
  const shown = classes.slice(0, 6);
  fill("boundary-key",
    ...shown.map((c) => html("li", {}, swatch("dot", c.colour), c.name)),
    ...(classes.length > shown.length ? [html("li", {}, `and ${classes.length - shown.length} more`)] : []),
    html("li", {}, swatch("line"), "boundary"),
    html("li", {}, swatch("line dashed"), "margins"),
    ...(boundary.vectors ? [html("li", { class: "quiet" }, "dots are support vectors")] : []));

  const yAxis = boundary.y.label ? boundary.y : { ...boundary.y, ticks: () => [] };
  const { area, width, height } = frame("boundary", "The decision boundary", boundary.x, yAxis);
  // Places come in thousandths. Drawn a little too large, an outline loses the part that only follows the frame.
  const place = ([x, y]) => [((width + 4) * x) / 1000 - 2, height + 2 - ((height + 4) * y) / 1000];
  const path = (rings) => (rings ?? []).map((ring) => `M${ring.map(place).join(" ")}Z`).join("");
  for (const c of classes) {
    area.append(
      svg("path", { class: "edge", fill: c.colour, d: path(c.area) }),
      svg("path", { class: "margin", fill: c.colour, d: path(c.core) }));
  }
  for (const vector of boundary.vectors ?? []) {
    const [cx, cy] = place(vector.at);
    area.append(svg("circle", { class: "vector", fill: classes[vector.class].colour, cx, cy, r: 2.8 }));
  }
}

export function drawMargins(histogram, absent) {
  if (!histogram?.counts?.length) {
    fill("margins", empty(absent));
    return;
  }
  const edge = (i) => histogram.from + i * histogram.width;
  const bins = histogram.counts.map((rows, i) => ({ from: edge(i), to: edge(i + 1), rows }));
  const { area, x, y, height } = frame("margins", "A histogram of margins",
    { min: bins[0].from, max: bins.at(-1).to, ticks: (min, max) => multiples(min, max, 1) },
    { min: 0, max: Math.max(2, ...bins.map((bin) => bin.rows)), format: (n) => (n >= 10000 ? `${n / 1000}k` : count(n)) });
  for (const { from, to, rows } of bins) {
    const region = from < 0 ? "misclassified" : from < 1 ? "inside-margin" : "clear";
    const range = from === bins[0].from ? `below ${to}` : to === bins.at(-1).to ? `from ${from} up` : `from ${from} to ${to}`;
    area.append(svg("rect",
      { class: `bar ${region}`, x: x(from) + 0.5, width: Math.max(x(to) - x(from) - 1, 1), y: y(rows), height: height - y(rows) },
      svg("title", {}, `${plural(rows, "row")} ${range}`)));
  }
}
