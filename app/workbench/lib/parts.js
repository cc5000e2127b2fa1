// What many pages are made of.

import { fill, h, refill } from "./dom.js";
import { whole } from "./format.js";
import { errorWords, inPageWords } from "./vocabulary.js";

export function heading(title, detail, ...actions) {
  return h(".heading", h("div", h("h1", title), detail && h("p.muted", detail)), actions.length > 0 && h(".actions", actions));
}

export function card(title, ...content) {
  return h("section.card", title && h("h2", title), content);
}

/** A fold whose content is made when it is first opened. */
export function folded(summary, draw) {
  const fold = h("details", h("summary", summary));
  fold.addEventListener("toggle", () => fold.append(draw()), { once: true });
  return fold;
}

export function problem(error) {
  return h("p.notice.bad", { role: "alert" }, errorWords(error));
}

/** The first few in sight, and the rest behind a fold. */
export function noticeList(notices, first = 4) {
  const list = (some) => some.map((notice) => h("p.notice", inPageWords(notice.message)));
  const rest = notices.slice(first, 200);
  return [list(notices.slice(0, first)), rest.length > 0 && h("details", h("summary", `${whole(rest.length)} more`), list(rest))];
}

export function tag(text, kind = "plain") {
  return h(`span.tag.${kind}`, text);
}

export function tiles(figures) {
  return h(".tiles", figures.map(({ label, value, detail }) => h(".tile", h("span", label), h("b", value), h("span", detail))));
}

export function facts(pairs) {
  return h("dl.facts", Object.entries(pairs).map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/** Each column is [heading, a row's cell, classes]. On a phone a `.stacked` table has no head, and `.labelled` cells repeat theirs. */
export function table(label, columns, rows, classes = "") {
  const head = h("tr", columns.map(([name, , kind = ""]) => h(`th${kind}`, { scope: "col" }, name)));
  const body = rows.map((row) => h("tr", columns.map(([name, cell, kind = ""]) => h(`td${kind}`, { "data-label": kind.includes(".labelled") && name }, cell(row)))));
  return h(".scroll", { role: "group", "aria-label": label, tabindex: 0 }, h(`table${classes}`, h("thead", head), h("tbody", body)));
}

/** A place that shows what `load` gives, or why it failed. `reload()` asks again, and the last to ask wins. */
export function loading(load, waiting = "Loading…") {
  const place = h("div", waiting && h("p.waiting", waiting));
  let latest = 0;
  place.reload = async () => {
    const mine = ++latest;
    place.ariaBusy = "true";
    const content = await load().catch(problem);
    if (mine !== latest) return;
    refill(place, content);
    place.ariaBusy = "false";
  };
  place.reload();
  return place;
}

export function pager(noun, start, size, total, onMove) {
  if (total <= size) return null;
  const step = (label, to) => {
    const outside = to < 0 || to >= total;
    return h("button", { type: "button", id: `${label}-${noun}`, "aria-disabled": String(outside), onclick: () => outside || onMove(to) }, label);
  };
  const range = `${whole(start + 1)} to ${whole(Math.min(start + size, total))} of ${whole(total)} ${noun}`;
  return h(".pager", h("span.muted", range), step("Previous", start - size), step("Next", start + size));
}

/** Where a new job stands on its way. */
export function steps(current, all) {
  return h("ol.steps", { "aria-label": "Steps" }, all.map((step, place) => h("li", { "aria-current": place === current && "step" }, step)));
}

export function codeBlock(label, text) {
  const copy = h("button.quiet", { type: "button", "aria-label": `Copy ${label}` }, "Copy");
  copy.onclick = () => navigator.clipboard.writeText(text).then(() => fill(copy, "Copied"));
  // Browsers offer the clipboard only over HTTPS and on localhost.
  return h(".code", h(".row", h("h3", label), navigator.clipboard && copy), h("pre", { tabindex: 0 }, text));
}

/** A figure as the service wrote it, for a cell whose heading stands in for the first word of its label. */
export function keyFigure({ label, value, detail }) {
  return [h("b", value), label.slice(label.indexOf(" ")), h("small", detail)];
}
