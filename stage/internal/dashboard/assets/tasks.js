// What the page says for each task.

import { amount, count, percent } from "./dom.js";

const tasks = {
  classify: {
    figure: "accuracy", served: "served_accuracy", title: "Accuracy", write: percent, gain: 1,
    series: { accuracy: "model", majority: "commonest class", repeat: "repeat last label" },
    keyColumns: { accuracy: "Accuracy", majority_accuracy: "Commonest class" },
    tile: "Recent accuracy", footnote: (m) => `kappa ${m.kappa?.toFixed(2) ?? "–"}`,
    difference: (share) => `${(100 * Math.abs(share)).toFixed(1)} points`,
    ofKey: (k) => `It was right on ${percent(k.accuracy)} of the last ${count(k.tested)}.`,
    picture: "Decision boundary", histogram: "Margins", rows: "labelled rows",
    pool: "The pool follows the members that have lately been right.",
    regions: [["on-margin", "On the margin"], ["inside-margin", "Inside the margin"], ["on-boundary", "On the boundary"], ["misclassified", "Misclassified"]],
    place: (area, inCore) => `class ${area}, ${inCore ? "beyond" : "inside"} its margin`,
    binsAbout: (rows, { pairs }) => (pairs > 1 ? `${rows}, each by its smallest y·g(x). Below 0 it loses to another class.` : `${rows} by y·g(x). Below 0 is wrong.`),
    bin: ({ from }) => (from < 0 ? ["misclassified", "on the wrong side"] : from < 1 ? ["inside-margin", "inside the margin"] : ["clear", "on the margin or beyond"]),
  },
  detect: {
    figure: "alert_rate", served: "served_alert_rate", title: "Share flagged", write: percent, gain: 0,
    series: { alert_rate: "rows flagged" },
    keyColumns: { alert_rate: "Flagged" },
    tile: "Recent alerts", footnote: (m) => `of the last ${count(m.rows)} rows`,
    ofKey: (k) => `It flagged ${percent(k.alert_rate)} of the last ${count(k.tested)}.`,
    picture: "What is flagged", histogram: "Scores", rows: "rows",
    regions: [["on-margin", "On the boundary"], ["inside-margin", "Outside it"]],
    place: (area) => area,
    binsAbout: (rows, { threshold }) => `${rows} by score. ${threshold == null ? "Until there are 30, none is flagged." : `Above ${amount(threshold)} is an alert.`}`,
    bin: ({ from, to }, { threshold }) => (threshold != null && (from + to) / 2 > threshold ? ["misclassified", "as strange as an alert"] : ["clear", "normal"]),
  },
  regress: {
    figure: "mae", served: "served_mae", title: "Mean error", write: amount, gain: -1,
    series: { mae: "model", mean_mae: "the mean label", repeat_mae: "repeat last label" },
    keyColumns: { mae: "Mean error", mean_mae: "Of the mean" },
    tile: "Recent mean error", footnote: (m) => `${percent(m.coverage)} from low to high`,
    difference: (by) => amount(Math.abs(by)),
    ofKey: (k) => `Its mean error was ${amount(k.mae)} on the last ${count(k.tested)}.`,
    picture: "Predictions", histogram: "Errors", rows: "labelled rows",
    pool: "The pool follows the members whose errors have lately been small.",
    regions: [["on-margin", "On the tube"], ["inside-margin", "Outside it"]],
    place: (area) => (area === "label" ? "below the prediction" : `it predicts ${area}`),
    binsAbout: (rows, { epsilon }) => `${rows} by label less prediction. Up to ${amount(epsilon)} either way costs nothing.`,
    bin: ({ from, to }, { epsilon }) => (Math.abs(from + to) / 2 > epsilon ? ["inside-margin", "outside the tube"] : ["clear", "inside the tube"]),
  },
};

// task is that of the stage. The page sets it before it shows any part.
export let task = tasks.classify;

export function setTask(name) {
  task = tasks[name] ?? tasks.classify;
}
