// From scores to decisions: costs, a threshold, calibration and intervals.

import { checkbox, field, numberInput, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { table } from "../lib/parts.js";
import { classesOf } from "./goal.js";

const MOST_CLASSES_WITH_COSTS = 12;
const THRESHOLDS = [
  [undefined, "Let Foldwise choose"],
  [false, "Predict the likelier class"],
  ["bayes", "Work it out from the costs"],
  ["tune", "Tune it for the metric or the costs"],
  ["min_recall", "Tune it for a least recall"],
  ["min_precision", "Tune it for a least precision"],
  ["given", "Set it myself"],
];

export function decisionFields(draft) {
  const { spec, task, target } = draft;
  const coverages = [...new Set([0.8, 0.9, 0.95, spec.interval ?? 0.9])].map((share) => [share, `Right for ${100 * share}% of rows`]);
  const interval = field(task === "regression" ? "Interval around each prediction" : "Set of likely classes", select([[undefined, "None"], ...coverages], spec.interval, (share) => draft.set({ interval: share })));
  if (task === "regression") return h(".fields", interval);
  const classes = classesOf(target).map(String);
  return [
    classes.length > 0 && classes.length <= MOST_CLASSES_WITH_COSTS && costTable(draft, classes),
    h(".fields", target.distinct === 2 && thresholdFields(draft), interval),
    checkbox("Calibrate the probabilities", spec.calibrate, (on) => draft.set({ calibrate: on || undefined }), "So that a stated 80% comes true about 80% of the time."),
  ];
}

function costTable(draft, classes) {
  const write = (actual, predicted, cost) => {
    const { costs } = draft.spec;
    const rows = Object.entries({ ...costs, [actual]: { ...costs?.[actual], [predicted]: cost } }).filter(([, row]) => Object.values(row).some(Boolean));
    draft.set({ costs: rows.length ? Object.fromEntries(rows) : undefined });
  };
  const cell = (predicted, place) => (actual) => numberInput(draft.spec.costs?.[actual]?.[predicted], (cost) => write(actual, predicted, cost), {
    id: `cost-${classes.indexOf(actual)}-${place}`, "aria-label": `Cost of taking ${actual} for ${predicted}`, min: 0, placeholder: 0,
  });
  return h(
    "fieldset",
    h("legend", "What each mistake costs"),
    h("small", "With costs, and no other metric chosen, the model with the lowest mean cost wins."),
    table("Costs", [["Actual", (actual) => actual, ".name"], ...classes.map((predicted, place) => [`Predicted ${predicted}`, cell(predicted, place)])], classes, ".costs"),
  );
}

function thresholdFields(draft) {
  const { threshold } = draft.spec;
  const kind = typeof threshold === "number" ? "given" : typeof threshold === "object" ? Object.keys(threshold)[0] : threshold;
  const of = (chosen, share) => (chosen === "given" ? share : String(chosen).startsWith("min_") ? { [chosen]: share } : chosen);
  const share = kind === "given" ? threshold : threshold?.[kind];
  return [
    field("Threshold", select(THRESHOLDS, kind, (chosen) => draft.set({ threshold: of(chosen, chosen === "given" ? 0.5 : 0.9) }, true))),
    share !== undefined && field(kind === "given" ? "Probability" : "At least", numberInput(share, (value) => draft.set({ threshold: of(kind, value) }), { min: 0, max: 1 }), "Between 0 and 1."),
  ];
}
