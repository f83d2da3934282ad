// The decision boundary. Its places come in thousandths of each axis.

import { frame, number } from "./charts.js";
import { count, fill, html, shorten, svg, swatch } from "./dom.js";
import { clamp, showEmpty, showReadout } from "./readout.js";
import { task } from "./tasks.js";

const fewClasses = 8; // with more, the key has only those with an area
const longestName = 16; // letters, on the picture
const step = 50; // of an arrow key

// inside reports whether a line from a place crosses the rings an odd number of times.
function inside(rings, [x, y]) {
  let odd = false;
  for (const ring of rings ?? []) {
    for (const [i, [x1, y1]] of ring.entries()) {
      const [x0, y0] = ring.at(i - 1);
      if (y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0)) odd = !odd;
    }
  }
  return odd;
}

// valueAt rounds to a hundredth of the axis or finer, however far from 0 the axis lies.
function valueAt({ label, min, max }, thousandths) {
  const unit = 10 ** Math.floor(Math.log10((max - min) / 100));
  return `${label} ${number(Math.round((min + ((max - min) * thousandths) / 1000) / unit) * unit + 0, 12)}`;
}

function reader({ width, height }, boundary, pixel) {
  return {
    start: () => [500, 500],
    at: (x, y) => [(1000 * (x + 2)) / (width + 4), (1000 * (height + 2 - y)) / (height + 4)],
    move: ([x, y], right, up) => [clamp(x + step * right, step, 1000 - step), clamp(y + step * up, step, 1000 - step)],
    read(place) {
      const where = [boundary.x, boundary.y].flatMap((axis, i) => (axis.label ? [valueAt(axis, place[i])] : [])).join(", ");
      const winner = boundary.classes.find((c) => inside(c.area, place));
      const what = winner ? task.place(winner.name, inside(winner.core, place)) : boundary.classes[0].unfilled ? "above the prediction" : "on a boundary";
      const [x, y] = pixel(place);
      return { text: `${where}: ${what}.`, cursor: svg("path", { d: `M0 ${y}H${x - 5}M${x + 5} ${y}H${width}M${x} 0V${y - 5}M${x} ${y + 5}V${height}` }) };
    },
  };
}

function showKey({ classes, vectors, solid, dashed }) {
  const listed = classes.length > fewClasses ? classes.filter((c) => c.area) : classes;
  const unlisted = classes.length - listed.length;
  fill("boundary-key",
    ...listed.map((c) => html("li", {}, swatch("dot", c.colour), c.name)),
    ...(unlisted ? [html("li", {}, `and ${count(unlisted)} with no area here`)] : []),
    html("li", {}, swatch("line"), solid),
    ...(dashed ? [html("li", {}, swatch("line dashed"), dashed)] : []),
    ...(vectors ? [html("li", {}, swatch("dot"), "support vectors")] : []));
}

// nameAreas writes each area's class on it, unless that would cover the name of a larger one.
function nameAreas({ area, width, height }, { classes, names }, pixel) {
  const halfHeight = 6;
  const written = [];
  for (const name of names ?? []) {
    const text = svg("text", { class: "area-name", dy: "0.35em" }, shorten(classes[name.class].name, longestName));
    area.append(text);
    const halfWidth = text.getComputedTextLength() / 2 + 1;
    const [middleX, middleY] = pixel(name.at);
    const [x, y] = [clamp(middleX, halfWidth, width - halfWidth), clamp(middleY, halfHeight + 1, height - halfHeight - 1)];
    if (written.some((other) => Math.abs(other.x - x) < other.halfWidth + halfWidth && Math.abs(other.y - y) < 2 * halfHeight)) {
      text.remove();
      continue;
    }
    text.setAttribute("x", x);
    text.setAttribute("y", y);
    written.push({ x, y, halfWidth });
  }
}

export function drawBoundary(boundary) {
  fill("boundary-about", boundary?.caption ?? "");
  if (!boundary?.classes) {
    showEmpty("boundary", boundary ? "Nothing to draw." : "No model yet.");
    fill("boundary-key");
    return;
  }
  showKey(boundary);
  const { classes } = boundary;
  const plot = frame("boundary", boundary.x, boundary.y.label ? boundary.y : { ...boundary.y, ticks: () => [] });
  const { area, width, height } = plot;
  // Drawn a little too large, an outline loses the part that only follows the frame.
  const pixel = ([x, y]) => [((width + 4) * x) / 1000 - 2, height + 2 - ((height + 4) * y) / 1000];
  const path = (rings) => (rings ?? []).map((ring) => `M${ring.map(pixel).join(" ")}Z`).join("");
  for (const c of classes) {
    area.append(
      svg("path", { class: "edge", fill: c.unfilled ? "none" : c.colour, d: path(c.area) }),
      svg("path", { class: "margin", fill: c.colour, d: path(c.core) }));
  }
  for (const vector of boundary.vectors ?? []) {
    const [cx, cy] = pixel(vector.at);
    area.append(svg("circle", { class: "vector", fill: classes[vector.class].colour, cx, cy, r: classes.length > fewClasses ? 2 : 2.8 }));
  }
  nameAreas(plot, boundary, pixel);
  showReadout("boundary", plot, reader(plot, boundary, pixel));
}
