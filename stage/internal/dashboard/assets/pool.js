// A pool's members and shadows, and what their weights suggest.

import { bar, byId, clock, count, fill, html, percent, plural, swatch, table } from "./dom.js";

const quiet = (text) => html("div", { class: "quiet" }, text ?? "");

function memberRow({ name, colour, settings, problem, weight, rows, comparison }) {
  return [
    [swatch("dot", colour), name, quiet(settings), quiet(problem)],
    percent(weight),
    count(rows),
    [percent(comparison?.accuracy), quiet(comparison?.rows ? `pool ${percent(comparison.served_accuracy)}` : "")],
  ];
}

// verdictOf says whether a shadow differs from the served model by more than chance, and what to do.
function verdictOf(comparison) {
  if (!comparison) return ["Not compared", "No trainer answers."];
  const { rows, accuracy, served_accuracy, margin, verdict } = comparison;
  if (margin == null) return ["Too early to tell", `It has been tested on ${plural(rows, "row")}.`];
  const points = (share) => `${(100 * Math.abs(share)).toFixed(1)} points`;
  const lead = accuracy - served_accuracy;
  const facts = `On the same ${plural(rows, "row")} it is ${lead ? `${points(lead)} ${lead > 0 ? "ahead" : "behind"}` : "level"}. Chance could give up to ${points(margin)}.`;
  return {
    better: ["Better, by more than chance", `${facts} It is worth promoting.`],
    worse: ["Worse, by more than chance", `${facts} Remove it, or try other settings.`],
  }[verdict] ?? ["No clear difference", facts];
}

function trial({ name, settings, problem, comparison }) {
  const [headline, detail] = verdictOf(comparison);
  const accuracy = (kind, text, share) => bar(kind, text, percent(share), share ?? 0);
  return html("div", { class: "trial" },
    html("div", {},
      html("strong", {}, name, ": ", html("span", { class: comparison?.verdict ?? "" }, headline)),
      quiet(settings), html("p", {}, detail), quiet(problem)),
    html("div", {}, accuracy("accuracy", name, comparison?.accuracy), accuracy("others", "served model", comparison?.served_accuracy)));
}

export function showPool({ pool }) {
  const { weights, members = [], shadows = [], hints = [] } = pool ?? {};
  byId("weights-card").hidden = !weights;
  byId("members-card").hidden = members.length < 2;
  byId("shadows-card").hidden = !shadows.length;
  fill("members", table(["Name", "Weight", "Rows", "Accuracy"], members.map(memberRow)));
  fill("shadows", ...shadows.map(trial));
  fill("hints", ...hints.map(({ headline, detail, at, version }) =>
    html("li", {}, html("strong", {}, `${headline} since ${clock(at)}, version ${version}. `), detail)));
}
