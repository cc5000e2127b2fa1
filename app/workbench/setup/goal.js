// What counts as a good prediction.

import { checkbox, field, numberInput, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { capital, metrics } from "../lib/format.js";

const TASKS = [["regression", "A number"], ["classification", "A class"]];

/** The target's classes, as far as its profile tells them. */
export function classesOf({ levels, distinct, minimum, maximum, spelling }) {
  const labelOf = ({ value }) => (spelling?.boolean ? value.toLowerCase() === "true" : value);
  return levels?.map(labelOf) ?? (distinct === 2 ? [minimum, maximum] : []);
}

export function goalFields(draft) {
  const { spec, target, task } = draft;
  const suited = [...metrics.values()].filter((metric) => metric.task === task).map(({ name, title }) => [name, capital(title)]);
  const classes = task === "classification" ? classesOf(target) : [];
  const usual = [undefined, "Let Foldwise choose"];
  const also = ([name, title]) => checkbox(title, spec.also?.includes(name), (on) => {
    const names = [...(spec.also ?? []).filter((each) => each !== name), ...(on ? [name] : [])];
    draft.set({ also: names.length ? names : undefined });
  });
  const fields = h(
    ".fields",
    target.type === "number" && field("Predict it as", select(TASKS, task, (chosen) => draft.set({ target: spec.target, task: chosen }, true))),
    field("Metric", select([usual, ...suited], spec.metric, (metric) => draft.set({ metric, quantile: undefined }, true))),
    spec.metric === "pinball" && field("Quantile", numberInput(spec.quantile, (quantile) => draft.set({ quantile }), { min: 0, max: 1, placeholder: 0.5 })),
    classes.length > 0 && field("Class of interest", select([usual, ...classes.map((label) => [label, String(label)])], spec.positive_label, (label) => draft.set({ positive_label: label }))),
  );
  return [fields, h("fieldset", h("legend", "Also report"), h(".fields", suited.map(also)))];
}
