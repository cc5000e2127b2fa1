// One's own candidates: a block for each learner, in a form made from `GET /v1/learners`.

import { button, checkbox, field, select, textInput } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { learnerName } from "../lib/format.js";
import { inPageWords, LABELS } from "../lib/vocabulary.js";
import { changed, withCandidates } from "./spec.js";

const RANGE = /^(\S+) to (\S+)(?: in (\d+)( log)? steps)?$/;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function candidateFields(draft, learners) {
  const blocks = () => draft.spec.candidates ?? [];
  const store = (all, redraw) => draft.become(withCandidates(draft.spec, all), redraw);
  const suited = learners.filter(({ tasks }) => tasks.includes(draft.task));
  const block = (keys, place) => {
    const learner = learners.find(({ name }) => name === keys.learner);
    const offered = learner?.parameters.filter(({ task }) => !task || task === draft.task) ?? [];
    const write = (key, value, redraw = false) => store(blocks().with(place, { ...blocks()[place], [key]: value }), redraw);
    const setting = (key) => {
      const known = offered.find(({ name }) => name === key);
      const input = textInput(textOf(keys[key]), (text) => write(key, text && valuesOf(text)), { placeholder: known && textOf(known.default) });
      return field(key, input, known && inPageWords(`${known.description} Takes ${known.accepts}.`), `${place}-${key}`);
    };
    const unset = offered.filter(({ name }) => !(name in keys)).map(({ name }) => [name, name]);
    const title = learnerName([keys.learner].flat().join(", "));
    return h(
      "fieldset",
      h("legend", title),
      h(".row", h("small", inPageWords(learner?.description ?? "")), button("Remove", () => store(blocks().toSpliced(place, 1), true), ".quiet", { "aria-label": `Remove ${title}` })),
      Object.keys(keys).filter((key) => key !== "learner").map(setting),
      unset.length > 0 && field("Add a setting", select([[undefined, "Choose one"], ...unset], undefined, (key) => write(key, undefined, true)), null, `${place}-add`),
    );
  };
  const choices = [[undefined, "Choose one"], ...suited.map(({ name }) => [name, learnerName(name)])];
  return [
    h("p.muted", "Every combination of a learner's settings is tried. Write one value, several (", h("code", "1, 3, 9"), "), or a range (", h("code", "1 to 15"), " or ", h("code", "0.01 to 100 in 5 log steps"), ")."),
    blocks().map(block),
    field("Add a learner", select(choices, undefined, (learner) => store([...blocks(), { learner }], true))),
    blocks().length > 0 && checkbox(LABELS.get("auto"), draft.spec.auto, (on) => draft.become(changed(draft.spec, { auto: on || undefined })), "Without it, the job tries only your own candidates."),
  ];
}

/** Words need no quotes. What is neither JSON nor a range goes as it is, and the plan says what is wrong with it. */
function valuesOf(text) {
  const range = text.trim().match(RANGE);
  if (range) return { from: parsed(range[1]), to: parsed(range[2]), count: range[3] && Number(range[3]), log: range[4] && true };
  const listed = parsed(`[${text}]`);
  const values = Array.isArray(listed) ? listed : text.split(",").map((each) => parsed(each.trim()));
  return values.length === 1 && !Array.isArray(values[0]) ? values[0] : values;
}

function parsed(text) {
  if (NUMBER.test(text)) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** A setting's values, as its control shows them. */
export function textOf(value) {
  if (value === undefined) return "";
  const one = (each) => (typeof each === "string" ? each : JSON.stringify(each));
  if (Array.isArray(value)) return value.map(one).join(", ");
  const isRange = value?.from !== undefined && Object.keys(value).every((key) => ["from", "to", "count", "log"].includes(key)) && (value.count || !value.log);
  if (!isRange) return one(value);
  return `${value.from} to ${value.to}${value.count ? ` in ${value.count}${value.log ? " log" : ""} steps` : ""}`;
}
