// A pool's members and shadows, and what their weights suggest.

import { bar, byId, clock, count, fill, html, percent, plural, swatch, table } from "./dom.js";
import { task } from "./tasks.js";

const quiet = (text) => html("div", { class: "quiet" }, text ?? "");

function memberRow({ name, colour, settings, problem, weight, rows, comparison }) {
  return [
    [swatch("dot", colour), name, quiet(settings), quiet(problem)],
    percent(weight),
    count(rows),
    [task.write(comparison?.[task.figure]), quiet(comparison?.rows ? `pool ${task.write(comparison[task.served])}` : "")],
  ];
}

// verdictOf says whether a shadow differs from the served model by more than chance, and what to do.
function verdictOf(comparison) {
  if (!comparison) return ["Not compared", "No trainer answers."];
  const { rows, margin, verdict } = comparison;
  if (!task.gain) return ["Not ranked", "Without labels, neither can be called better. These are the shares of rows that they flag."];
  if (margin == null) return ["Too early to tell", `It has been tested on ${plural(rows, "row")}.`];
  const points = task.difference;
  const lead = task.gain * (comparison[task.figure] - comparison[task.served]);
  const facts = `On the same ${plural(rows, "row")} it is ${lead ? `${points(lead)} ${lead > 0 ? "ahead" : "behind"}` : "level"}. Chance could give up to ${points(margin)}.`;
  return {
    better: ["Better, by more than chance", `${facts} It is worth promoting.`],
    worse: ["Worse, by more than chance", `${facts} Remove it, or try other settings.`],
  }[verdict] ?? ["No clear difference", facts];
}

function trial({ name, settings, problem, comparison }) {
  const [headline, detail] = verdictOf(comparison);
  const [own, served] = [comparison?.[task.figure], comparison?.[task.served]];
  const whole = task.gain < 0 ? Math.max(own, served) || 1 : 1;
  const figure = (kind, text, value) => bar(kind, text, task.write(value), (value ?? 0) / whole);
  return html("div", { class: "trial" },
    html("div", {},
      html("strong", {}, name, ": ", html("span", { class: comparison?.verdict ?? "" }, headline)),
      quiet(settings), html("p", {}, detail), quiet(problem)),
    html("div", {}, figure("accuracy", name, own), figure("others", "served model", served)));
}

export function showPool({ pool }) {
  const { weights, members = [], shadows = [], hints = [] } = pool ?? {};
  byId("weights-card").hidden = !weights;
  byId("members-card").hidden = members.length < 2;
  byId("shadows-card").hidden = !shadows.length;
  fill("members", table(["Name", "Weight", "Rows", task.title], members.map(memberRow)));
  fill("shadows", ...shadows.map(trial));
  fill("hints", ...hints.map(({ headline, detail, at, version }) =>
    html("li", {}, html("strong", {}, `${headline} since ${clock(at)}, version ${version}. `), detail)));
}
