// What the charts share: SVG axes, drawn at the size of their boxes.

import { byId, shorten, svg } from "./dom.js";

const letterWidth = 6.5; // pixels, on average

// ticks returns about n round numbers from min to max.
export function ticks(min, max, n) {
  const rough = (max - min) / Math.max(n, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  return multiples(min, max, power * [1, 2, 5, 10].find((m) => m * power >= rough * 0.8));
}

export function multiples(min, max, step) {
  const first = Math.ceil(min / step - 1e-9);
  return Array.from({ length: Math.floor(max / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step + 0);
}

export function number(value, digits = 6) {
  const size = Math.abs(value);
  const notation = size >= 1e6 || (size > 0 && size < 1e-3) ? "scientific" : "standard";
  return value.toLocaleString("en", { notation, maximumSignificantDigits: digits });
}

// frame replaces a box's content with two axes, each {min, max, label, format,
// ticks, room}. It returns the plot area, which clips, and the scales into it.
export function frame(id, xAxis, yAxis) {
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
    svg("text", { x: width / 2, y: height + 32 }, shorten(xAxis.label ?? "", width / letterWidth)),
    svg("text", { transform: `translate(${10 - left} ${height / 2}) rotate(-90)` }, shorten(yAxis.label ?? "", height / letterWidth)),
    area);
  byId(id).replaceChildren(svg("svg", { width: clientWidth, height: clientHeight, "aria-hidden": true }, axes));
  return { area, x, y, left, top, width, height };
}
