// Asks the worker for its state once a second while the page is visible, and shows it.

import { drawBoundary, drawHistory, drawMargins } from "./charts.js";
import { brief, byId, clock, count, duration, empty, fill, html, percent, plural, swatch, table } from "./dom.js";

const noModel = "No model yet.";
const main = document.querySelector("main");
let state; // the last one that the worker gave
let answeredAt;
let pointerX; // over the accuracy chart

// withCommands sets `hinge …` in a sentence as code.
const withCommands = (text) => text.split(/`(hinge [^`]+)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));

function showFindings([verdict, ...others]) {
  document.title = `${state?.name ?? "hinge"}: ${verdict.headline}`;
  byId("verdict").className = verdict.level;
  fill("headline", verdict.headline);
  fill("detail", ...withCommands(verdict.detail));
  fill("notes", ...others.map(({ level, headline, detail }) =>
    html("li", { class: level }, html("strong", {}, `${headline}. `), ...withCommands(detail))));
}

function showTiles({ model, metrics, scoring, learning, train_lag, score_lag }) {
  const tile = (title, value, unit, footnote) => html("div", {},
    html("dt", { class: "quiet" }, title),
    html("dd", { class: "figure" }, value, " ", html("small", {}, unit)),
    html("dd", { class: "quiet" }, footnote));
  fill("tiles",
    tile("Recent accuracy", percent(metrics?.accuracy), "", metrics ? `kappa ${metrics.kappa?.toFixed(2) ?? "–"}` : "no row tested yet"),
    tile("Scoring", brief(scoring), "rows/s", "on this worker"),
    tile("Learning", brief(learning), "rows/s", model?.rows > 0 ? `window of ${plural(model.rows, "row")}` : ""),
    tile("Lag", brief(train_lag + score_lag), train_lag + score_lag === 1 ? "message" : "messages", `train ${brief(train_lag)}, score ${brief(score_lag)}`),
    tile("Model age", duration(model?.age), "", model ? `version ${model.version}${model.pinned ? ", pinned" : ""}` : "no model yet"),
    tile("Update time", duration(model?.fit_seconds), "", model?.method ?? ""));
}

function showRegions({ model }) {
  const total = model?.support_vectors;
  fill("regions-about", total > 0
    ? `${count(total)} in all${model.pairs > 1 ? ", counted below once for each class pair" : ""}.`
    : "");
  if (!(total > 0 && model.regions)) {
    fill("regions", empty(!model ? noModel : total > 0 ? "This model does not record them." : "This model keeps none."));
    return;
  }
  const sum = model.regions.reduce((a, b) => a + b);
  const regions = [["on-margin", "On the margin"], ["inside-margin", "Inside the margin"], ["on-boundary", "On the boundary"], ["misclassified", "Misclassified"]];
  fill("regions", ...regions.map(([name, text], i) => {
    const bar = html("div");
    bar.style.width = `${(100 * model.regions[i]) / sum}%`;
    return html("div", { class: `region ${name}` }, text, html("strong", {}, count(model.regions[i])), html("div", { class: "track" }, bar));
  }));
}

function showClasses({ metrics, boundary }) {
  const colour = (name) => boundary?.classes?.find((c) => c.name === name)?.colour;
  fill("classes", metrics?.classes?.length
    ? table(["Class", "Rows", "Precision", "Recall"], metrics.classes.map((c) =>
      [[swatch("dot", colour(c.class)), c.class], count(c.rows), percent(c.precision), percent(c.recall)]))
    : empty("No row tested yet."));
}

function showColumns({ columns = [], unlisted }) {
  const rows = columns.map(({ name, use, features, note }) => [name, [
    features > 1 ? `${use}, as ${count(features)} features` : use,
    html("div", { class: "quiet" }, note),
  ]]);
  if (unlisted) rows.push([`and ${count(unlisted)} more`, ""]);
  fill("columns", rows.length ? table(["Name", "Use"], rows) : empty("The first labelled batch decides them."));
}

function showRejects({ rejects = [] }) {
  const rows = rejects.map(({ at, subject, sequence, rows, code, reason }) => [
    clock(at),
    [subject, html("div", { class: "quiet" }, `message ${sequence}${rows > 0 ? `, ${plural(rows, "row")}` : ""}`)],
    [html("code", {}, code), html("div", {}, reason)],
  ]);
  fill("rejects", rows.length ? table(["When", "Input", "Cause"], rows) : empty("Nothing has been rejected."));
}

function showCharts() {
  if (!state) return;
  drawHistory(state.history ?? [], pointerX);
  drawBoundary(state.boundary, noModel);
  drawMargins(state.model?.margins, state.model ? "This model does not record them." : noModel);
}

function show() {
  main.hidden = false;
  fill("name", state.name);
  fill("role", state.role);
  fill("updated", `updated ${clock(answeredAt)}`);
  showFindings(state.findings);
  for (const part of [showTiles, showRegions, showClasses, showColumns, showRejects, showCharts]) part(state);
}

// ask returns the worker's state, or nothing if the worker does not give it.
async function ask() {
  try {
    const response = await fetch("state.json", { signal: AbortSignal.timeout(8000) });
    return response.ok ? await response.json() : undefined;
  } catch {
    return undefined;
  }
}

async function refresh() {
  const answer = await ask();
  main.classList.toggle("stale", !answer?.ready);
  if (answer) {
    [state, answeredAt] = [answer, Date.now()];
    show();
  } else {
    const since = state ? `The figures below are from its last answer, at ${clock(answeredAt)}.` : "It has not answered yet.";
    showFindings([{ level: "bad", headline: "The worker is unreachable", detail: `${since} This page keeps trying.` }]);
  }
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, 1000);
  }
}

function point(event) {
  pointerX = event.type === "pointerleave" ? undefined : event.clientX - event.currentTarget.getBoundingClientRect().left;
  drawHistory(state.history ?? [], pointerX);
}

for (const type of ["pointermove", "pointerdown", "pointerleave"]) byId("history").addEventListener(type, point);
const resized = new ResizeObserver(showCharts);
for (const chart of document.querySelectorAll(".chart")) resized.observe(chart);
poll();
