// Pick the target and press Start. Everything else is folded away until it is wanted.

import { summaryOf } from "../data/parts.js";
import { go, withQuery } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { action, checkbox, debounced, field, select, textInput } from "../lib/controls.js";
import { fill, h, refill } from "../lib/dom.js";
import { card, heading, loading, steps } from "../lib/parts.js";
import { LABELS } from "../lib/vocabulary.js";
import { candidateFields } from "../setup/candidates.js";
import { jobAsCode } from "../setup/code.js";
import { columnPicker } from "../setup/columns.js";
import { decisionFields } from "../setup/decisions.js";
import { Draft, unstarted } from "../setup/draft.js";
import { forecastFields } from "../setup/forecast.js";
import { goalFields } from "../setup/goal.js";
import { planOf } from "../setup/plan.js";
import { searchFields } from "../setup/search.js";
import { shapeFields } from "../setup/shape.js";
import { changed, withTarget } from "../setup/spec.js";
import { validationFields } from "../setup/validation.js";

// With fewer rows, a fifth of them tests too roughly to be worth its absence from the choice.
const FEWEST_ROWS_TO_TEST = 500;
const FIFTH = { fraction: 0.2 };
const NO_TARGET = "Choose the column to predict first.";

export async function setupPage({ id, query, signal }) {
  const asked = [get(`v1/datasets/${id}`), summaryOf(id), get("v1/learners"), get("v1/samples"), get("v1/session")];
  const [dataset, summary, learners, samples, caller] = await Promise.all(asked);
  const spec = query.spec ? JSON.parse(query.spec) : firstSpec(dataset, summary, samples);
  const draft = new Draft(dataset, spec, (redraw) => {
    for (const [place, draw, always] of parts) if (redraw || always) refill(place, draw());
    plan.ariaBusy = "true";
    replan();
  });

  const parts = [];
  const part = (draw, always) => {
    parts.push([h("div", draw()), draw, always]);
    return parts.at(-1)[0];
  };
  const group = (title, draw, always) => h("details.group", h("summary", title), part(() => (draft.target ? draw() : h("p.muted", NO_TARGET)), always));
  const unlessForecast = (draw) => () => (draft.spec.forecast ? h("p.muted", "A forecast does not take these.") : draw());
  const signs = h(".signs", { "aria-live": "polite" });
  const plan = loading(async () => {
    const planned = draft.spec;
    const found = draft.target ? await planOf(draft) : { summary: h("p.muted", NO_TARGET) };
    if (planned === draft.spec) fill(signs, found.signs);
    return found.summary;
  }, "Planning…");
  const replan = debounced(() => signal.aborted || plan.reload());
  const back = () => h("a", { href: `#${withQuery(`/datasets/${id}`, { spec: JSON.stringify(draft.spec) })}` }, "Data");

  return [
    steps(1, [part(back, true), "Set-up", "Result"]),
    heading("Set up a job", dataset.name),
    h(
      ".sided",
      card(null, part(() => basics(draft)), signs, h(".actions", action("Start", () => start(draft), ".primary.large"))),
      card("The plan", Object.assign(plan, { ariaLive: "polite" })),
      card(
        "More choices",
        group("Columns", columnPicker(draft)),
        group("What counts as good", () => goalFields(draft)),
        group("Costs, thresholds and intervals", () => decisionFields(draft)),
        group("Validation, groups and time", unlessForecast(() => validationFields(draft))),
        group("The model's shape", () => shapeFields(draft)),
        group("Effort", () => searchFields(draft)),
        group("Your own candidates", unlessForecast(() => candidateFields(draft, learners.items))),
        group("The same job as code", () => jobAsCode(draft, caller.needs_key), true),
      ),
    ),
  ];
}

function firstSpec(dataset, summary, samples) {
  const spec = summary?.has_file && dataset.rows >= FEWEST_ROWS_TO_TEST ? { test: FIFTH } : {};
  const usual = dataset.columns.find(({ name }) => name === samples.find(({ id }) => id === dataset.id)?.target);
  return usual ? withTarget(spec, usual) : spec;
}

function basics(draft) {
  const { spec } = draft;
  const targets = draft.dataset.columns.filter(({ type }) => type === "number" || type === "category").map((column) => [column, column.name]);
  const onTarget = (column) => draft.become(column ? withTarget(draft.spec, column) : changed(draft.spec, { target: undefined }));
  const onTest = (on) => draft.become(changed(draft.spec, { test: on ? FIFTH : undefined }));
  return [
    h(
      ".fields",
      field(LABELS.get("target"), select([[undefined, "Choose a column"], ...targets], targets.find(([, name]) => name === spec.target)?.[0], onTarget)),
      field(LABELS.get("name"), textInput(spec.name, (name) => draft.set({ name }), { maxlength: 200, placeholder: "Optional" })),
    ),
    draft.target && draft.task === "regression" && forecastFields(draft),
    !spec.forecast && checkbox(LABELS.get("test"), spec.test, onTest, "They play no part in any choice. After the test, the model learns from them too."),
    spec.test && h(".fields", draft.numberField("test.fraction", { min: 0, max: 1, placeholder: FIFTH.fraction })),
  ];
}

async function start(draft) {
  if (!draft.target) throw new Error(NO_TARGET);
  const job = await post("v1/jobs", { ...draft.spec, dataset_id: draft.dataset.id });
  unstarted.delete(draft.dataset.id);
  go(`/jobs/${job.id}`);
}
