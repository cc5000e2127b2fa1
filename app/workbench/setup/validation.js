// How the rows are split: the scheme, groups, time and weights.

import { field, numberInput, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { columnChoices } from "./columns.js";

const SCHEMES = [
  [undefined, "Let Foldwise choose"],
  ["vfold", "Cross validation"],
  ["time_series", "Forward in time"],
  ["holdout", "One holdout"],
  ["monte_carlo", "Repeated holdouts"],
  ["loo", "Leave one out"],
  ["predefined", "Folds from a column"],
];

export function validationFields(draft) {
  const { spec } = draft;
  const { validation } = spec;
  const count = (label, key, placeholder, attributes = { min: 1, step: 1 }) =>
    field(label, numberInput(validation?.[key], (value) => draft.set({ validation: { ...spec.validation, [key]: value } }), { placeholder, ...attributes }));
  const column = (label, key, none, suits, ...more) =>
    field(label, select([...columnChoices(draft, none, suits), ...more], validation?.[key] ?? undefined, (name) => draft.assign({ validation: { ...spec.validation, [key]: name } }, name)));
  const role = (label, key, hint, suits) =>
    field(label, select(columnChoices(draft, "None", suits), spec[key], (name) => draft.assign({ [key]: name }, name)), hint);
  const groups = columnChoices(draft, "Let Foldwise look for them").toSpliced(1, 0, [false, "None: the rows are independent"]);
  const share = () => count("Share held out", "fraction", 0.2, { min: 0, max: 1 });
  const byScheme = {
    vfold: () => [count("Folds", "folds", 10), count("Repeats", "repeats", 1)],
    time_series: () => [column("Time column", "time_column", "The table's date", ({ type }) => type === "date" || type === "number", [false, "The order of the rows"]), count("Folds", "folds", 5)],
    holdout: share,
    monte_carlo: () => [share(), count("Repeats", "repeats", 10)],
    predefined: () => column("Column of folds", "column", "Choose one"),
  };
  return h(
    ".fields",
    field("Scheme", select(SCHEMES, validation?.scheme, (scheme) => draft.set({ validation: scheme && { scheme } }, true))),
    byScheme[validation?.scheme]?.(),
    field("Groups", select(groups, spec.group_column, (name) => draft.assign({ group_column: name }, name)), "Rows of one customer or patient stay together."),
    role("Weights", "weight_column", "How much each row counts.", ({ type }) => type === "number"),
    field("Seed", numberInput(spec.seed, (seed) => draft.set({ seed }), { placeholder: 0, min: 0, step: 1 })),
  );
}
