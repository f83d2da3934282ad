// The verdict, and the other findings under it.

import { byId, fill, html } from "./dom.js";

const levels = { bad: "Failing", warn: "Warning", wait: "Unknown", good: "OK", note: "Note" };
const openAtFirst = 2; // of the other findings; all ten would push the figures off the screen

// A command's backticks hug it and follow a space, so a stray one in a user's text seldom opens one.
const command = /(?<![^\s(])`([^`\s](?:[^`]*[^`\s])?)`/;
const withCommands = (text) => text.split(command).map((part, i) => (i % 2 ? html("code", {}, part) : part));

// gist is what stays the same of a finding whose figures change.
const gist = ({ level, headline }) => `${level} ${headline.replace(/\d[\d,.]*/g, "")}`;

let announced;
let items = new Map(); // the other findings' elements, by gist

function newItem(open) {
  return html("li", {}, html("details", open ? { open: "" } : {}, html("summary"), html("p")));
}

// showOthers keeps each finding's element while it lasts, and so its focus and whether it is open.
function showOthers(findings) {
  const [before, list, focused] = [items, byId("notes"), document.activeElement];
  items = new Map();
  for (const [i, finding] of findings.entries()) {
    let key = gist(finding);
    while (items.has(key)) key += "+";
    const item = before.get(key) ?? newItem(i < openAtFirst);
    item.className = finding.level;
    fill(item.querySelector("summary"), html("span", { class: "level" }, levels[finding.level]), " ", html("strong", {}, ...withCommands(finding.headline)));
    fill(item.querySelector("p"), ...withCommands(finding.detail));
    items.set(key, item);
  }
  const order = [...items.values()];
  if (order.length !== list.children.length || order.some((item, i) => item !== list.children[i])) {
    list.replaceChildren(...order);
    if (list.contains(focused)) focused.focus({ preventScroll: true });
  }
}

export function showFindings(stage, [verdict, ...others]) {
  const said = `${levels[verdict.level]}: ${verdict.headline}`;
  document.title = `${stage}: ${verdict.headline}`;
  byId("verdict").className = verdict.level;
  fill("level", levels[verdict.level]);
  fill("headline", ...withCommands(verdict.headline));
  fill("detail", ...withCommands(verdict.detail));
  showOthers(others);
  if (announced !== gist(verdict)) {
    announced = gist(verdict);
    fill("spoken-verdict", said);
  }
}
