// Named rows on one axis, as HTML, so that long names wrap.

import { h } from "./dom.js";

/** A row is {name, text, value, low?, high?, colour?}. With `dots`, values are points and the axis need not hold 0. */
export function bars(rows, { dots = false } = {}) {
  const ends = rows.flatMap((row) => [row.value, row.low ?? row.value, row.high ?? row.value, dots ? row.value : 0]);
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const place = (value) => (most > least ? (100 * (value - least)) / (most - least) : dots ? 50 : 0);
  const between = (one, other) => ({ style: { left: `${place(Math.min(one, other))}%`, width: `${Math.abs(place(one) - place(other))}%` } });
  const item = ({ name, text, value, low, high, colour }) => h(
    "li",
    h("span", name),
    h("b", text),
    h(
      `.track.colour-${colour ?? (value < 0 && !dots ? 2 : 0)}`,
      dots ? h("i.point", between(value, value)) : h("i.bar", between(0, value)),
      Number.isFinite(low) && Number.isFinite(high) && h(dots ? "i.range" : "i.whisker", between(low, high)),
    ),
  );
  return h("ul.bars", rows.map(item));
}

/** A small histogram. */
export function sparkBars(counts, label) {
  const most = Math.max(...counts);
  return h(".spark", { role: "img", "aria-label": label }, counts.map((count) => h("i", { style: { height: `${count && Math.max(6, (100 * count) / most)}%` } })));
}
