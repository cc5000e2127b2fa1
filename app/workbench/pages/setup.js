// Pick the target and press Start. Everything else is folded away until it is wanted.

import { summaryOf } from "../data/parts.js";
import { go } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { action, checkbox, debounced, field, select, textInput } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { card, heading, loading, steps } from "../lib/parts.js";
import { candidateFields } from "../setup/candidates.js";
import { jobAsCode } from "../setup/code.js";
import { columnPicker } from "../setup/columns.js";
import { decisionFields } from "../setup/decisions.js";
import { Draft } from "../setup/draft.js";
import { goalFields } from "../setup/goal.js";
import { planOf } from "../setup/plan.js";
import { searchFields } from "../setup/search.js";
import { validationFields } from "../setup/validation.js";

// With fewer rows, a fifth of them tests too roughly to be worth its absence from the choice.
const FEWEST_ROWS_TO_TEST = 500;
const FIFTH = { fraction: 0.2 };

export async function setupPage({ id, query }) {
  const asked = [get(`v1/datasets/${id}`), summaryOf(id), get("v1/learners"), get("v1/samples"), get("v1/session")];
  const [dataset, summary, learners, samples, caller] = await Promise.all(asked);
  const test = summary?.has_file && dataset.rows >= FEWEST_ROWS_TO_TEST ? FIFTH : undefined;
  const spec = query.spec ? JSON.parse(query.spec) : { target: samples.find((each) => each.id === id)?.target, auto: true, test };
  const draft = new Draft(dataset, spec, (redraw) => {
    for (const [place, draw, always] of parts) if (redraw || always) refill(place, draw());
    replan();
  });

  const parts = [];
  const part = (draw, always) => {
    parts.push([h("div", draw()), draw, always]);
    return parts.at(-1)[0];
  };
  const ready = (draw) => () => (draft.target ? draw() : h("p.muted", "Choose the column to predict first."));
  const group = (title, draw, always) => h("details.group", h("summary", title), part(ready(draw), always));
  const plan = loading(async () => ready(() => planOf(draft))(), "Planning…");
  const replan = debounced(plan.reload);

  return [
    steps(1, id),
    heading("Set up a job", dataset.name),
    h(
      ".sided",
      h(
        "div",
        card(null, part(() => basics(draft)), h(".actions", action("Start", () => start(draft), ".primary.large"))),
        card(
          "More choices",
          group("Columns", columnPicker(draft)),
          group("What counts as good", () => goalFields(draft)),
          group("Costs, thresholds and intervals", () => decisionFields(draft)),
          group("Validation, groups and time", () => validationFields(draft)),
          group("Effort", () => searchFields(draft)),
          group("Your own candidates", () => candidateFields(draft, learners.items)),
          group("The same job as code", () => jobAsCode(draft, caller.needs_key), true),
        ),
      ),
      card("The plan", Object.assign(plan, { ariaLive: "polite" })),
    ),
  ];
}

function basics(draft) {
  const targets = draft.dataset.columns.filter(({ type }) => type === "number" || type === "category").map(({ name }) => [name, name]);
  const { test } = draft.spec;
  const share = !test || test.fraction === FIFTH.fraction ? "a fifth" : percent(test.fraction);
  return [
    h(
      ".fields",
      field("Column to predict", select([[undefined, "Choose a column"], ...targets], draft.spec.target, (target) => draft.set({ target }, true))),
      field("Name of the job", textInput(draft.spec.name, (name) => draft.set({ name }), { maxlength: 200, placeholder: "Optional" })),
    ),
    checkbox(`Keep ${share} of the rows for a final test`, Boolean(test), (on) => draft.set({ test: on ? (test ?? FIFTH) : undefined }), "They play no part in any choice. After the test, the model learns from them too."),
  ];
}

async function start(draft) {
  if (!draft.target) throw new Error("Choose the column to predict first.");
  go(`/jobs/${(await post("v1/jobs", { ...draft.spec, dataset_id: draft.dataset.id })).id}`);
}
