// The charts that change while one looks: lines and dots on two axes. The service draws all others.

import { h, svg } from "./dom.js";
import { plain } from "./format.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [420, 280, 62, 18, 10, 46];

/**
 * An axis is {name, format?, domain?}. A series is {kind, x, y, colour?, label?}.
 * The kinds are `line`, `dashed`, `steps`, `dots` and `mark`.
 */
export function plot({ title, caption, x, y, series }) {
  const across = scale(x.domain ?? series.flatMap((each) => each.x), LEFT, WIDTH - RIGHT);
  const up = scale(y.domain ?? series.flatMap((each) => each.y), HEIGHT - BOTTOM, TOP);
  const text = (axis, value) => (axis.format ?? tick)(value);
  const drawing = svg(
    "svg.plot",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}: ${y.name} by ${x.name}` },
    up.ticks.map((value) => [
      svg("line.grid", { x1: LEFT, x2: WIDTH - RIGHT, y1: up(value), y2: up(value) }),
      svg("text", { x: LEFT - 7, y: up(value) + 4, "text-anchor": "end" }, text(y, value)),
    ]),
    across.ticks.map((value) => [
      svg("line.grid", { x1: across(value), x2: across(value), y1: TOP, y2: HEIGHT - BOTTOM }),
      svg("text", { x: across(value), y: HEIGHT - BOTTOM + 17, "text-anchor": "middle" }, text(x, value)),
    ]),
    svg("text", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, x.name),
    svg("text", { transform: `translate(11 ${(TOP + HEIGHT - BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.name),
    series.map((each) => svg(`path.${each.kind}.colour-${each.colour ?? 0}`, { d: pathOf(each, across, up) })),
  );
  const keys = series.filter((each) => each.label).map((each) => h("li", h(`i.${each.kind}.colour-${each.colour ?? 0}`), each.label));
  return figure(title, [drawing, keys.length > 0 && h("ul.legend", keys)], caption);
}

export function figure(title, content, caption) {
  return h("figure", h("h3", title), content, caption && h("figcaption", caption));
}

export const shareTick = (value) => `${plain(100 * value)}%`;

/** A word such as "million" would run into the axis's name. */
const tick = (value) => (Math.abs(value) < 1e5 ? plain(value) : value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 }));

function pathOf({ kind, x, y }, across, up) {
  const step = (place) => {
    const [left, top] = [across(x[place]), up(y[place])];
    if (kind === "dots" || kind === "mark") return `M${left} ${top}h0`;
    return !place ? `M${left} ${top}` : kind === "steps" ? `H${left}V${top}` : `L${left} ${top}`;
  };
  return x.map((_, place) => step(place)).join("");
}

/** From values to places, with a few round ticks. */
function scale(values, from, to) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.04 * (high - low || Math.abs(high) || 1);
  [low, high] = [low - margin, high + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((each) => (high - low) / (each * power) <= 6);
  const place = (value) => +(from + ((value - low) / (high - low)) * (to - from)).toFixed(1);
  const first = Math.ceil(low / step);
  place.ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, count) => (first + count) * step + 0);
  return place;
}
