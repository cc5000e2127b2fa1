// The changes of a spec that answer a notice or a refusal. One is offered only after the service has said that it would start.

import { post } from "../lib/api.js";
import { keyOf, LABELS } from "../lib/vocabulary.js";
import { changed, withColumns, withRole, without } from "./spec.js";

const independent = (spec) => [["Take the rows as independent", changed(spec, { group_column: false })]];
const leftOut = (spec, column) => [[`Leave out “${column}”`, withColumns(spec, [column], false)]];

// By a notice's code: the button's words and the spec that it leads to, the least change first.
const OF_NOTICES = {
  target_leak: leftOut,
  possible_id: leftOut,
  possible_group: (spec, column) => [spec, without(spec, ["validation"])].map((each) => [`Keep each “${column}” together`, withRole(each, { group_column: column }, column)]),
  time_order: (spec, column) => [[`Validate forward in “${column}”`, changed(spec, { validation: { scheme: "time_series", time_column: column } })]],
  sorted_rows: (spec) => [["Shuffle the rows", changed(spec, { "validation.shuffle": true })]],
  chosen_groups: independent,
  duplicate_rows: independent,
  chosen_time_order: (spec) => [["Validate at random", changed(spec, { validation: { scheme: "vfold" } })]],
  chosen_metric: (spec) => [["Use the error rate", changed(spec, { metric: "error_rate" })]],
};

export const hasRemedy = ({ code }) => Object.hasOwn(OF_NOTICES, code);

/** Whether a notice tells of something that Foldwise chose unasked. */
export const isChoice = ({ code, message }) => code.startsWith("chosen_") || (code === "duplicate_rows" && message.includes("stay on one side"));

export const dryRun = (datasetId, spec) => post("v1/jobs/dry-run", { ...spec, dataset_id: datasetId });

/** [label, spec], or undefined if no remedy would start. */
export function remedyOfNotice(datasetId, spec, notice) {
  const isOpen = hasRemedy(notice) && (notice.code !== "duplicate_rows" || isChoice(notice));
  return firstThatStarts(datasetId, isOpen ? OF_NOTICES[notice.code](spec, notice.column) : []);
}

/** The same for a refusal: its key is left to Foldwise, or the rows are split in a way that any table allows. */
export async function remedyOfRefusal(datasetId, spec, refusal) {
  const resets = resetsOf(spec, refusal);
  const others = [
    [resetLabel("test"), without(spec, ["test"])],
    ["Split without regard to the classes", changed(spec, { "validation.stratify": false })],
  ];
  const remedy = await firstThatStarts(datasetId, [...resets, ...others.filter(([, each]) => differs(each, spec))]);
  if (remedy || !resets.length) return remedy;
  // Another cause lies behind this one, so both go.
  const [label, reset] = resets[0];
  const [next, started] = (await dryRun(datasetId, reset).then(() => undefined, (error) => remedyOfRefusal(datasetId, reset, error))) ?? [];
  return next && [`${label}, and ${next[0].toLowerCase()}${next.slice(1)}`, started];
}

const resetLabel = (key) => (key === "test" ? "Do without the final test" : `Reset “${LABELS.get(key) ?? key}”`);
const differs = (one, other) => JSON.stringify(one) !== JSON.stringify(other);

/** Without the refused key, and then without all that it is part of. */
function resetsOf(spec, { errors = [] }) {
  const written = errors[0]?.field ?? "";
  const whole = written.split(/[.[]/)[0];
  const resets = [...new Set([keyOf(written) ?? whole, whole])].map((key) => [resetLabel(key), without(spec, [key])]);
  return resets.filter(([, each]) => each.target && differs(each, spec));
}

async function firstThatStarts(datasetId, remedies) {
  for (const remedy of remedies) if (await dryRun(datasetId, remedy[1]).catch(() => false)) return remedy;
}
