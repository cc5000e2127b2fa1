// How hard to search.

import { checkbox, field, numberInput, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";

const EFFORTS = [["quick", "Quick"], [undefined, "Standard"], ["thorough", "Thorough"]];

export function searchFields(draft) {
  const { spec } = draft;
  const onAuto = (auto) => draft.set({ auto: auto || undefined, effort: undefined, ensemble: undefined }, true);
  return [
    checkbox("Search automatically", spec.auto, onAuto, "Without it, the job tries only your own candidates, if you list any."),
    checkbox("Combine several candidates where that helps", spec.ensemble ?? spec.auto, (ensemble) => draft.set({ ensemble }), "An ensemble often errs less, but is larger and slower to predict."),
    h(
      ".fields",
      spec.auto && field("Effort", select(EFFORTS, spec.effort === "standard" ? undefined : spec.effort, (effort) => draft.set({ effort })), "More effort takes longer, and often finds a better model."),
      field("Time limit in seconds", numberInput(spec.time_budget, (seconds) => draft.set({ time_budget: seconds }), { min: 1, placeholder: "None" }), spec.auto && "It takes the place of the effort."),
    ),
  ];
}
