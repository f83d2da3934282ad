// Elements and number formats. Strings enter the page only as text nodes, so
// users' text cannot become markup.

export const byId = (id) => document.getElementById(id);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// fill sets the content of an element, or of the one with that id. It leaves each
// child that has not changed alone, so that it can be selected and copied.
export function fill(target, ...children) {
  const box = typeof target === "string" ? byId(target) : target;
  const before = [...box.childNodes];
  const after = [...html("div", {}, ...children).childNodes];
  if (before.length !== after.length) {
    box.replaceChildren(...after);
    return;
  }
  for (const [i, child] of before.entries()) {
    if (!child.isEqualNode(after[i])) child.replaceWith(after[i]);
  }
}

export const empty = (text) => html("p", { class: "empty" }, text);

export function swatch(kind, colour) {
  const element = html("span", { class: `swatch ${kind}` });
  if (colour) element.style.setProperty("--ink", colour);
  return element;
}

// bar shows a figure, and under it a track that is filled to a share.
export function bar(kind, text, figure, share) {
  const filled = html("div");
  filled.style.width = `${100 * share}%`;
  return html("div", { class: `region ${kind}` }, html("bdi", {}, text), html("strong", {}, figure), html("div", { class: "track" }, filled));
}

export function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, ...[cell].flat())));
  return html("table", {},
    html("thead", {}, row("th", headings)),
    html("tbody", {}, ...rows.map((cells) => row("td", cells))));
}

const orDash = (format) => (value) => (value == null ? "–" : format(value));

export const count = orDash((n) => Math.round(n).toLocaleString("en"));
export const brief = orDash((n) => n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }));
export const percent = orDash((share) => `${(100 * share).toFixed(1)}%`);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, Math.max(most - 1, 1)).join("")}…` : text;
}

export const duration = orDash((seconds) => {
  const units = [["days", 86400, 2], ["h", 3600, 2], ["min", 60, 2], ["s", 1, 1]];
  const [unit, size] = units.find(([, size, least]) => seconds >= size * least) ?? ["ms", 0.001];
  const value = seconds / size;
  return `${value.toFixed(value < 10 ? 1 : 0)} ${unit}`;
});

export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { timeStyle: "medium", hourCycle: "h23", dateStyle: today ? undefined : "short" });
}

// amount writes a score, or a value in the label's own units.
export const amount = (value) => (value == null ? "–" : value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 }));
