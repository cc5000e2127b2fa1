// The best error over time, while a job runs.

import { h } from "../lib/dom.js";
import { metrics } from "../lib/format.js";
import { figure, plot, shareTick } from "../lib/plot.js";

const TITLE = "The best error over time";

/** The line runs on to `seconds`. */
export function timelinePlot(moments, seconds, metric) {
  if (!moments.length) return figure(TITLE, h("p.muted", "It starts when the first candidate finishes."));
  const [x, y] = [moments.map((each) => each.seconds), moments.map((each) => each.e_cv)];
  const end = Math.max(seconds, x.at(-1));
  return plot({
    title: TITLE,
    caption: "The best of many flatters. The error to expect corrects for that.",
    x: { name: "Seconds", domain: [0, end] },
    y: { name: "Validation error", format: metrics.get(metric).is_share ? shareTick : undefined },
    series: [{ kind: "steps", x: [...x, end], y: [...y, y.at(-1)] }, { kind: "dots", x, y }],
  });
}
