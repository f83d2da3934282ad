// The panels that hold figures and tables.

import { bar, brief, byId, clock, count, duration, empty, fill, html, percent, plural, swatch, table } from "./dom.js";
import { task } from "./tasks.js";

// lag adds up the two lags. With one unknown, the other is only a lower bound, and 0 says nothing.
function lag(train, score) {
  if (train == null && score == null) return ["unknown", "", "train and score"];
  const known = (train ?? 0) + (score ?? 0);
  const part = (messages) => (messages == null ? "unknown" : brief(messages));
  const parts = `train ${part(train)}, score ${part(score)}`;
  const unit = known === 1 ? "message" : "messages";
  if (train != null && score != null) return [brief(known), unit, parts];
  return known ? [`≥ ${brief(known)}`, unit, parts] : ["unknown", "", parts];
}

export function showTiles({ model, metrics, scoring, learning, train_lag, score_lag }) {
  const tile = (title, value, unit, footnote) => html("div", {},
    html("dt", { class: "quiet" }, title),
    html("dd", { class: "figure" }, value, " ", html("small", {}, unit)),
    html("dd", { class: "quiet" }, footnote));
  fill("tiles",
    tile(task.tile, task.write(metrics?.[task.figure]), "", metrics ? task.footnote(metrics) : "no row tested yet"),
    tile("Scoring", brief(scoring), "rows/s", "on this worker"),
    tile("Learning", brief(learning), "rows/s", model?.rows > 0 ? `window of ${plural(model.rows, "row")}` : ""),
    tile("Lag", ...lag(train_lag, score_lag)),
    tile("Model age", duration(model?.age), "", model ? `version ${model.version}${model.pinned ? ", pinned" : ""}` : "no model yet"),
    tile("Update time", duration(model?.fit_seconds), "", model?.method ?? ""));
}

export function showRegions({ model }) {
  const total = model?.support_vectors;
  fill("regions-about", total > 0
    ? `${count(total)} in ${model.member ? `the member ${model.member}` : "all"}${model.pairs > 1 ? ", each by its smallest margin" : ""}.`
    : "");
  if (!(total > 0 && model.regions)) {
    fill("regions", empty(!model ? "No model yet." : total > 0 ? "This model does not record them." : "This model keeps none."));
    return;
  }
  fill("regions", ...task.regions.map(([name, text], i) => bar(name, text, count(model.regions[i]), model.regions[i] / total)));
}

export function showRelevance({ relevance = [] }) {
  byId("relevance-card").hidden = !relevance.length;
  fill("relevance", ...relevance.map(({ column, others, share }) =>
    bar(others ? "others" : "relevant", others ? `${count(others)} others` : column, percent(share), share)));
}

const fewClasses = 6; // more get a row of the page to themselves
const tableWidth = 330; // pixels, at least

// A class that no recent row had has no recall, and comes last.
const worstFirst = (a, b) => (a.recall ?? 2) - (b.recall ?? 2) || (a.precision ?? 2) - (b.precision ?? 2);

export function showClasses({ metrics, boundary }) {
  byId("classes-card").hidden = task.figure !== "accuracy";
  const colours = new Map(boundary?.classes?.map((c) => [c.name, c.colour]));
  const rows = [...(metrics?.classes ?? [])].sort(worstFirst).map((c) =>
    [[swatch("dot", colours.get(c.class)), c.class], count(c.rows), percent(c.precision), percent(c.recall)]);
  const many = rows.length > fewClasses;
  document.querySelector("main").classList.toggle("many-classes", many);

  const across = many ? Math.max(Math.floor(byId("classes").clientWidth / tableWidth), 1) : 1;
  const each = Math.ceil(rows.length / across);
  const tables = [];
  while (rows.length) tables.push(table(["Class", "Rows", "Precision", "Recall"], rows.splice(0, each)));
  fill("classes", ...(tables.length ? tables : [empty("No row tested yet.")]));
}

export function showColumns({ columns = [], unlisted }) {
  const rows = columns.map(({ name, use, features, note }) => [name, [
    features > 1 ? `${use}, as ${count(features)} features` : use,
    html("div", { class: "quiet" }, note),
  ]]);
  if (unlisted) rows.push([`and ${count(unlisted)} more`, ""]);
  fill("columns", rows.length ? table(["Name", "Use"], rows) : empty(`The first ${task.rows} decide them.`));
}

export function showRejects({ rejects = [] }) {
  const rows = rejects.map(({ at, subject, sequence, rows, code, reason }) => [
    clock(at),
    [subject, html("div", { class: "quiet" }, `message ${sequence}${rows > 0 ? `, ${plural(rows, "row")}` : ""}`)],
    [html("code", {}, code), html("div", {}, reason)],
  ]);
  fill("rejects", rows.length ? table(["When", "Input", "Cause"], rows) : empty("Nothing has been rejected."));
}
