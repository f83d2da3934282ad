// Asks the worker for its state once a second while the page is visible, and shows it.

import { ask } from "./ask.js";
import { drawBoundary } from "./boundary.js";
import { clock, fill } from "./dom.js";
import { onKeyChoice, refreshKeys, showKeys, withOpenKey } from "./keys.js";
import { drawMargins } from "./margins.js";
import { showClasses, showColumns, showRegions, showRejects, showRelevance, showTiles } from "./panels.js";
import { showPool } from "./pool.js";
import { setTask, task } from "./tasks.js";
import { drawHistory, drawWeights } from "./timelines.js";
import { showFindings } from "./verdict.js";
import { showWords } from "./words.js";

const main = document.querySelector("main");
let state; // the last one that the worker gave
let answeredAt;

// showSized shows the parts that depend on the size of their boxes.
function showSized() {
  if (!state) return;
  showClasses(state);
  drawHistory(state.history ?? []);
  if (state.pool?.weights) drawWeights(state.pool.weights);
  const { boundary, model } = withOpenKey(state);
  fill("boundary-title", boundary?.words ? "Words that decide" : task.picture);
  showWords(boundary?.words);
  drawBoundary(boundary);
  drawMargins(model);
}

function show() {
  main.hidden = false;
  setTask(state.task);
  fill("history-title", `${task.title} over time`);
  fill("margins-title", task.histogram);
  fill("weights-about", task.pool ?? "");
  main.classList.toggle("stale", !state.ready);
  fill("name", state.name);
  fill("role", state.ready ? state.role : "not ready");
  fill("updated", `updated ${clock(answeredAt)}`);
  showFindings(state.name, state.findings);
  for (const part of [showTiles, showPool, showColumns, showRejects]) part(state);
  showModel();
}

// showModel shows the parts that follow the open key.
function showModel() {
  for (const part of [showKeys, showRelevance, showRegions, showSized]) part(withOpenKey(state));
}

async function refreshFleet() {
  if (!state?.fleet) return;
  await refreshKeys();
  showModel();
}

function showUnreachable() {
  const since = state ? `The figures below are from its last answer, at ${clock(answeredAt)}.` : "It has not answered yet.";
  showFindings(state?.name ?? "hinge", [{ level: "bad", headline: "The worker is unreachable", detail: `${since} This page keeps trying.` }]);
  main.classList.add("stale");
  fill("role", "not answering");
  // These speak of the present, so the last ones would be wrong.
  if (state) showTiles({ ...state, scoring: null, learning: null, train_lag: null, score_lag: null, model: state.model && { ...state.model, age: null } });
}

async function refresh() {
  const answer = await ask("state.json");
  if (answer) {
    [state, answeredAt] = [answer, Date.now()];
    show();
    await refreshFleet();
  } else {
    showUnreachable();
  }
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, 1000);
  }
}

// Drawing may resize a box again, which an observer must not do from its own callback.
const resized = new ResizeObserver(() => requestAnimationFrame(showSized));
for (const chart of document.querySelectorAll(".chart")) resized.observe(chart);
onKeyChoice(refreshFleet);
poll();
