// How hard to search.

import { checkbox, field, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { CHOICES, LABELS } from "../lib/vocabulary.js";

export function searchFields(draft) {
  const { spec } = draft;
  const isAutomatic = spec.auto ?? !spec.candidates;
  const effort = select(CHOICES.effort, spec.effort ?? "standard", (chosen) => draft.set({ effort: chosen }));
  return [
    h(
      ".fields",
      isAutomatic && field(LABELS.get("effort"), effort, "More effort takes longer, and often finds a better model."),
      draft.numberField("time_budget", { min: 1, placeholder: "None" }, isAutomatic && "It takes the place of the effort."),
    ),
    checkbox(LABELS.get("ensemble"), spec.ensemble ?? isAutomatic, (ensemble) => draft.set({ ensemble }), "An ensemble often errs less, but is larger and slower to predict."),
  ];
}
