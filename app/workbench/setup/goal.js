// What counts as a good prediction.

import { field, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { capital, metrics } from "../lib/format.js";
import { CHOICES, LABELS, OPEN } from "../lib/vocabulary.js";
import { changed, withTarget } from "./spec.js";

const OF_FORECASTS = ["mase", "mae", "rmse", "mse", "mape", "rmsle", "r2"];

/** The target's classes, as far as its profile tells them. */
export function classesOf({ levels, distinct, minimum, maximum, spelling }) {
  const labelOf = ({ value }) => (spelling?.boolean ? value.toLowerCase() === "true" : value);
  return levels?.map(labelOf) ?? (distinct === 2 ? [minimum, maximum] : []);
}

/** The metrics of the draft's task, as choices. */
function metricChoices({ task, spec }) {
  const suits = (metric) => (spec.forecast ? OF_FORECASTS.includes(metric.name) : metric.task === task && metric.name !== "mase");
  return [...metrics.values()].filter(suits).map(({ name, title }) => [name, capital(title)]);
}

export function goalFields(draft) {
  const { spec, target, task } = draft;
  const classes = task === "classification" ? classesOf(target) : [];
  const withMetric = (metric) => changed(draft.spec, { metric, quantile: metric === "pinball" ? draft.spec.quantile : undefined });
  const fields = h(
    ".fields",
    target.type === "number" && field(LABELS.get("task"), select(CHOICES.task, task, (chosen) => draft.become(withTarget(draft.spec, target, chosen)))),
    draft.choiceField("metric", [OPEN, ...metricChoices(draft)], null, withMetric),
    (spec.metric === "pinball" || spec.quantile) && draft.numberField("quantile", { min: 0, max: 1, placeholder: 0.5 }),
    classes.length > 0 && draft.choiceField("positive_label", [OPEN, ...classes.map((label) => [label, String(label)])]),
  );
  return [fields, h("fieldset", h("legend", LABELS.get("also")), h(".fields", draft.listBoxes("also", metricChoices(draft))))];
}
