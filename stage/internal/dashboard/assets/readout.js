// Reading a chart by pointer, tap or keyboard.
//
// A chart gives a reader each time it is drawn. The place being read is kept here, so it outlasts the drawing.
//
//   start()                  the place that the first key reads
//   at(x, y)                 the place at a pixel of the plot area
//   move(place, right, up)   the place that many steps away, or the last one on the way
//   read(place)              its {text, cursor}, or nothing if the chart no longer has it

import { byId, empty, fill, svg } from "./dom.js";

export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

const far = 1e6;
const moves = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1],
  PageUp: [0, 10], PageDown: [0, -10], Home: [-far, 0], End: [far, 0],
};

// As an application, a chart gets the arrow keys that a screen reader would keep for itself.
const readable = { tabindex: 0, role: "application", "aria-roledescription": "chart", "aria-describedby": "chart-keys" };

// By id: {plot, reader, layer}, and the places that are held by a tap or a key, and hovered over by a mouse.
const charts = new Map();

function show(id) {
  const chart = charts.get(id);
  const read = (place) => (place == null ? undefined : chart.reader.read(place));
  if (!read(chart.held)) chart.held = undefined;
  const reading = read(chart.hovered ?? chart.held);
  chart.layer.replaceChildren(...(reading ? [reading.cursor] : []));
  fill(`${id}-readout`, reading?.text ?? "Point, tap or use the arrow keys.");
  byId(`${id}-readout`).classList.toggle("unused", !reading);
  return reading;
}

// hold is the only one to speak, so that a screen reader does not repeat each refresh.
function hold(id, place) {
  Object.assign(charts.get(id), { held: place, hovered: undefined });
  fill("spoken-readout", show(id)?.text ?? "");
}

function placeOf(event, { plot, reader }) {
  const box = event.currentTarget.getBoundingClientRect();
  return reader.at(clamp(event.clientX - box.left - plot.left, 0, plot.width), clamp(event.clientY - box.top - plot.top, 0, plot.height));
}

function hover(event, id, chart) {
  if (event.pointerType === "touch") return;
  chart.hovered = event.type === "pointermove" ? placeOf(event, chart) : undefined;
  show(id);
}

function press(event, id, { reader, held }) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") hold(id, undefined);
  if (!moves[event.key]) return;
  event.preventDefault();
  const startsOnly = held == null && event.key.startsWith("Arrow");
  hold(id, startsOnly ? reader.start() : reader.move(held ?? reader.start(), ...moves[event.key]));
}

const handlers = { pointermove: hover, pointerleave: hover, keydown: press, click: (event, id, chart) => hold(id, placeOf(event, chart)) };
for (const box of document.querySelectorAll(".chart")) {
  for (const [type, handle] of Object.entries(handlers)) {
    box.addEventListener(type, (event) => {
      if (charts.has(box.id)) handle(event, box.id, charts.get(box.id));
    });
  }
}

// showReadout makes a chart that has just been drawn readable, at the place where it was being read.
export function showReadout(id, plot, reader) {
  if (!charts.has(id)) {
    for (const [name, value] of Object.entries(readable)) byId(id).setAttribute(name, value);
  }
  const layer = svg("g", { class: "cursor" });
  plot.area.append(layer);
  charts.set(id, { ...charts.get(id), plot, reader, layer });
  show(id);
}

// showEmpty puts a sentence in place of a chart.
export function showEmpty(id, text) {
  charts.delete(id);
  for (const name of Object.keys(readable)) byId(id).removeAttribute(name);
  fill(id, empty(text));
  fill(`${id}-readout`);
}
