// From scores to decisions: costs, a threshold, calibration and intervals.

import { checkbox, field, numberInput, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { plain } from "../lib/format.js";
import { table } from "../lib/parts.js";
import { CHOICES, LABELS, OPEN } from "../lib/vocabulary.js";
import { classesOf } from "./goal.js";
import { changed } from "./spec.js";

const MOST_CLASSES_WITH_COSTS = 12;
const THRESHOLDS = [
  OPEN,
  ...CHOICES.threshold,
  ["min_recall", "Tune it for a least recall"],
  ["min_precision", "Tune it for a least precision"],
  ["given", "Set it myself"],
];

export function decisionFields(draft) {
  const { spec, task, target } = draft;
  const interval = intervalField(draft);
  if (task === "regression") return h(".fields", interval);
  const classes = classesOf(target).map(String);
  return [
    classes.length > 0 && classes.length <= MOST_CLASSES_WITH_COSTS && costTable(draft, classes),
    h(".fields", thresholdFields(draft), interval),
    checkbox(LABELS.get("calibrate"), spec.calibrate, (on) => draft.set({ calibrate: on || undefined }), "So that a stated 80% comes true about 80% of the time."),
  ];
}

function intervalField(draft) {
  const coverages = [...new Set([0.8, 0.9, 0.95, draft.spec.interval ?? 0.9])].map((share) => [share, `Right for ${plain(100 * share)}% of rows`]);
  return draft.choiceField("interval", [[undefined, "None"], ...coverages], "It comes with each prediction.");
}

/** The costs with one of them changed; undefined if all are then 0. */
export function withCost(costs, actual, predicted, cost) {
  const rows = Object.entries({ ...costs, [actual]: { ...costs?.[actual], [predicted]: cost } }).filter(([, row]) => Object.values(row).some(Boolean));
  return rows.length ? Object.fromEntries(rows) : undefined;
}

function costTable(draft, classes) {
  const write = (actual, predicted, cost) => draft.set({ costs: withCost(draft.spec.costs, actual, predicted, cost) });
  const cell = (predicted, place) => (actual) => numberInput(draft.spec.costs?.[actual]?.[predicted], (cost) => write(actual, predicted, cost), {
    id: `cost-${classes.indexOf(actual)}-${place}`, "aria-label": `Cost of taking ${actual} for ${predicted}`, min: 0, placeholder: 0,
  });
  return h(
    "fieldset",
    h("legend", LABELS.get("costs")),
    h("small", "With costs, and no other metric chosen, the model with the lowest mean cost wins."),
    table("Costs", [["Actual", (actual) => actual, ".name.labelled"], ...classes.map((predicted, place) => [`Predicted ${predicted}`, cell(predicted, place), ".labelled"])], classes, ".costs.stacked"),
  );
}

function thresholdFields(draft) {
  const { threshold } = draft.spec;
  const kind = typeof threshold === "number" ? "given" : typeof threshold === "object" ? Object.keys(threshold).find((key) => threshold[key] !== null) : threshold;
  const of = (chosen, share) => (chosen === "given" ? share : String(chosen).startsWith("min_") ? { [chosen]: share } : chosen);
  // Only the costs, or nothing, can decide among more than two classes.
  const offered = draft.target.distinct === 2 ? THRESHOLDS : THRESHOLDS.slice(0, 3);
  const share = kind === "given" ? threshold : threshold?.[kind];
  return [
    field(LABELS.get("threshold"), select(offered, kind, (chosen) => draft.become(changed(draft.spec, { threshold: of(chosen, chosen === "given" ? 0.5 : 0.9) })))),
    share !== undefined && field(kind === "given" ? "Probability" : "At least", numberInput(share, (value) => draft.set({ threshold: of(kind, value) }), { min: 0, max: 1 }), "Between 0 and 1."),
  ];
}
