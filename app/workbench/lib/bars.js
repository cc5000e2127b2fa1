// Named rows on one axis, as HTML, so that long names wrap.

import { h } from "./dom.js";

/** A row is {name, text, value, colour?}. */
export function bars(rows) {
  const ends = [0, ...rows.map((row) => row.value)];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const place = (value) => (most > least ? (100 * (value - least)) / (most - least) : 0);
  const between = (one, other) => ({ style: { left: `${place(Math.min(one, other))}%`, width: `${Math.abs(place(one) - place(other))}%` } });
  const item = ({ name, text, value, colour }) => h("li", h("span", name), h("b", text), h(`.track.colour-${colour ?? (value < 0 ? 2 : 0)}`, h("i.bar", between(0, value))));
  return h("ul.bars", rows.map(item));
}

/** A small histogram. */
export function sparkBars(counts, label) {
  const most = Math.max(...counts);
  return h(".spark", { role: "img", "aria-label": label }, counts.map((count) => h("i", { style: { height: `${count && Math.max(6, (100 * count) / most)}%` } })));
}
