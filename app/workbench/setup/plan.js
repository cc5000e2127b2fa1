// What the job would do, and the signs that it would flatter the model, each with its remedy.

import { post } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { capital, counted, duration, metricWords, whole } from "../lib/format.js";
import { facts, noticeList, withCode } from "../lib/parts.js";

const independent = (draft) => ["Take the rows as independent", () => draft.set({ group_column: false }, true)];

// By a notice's code: the button's words, and its change to the draft.
const REMEDIES = {
  target_leak: (draft, column) => [`Leave out “${column}”`, () => draft.use([column], false)],
  possible_group: (draft, column) => [`Keep each “${column}” together`, () => draft.assign({ group_column: column }, column)],
  time_order: (draft, column) => [`Validate forward in “${column}”`, () => draft.assign({ validation: { scheme: "time_series", time_column: column } }, column)],
  chosen_groups: independent,
  chosen_time_order: (draft) => ["Validate at random", () => draft.set({ validation: { scheme: "vfold" } }, true)],
  sorted_rows: (draft) => ["Shuffle the rows", () => draft.set({ validation: { ...draft.spec.validation, shuffle: true } }, true)],
};

export async function planOf(draft) {
  const plan = await post("v1/jobs/dry-run", { ...draft.spec, dataset_id: draft.dataset.id });
  const { spec } = plan;
  const remedied = ({ code, column }) => Object.hasOwn(REMEDIES, code) && (column !== null || code.startsWith("chosen_"));
  const sign = ({ code, column, message }) => {
    const [label, apply] = REMEDIES[code](draft, column);
    return h(code === "target_leak" ? ".notice.bad" : ".notice", h("p", withCode(message)), h(".actions", button(label, apply)));
  };
  const listed = counted(plan.candidates.length, "candidate");
  return [
    facts({
      Task: `${capital(spec.task)}, by ${metricWords(spec.metric).title}`,
      Data: `${counted(spec.features.length, "column")} and ${counted(plan.rows, "row")}${spec.test ? ", beside the test part" : ""}`,
      Search: spec.auto ? `Automatic${spec.time_budget ? "" : `, with ${spec.effort} effort`}` : `${listed}, in ${whole(plan.fits)} fits`,
      Validation: `${counted(plan.split_count, "split")}${spec.validation.scheme === "time_series" ? ", forward in time" : ""}${spec.group_column ? ", by groups" : ""}`,
      Time: spec.time_budget ? `At most ${duration(spec.time_budget)}` : `Roughly ${duration(plan.seconds)} on one worker`,
    }),
    plan.notices.filter(remedied).map(sign),
    noticeList(plan.notices.filter((notice) => !remedied(notice)), 1),
  ];
}
