// A fleet's keys, the worst first, and the one that is open. The address holds that, so it can be shared.

import { ask } from "./ask.js";
import { byId, clock, count, empty, fill, html, plural, shorten, table } from "./dom.js";
import { task } from "./tasks.js";

const search = byId("key-search");
const openName = () => new URLSearchParams(location.hash.slice(1)).get("key") || null;
let list;
let open; // what the worker last told of the open key

// refreshKeys drops an answer that the viewer has already moved on from.
export async function refreshKeys() {
  const [text, key] = [search.value, openName()];
  const [listed, opened] = await Promise.all([
    ask(`keys.json?${new URLSearchParams({ search: text })}`),
    key && ask(`key.json?${new URLSearchParams({ key })}`),
  ]);
  if (listed && text === search.value) list = { ...listed, text };
  if (key === openName()) open = opened ? { ...opened, name: key } : open?.name === key ? open : undefined;
}

export function onKeyChoice(react) {
  let typing;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(react, 200);
  });
  addEventListener("hashchange", react);
}

// withOpenKey puts the open key's model in the place of the shared one.
export const withOpenKey = (state) =>
  (open?.model ? { ...state, model: open.model, boundary: open.boundary, relevance: open.relevance ?? [] } : state);

function keyRow({ key, own_model, rows_seen, tested, problem, ...figures }) {
  return [
    [html("a", { href: `#${new URLSearchParams({ key })}` }, html("bdi", {}, shorten(key, 60))), html("div", { class: "worse" }, problem)],
    own_model ? "own" : "shared",
    count(rows_seen),
    ...Object.keys(task.keyColumns).map((name) => task.write(tested ? figures[name] : null)),
  ];
}

function describeOpen({ name, key, own, model }) {
  const answers = !model ? "No model answers for it yet."
    : `The picture, support vectors and ${task.histogram.toLowerCase()} below are those of ${own ? "its own model" : "the shared model, which answers for it"}.`;
  const learned = !key ? "No trainer has rows of it."
    : `It is in partition ${key.partition}, and has had ${plural(key.rows_seen, "row")}, the last at ${clock(key.last_row)}; its window has ${count(key.window_rows)}.`;
  const tested = key?.tested ? task.ofKey(key) : "";
  return [
    html("strong", {}, "Key ", html("bdi", {}, shorten(name, 200)), ". "), `${learned} ${tested} ${answers} `,
    html("a", { href: "#" }, "Close"), html("div", { class: "worse" }, key?.problem ?? ""),
  ];
}

export function showKeys({ fleet }) {
  byId("keys-card").hidden = !fleet;
  if (!fleet) return;
  const counts = fleet.keys == null ? "" : `${plural(fleet.keys, "key")}, ${count(fleet.own_models)} with a model of their own. `;
  fill("keys-about", `By ${fleet.column}: ${counts}The worst come first, by their last 64 ${task.rows}.`);
  fill("open-key", ...(open ? describeOpen(open) : [`The picture, support vectors and ${task.histogram.toLowerCase()} below are those of a shared model. Open a key to see its own.`]));
  const rows = (list?.keys ?? []).map(keyRow);
  const titles = ["Key", "Model", "Rows", ...Object.values(task.keyColumns)];
  if (list?.found > rows.length) rows.push([`and ${count(list.found - rows.length)} more`, ...titles.slice(1).map(() => "")]);
  const none = !list ? "Asking the trainers…" : list.text ? "No key has that text." : "No trainer has a key.";
  // A new table would take the focus from its link.
  if (!byId("keys").contains(document.activeElement) || !byId("keys").querySelector("a:focus-visible")) {
    fill("keys", rows.length ? table(titles, rows) : empty(none));
  }
}
