// How the rows are split: the scheme, groups, time and weights.

import { field, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { CHOICES, LABELS, OPEN } from "../lib/vocabulary.js";
import { changed } from "./spec.js";

export const mayBeTime = ({ type }) => type === "date" || type === "number";

export function validationFields(draft) {
  const { validation } = draft.spec;
  const scheme = validation && (validation.scheme ?? "vfold");
  const count = (key, placeholder, min = 1) => draft.numberField(`validation.${key}`, { placeholder, min, step: 1 });
  const share = () => draft.numberField("validation.fraction", { placeholder: 0.2, min: 0, max: 1 });
  const yesOrNo = (key) => draft.choiceField(`validation.${key}`, [OPEN, ...CHOICES[`validation.${key}`]]);
  const stratify = () => draft.task === "classification" && yesOrNo("stratify");
  const byScheme = {
    vfold: () => [count("folds", 10, 2), count("repeats", 1), yesOrNo("shuffle"), stratify()],
    time_series: () => [draft.roleField("validation.time_column", "The table's date", mayBeTime), count("folds", 5, 2), count("gap", 0, 0)],
    holdout: () => [share(), yesOrNo("shuffle"), stratify()],
    monte_carlo: () => [share(), count("repeats", 10), stratify()],
    predefined: () => draft.roleField("validation.column", "Choose one"),
  };
  const onScheme = (chosen) => draft.become(changed(draft.spec, { validation: chosen && { scheme: chosen } }));
  return h(
    ".fields",
    field(LABELS.get("validation.scheme"), select([OPEN, ...CHOICES["validation.scheme"]], scheme, onScheme)),
    byScheme[scheme]?.(),
    draft.roleField("group_column", "Let Foldwise look for them", undefined, "Rows of one customer or patient stay together."),
    draft.roleField("weight_column", "None", ({ type }) => type === "number", "How much each row counts."),
    draft.numberField("seed", { placeholder: 0, min: 0, step: 1 }),
  );
}
