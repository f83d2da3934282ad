// Asks the worker for its state once a second while the page is visible, and shows it.

import { drawBoundary, drawHistory, drawMargins, drawWeights } from "./charts.js";
import { bar, brief, byId, clock, count, duration, empty, fill, html, percent, plural, swatch, table } from "./dom.js";
import { showPool } from "./pool.js";

const noModel = "No model yet.";
const main = document.querySelector("main");
let state; // the last one that the worker gave
let answeredAt;
const pointerX = {}; // by the id of the chart that it is over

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
  fill("margins-about", `${model?.member ? `The rows of the member ${model.member}` : "The window's rows"} by y·g(x). Below 0 is wrong.`);
  fill("regions-about", total > 0
    ? `${count(total)} in ${model.member ? `the member ${model.member}` : "all"}${model.pairs > 1 ? ", counted below once for each class pair" : ""}.`
    : "");
  if (!(total > 0 && model.regions)) {
    fill("regions", empty(!model ? noModel : total > 0 ? "This model does not record them." : "This model keeps none."));
    return;
  }
  const sum = model.regions.reduce((a, b) => a + b);
  const regions = [["on-margin", "On the margin"], ["inside-margin", "Inside the margin"], ["on-boundary", "On the boundary"], ["misclassified", "Misclassified"]];
  fill("regions", ...regions.map(([name, text], i) => bar(name, text, count(model.regions[i]), model.regions[i] / sum)));
}

function showRelevance({ relevance = [] }) {
  byId("relevance-card").hidden = !relevance.length;
  fill("relevance", ...relevance.map(({ column, others, share }) =>
    bar(others ? "others" : "relevant", others ? `${count(others)} others` : column, percent(share), share)));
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

function drawTimelines() {
  drawHistory(state.history ?? [], pointerX.history);
  if (state.pool?.weights) drawWeights(state.pool.weights, pointerX.weights);
}

function showCharts() {
  if (!state) return;
  drawTimelines();
  drawBoundary(state.boundary, noModel);
  drawMargins(state.model?.margins, state.model ? "This model does not record them." : noModel);
}

function show() {
  main.hidden = false;
  fill("name", state.name);
  fill("role", state.role);
  fill("updated", `updated ${clock(answeredAt)}`);
  showFindings(state.findings);
  for (const part of [showTiles, showPool, showRelevance, showRegions, showClasses, showColumns, showRejects, showCharts]) part(state);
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
  pointerX[event.currentTarget.id] = event.type === "pointerleave" ? undefined : event.clientX - event.currentTarget.getBoundingClientRect().left;
  drawTimelines();
}

for (const id of ["history", "weights"]) {
  for (const type of ["pointermove", "pointerdown", "pointerleave"]) byId(id).addEventListener(type, point);
}
const resized = new ResizeObserver(showCharts);
for (const chart of document.querySelectorAll(".chart")) resized.observe(chart);
poll();
