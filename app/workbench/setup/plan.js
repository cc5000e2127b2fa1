// What the job would do, what Foldwise chose for it, and the signs that it would flatter the model, each with its remedy.

import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { capital, counted, duration, metrics, whole } from "../lib/format.js";
import { facts, loading, noticeList } from "../lib/parts.js";
import { errorWords, inPageWords } from "../lib/vocabulary.js";
import { dryRun, hasRemedy, isChoice, remedyOfNotice, remedyOfRefusal } from "./remedies.js";

// Each remedy takes a dry run.
const MOST_REMEDIES = 5;

/** `signs` must be seen before Start, and `summary` may be seen after it. */
export async function planOf(draft) {
  const { dataset: { id }, spec } = draft;
  const offer = (remedyOf) => loading(async () => {
    const [label] = (await remedyOf(spec)) ?? [];
    // Made anew when pressed, since the draft may have changed since this plan.
    const apply = async () => draft.become((await remedyOf(draft.spec))?.[1] ?? draft.spec);
    return label && h(".actions", button(label, apply));
  }, "Looking for a remedy…");
  try {
    const plan = await dryRun(id, spec);
    const pressing = plan.notices.filter(hasRemedy).sort((one, other) => isLeak(other) - isLeak(one)).slice(0, MOST_REMEDIES);
    return {
      signs: pressing.map((notice) => sign(notice, offer((each) => remedyOfNotice(id, each, notice)))),
      summary: [summaryOf(plan), noticeList(plan.notices.filter((notice) => !pressing.includes(notice)), 1)],
    };
  } catch (error) {
    const remedy = error.errors?.length > 0 && offer((each) => remedyOfRefusal(id, each, error));
    return { signs: h(".notice.bad", h("p", errorWords(error)), remedy), summary: h("p.muted", "The job cannot start as it stands.") };
  }
}

export const isLeak = ({ code }) => code === "target_leak";

/** A notice, with the offer of its remedy. */
export function sign(notice, offer) {
  return h(isLeak(notice) ? ".notice.bad" : isChoice(notice) ? ".notice.calm" : ".notice", h("p", inPageWords(notice.message)), offer);
}

function summaryOf({ spec, ...plan }) {
  const listed = `${counted(plan.candidates.length, "candidate")}, in ${whole(plan.fits)} fits`;
  const automatic = `Automatic${spec.time_budget ? "" : `, with ${spec.effort} effort`}${spec.candidates ? `, beside your ${counted(plan.candidates.length, "candidate")}` : ""}`;
  const isForward = spec.forecast || spec.validation.scheme === "time_series";
  return facts({
    Task: `${spec.forecast ? `A forecast of ${counted(spec.forecast.horizon, "period")}` : capital(spec.task)}, by ${metrics.get(spec.metric).title}`,
    Data: `${spec.forecast ? "" : `${counted(spec.features.length, "column")} and `}${counted(plan.rows, "row")}${spec.test ? ", beside the test part" : ""}`,
    Search: spec.auto ? automatic : listed,
    Validation: `${counted(plan.split_count, "split")}${isForward ? ", forward in time" : ""}${spec.group_column ? `, by “${spec.group_column}”` : ""}`,
    Time: spec.time_budget ? `At most ${duration(spec.time_budget)}` : `Roughly ${duration(plan.seconds)} on one worker`,
  });
}
