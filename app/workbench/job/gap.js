// Whether the gap between two jobs is real.

import { testSetsFor } from "../data/parts.js";
import { get, post } from "../lib/api.js";
import { field, form, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { card, loading, noticeList } from "../lib/parts.js";
import { inPageWords } from "../lib/vocabulary.js";
import { testSetChoices } from "./testing.js";

export function gapCard(first, second) {
  const compare = async (datasetId) => found(await post("v1/comparisons", { first: first.id, second: second.id, dataset_id: datasetId }));
  // Jobs that share no held-out rows can still meet on a test set, so a refusal is no failure.
  const explained = (error) => (error.status === 409 || error.status === 422 ? h("p.notice", inPageWords(reason(error))) : Promise.reject(error));
  const onTestSet = async () => {
    const sets = await testSetsFor(await get(`v1/datasets/${first.dataset_id}`));
    if (!sets.length) return null;
    const answer = h("div", { role: "status" });
    let chosen = sets[0].id;
    const choice = field("Test set", select(testSetChoices(sets), chosen, (id) => (chosen = id)), "This counts as one use of it.");
    return h("details", h("summary", "Compare them on a test set"), form("Compare on it", async () => fill(answer, await compare(chosen)), choice), answer);
  };
  return card("Is the gap real?", loading(() => compare().catch(explained), "Comparing…"), loading(onTestSet));
}

/** Without the name of the request's field, which the page does not show. */
function reason({ errors, message }) {
  return (errors[0]?.message ?? message).replace(/^./, (letter) => letter.toUpperCase());
}

function found({ verdict, notices }) {
  return [h("p.lead", verdict), noticeList(notices)];
}
