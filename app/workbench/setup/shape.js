// What the model may look like: how simple and how quick it must be, and columns that act one way.

import { checkbox, field, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { CHOICES, LABELS } from "../lib/vocabulary.js";
import { changed, uses, withDirections } from "./spec.js";

export function shapeFields(draft) {
  const onRule = (on) => draft.become(changed(draft.spec, { rule: on ? "one_se" : undefined }));
  return [
    checkbox(LABELS.get("rule"), draft.spec.rule === "one_se", onRule, "The simplest one whose error is within one standard error of the lowest."),
    !draft.spec.forecast && h(".fields", draft.numberField("max_row_seconds", { min: 0, placeholder: "No limit" }, "At most, such as 0.001. Slower models are not chosen.")),
    !draft.spec.forecast && (draft.task === "regression" || draft.target.distinct === 2) && monotoneFields(draft),
  ];
}

function monotoneFields(draft) {
  const given = new Map(Object.entries(draft.spec.monotone ?? {}));
  const direct = (name, direction) => draft.become(withDirections(draft.spec, [name], direction));
  const directions = [...CHOICES.monotone, [undefined, "May act in any way"]];
  const free = draft.columns((column) => column.type === "number" && uses(draft.spec, column) && !given.has(column.name));
  return h(
    "fieldset",
    h("legend", LABELS.get("monotone")),
    h("p.muted", `The model is held to these for every row.${draft.task === "regression" ? "" : " They are about the probability of the class of interest."}`),
    h(
      ".fields",
      [...given].map(([name, direction]) => field(`More of “${name}”`, select(directions, direction, (chosen) => direct(name, chosen)))),
      free.length > 0 && field("Add a column", select([[undefined, "Choose one"], ...free], undefined, (name) => direct(name, "increasing"))),
    ),
  );
}
