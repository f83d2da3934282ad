// The words that decide, which a model of free text shows in place of its boundary.

import { byId, fill, html } from "./dom.js";

export function showWords(lists) {
  byId("words").hidden = !lists;
  for (const id of ["boundary", "boundary-readout", "boundary-key"]) byId(id).hidden = !!lists;
  fill("words", ...(lists ?? []).flatMap(({ for: outcome, words }) => [
    html("dt", {}, html("bdi", {}, outcome)),
    words.length ? html("dd", {}, ...words.map((word) => html("bdi", {}, word))) : html("dd", { class: "quiet" }, "None yet."),
  ]));
}
