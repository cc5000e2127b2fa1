// Two jobs side by side: their figures, what differs between them, and whether the gap is real.

import { gapCard } from "../job/gap.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jobName, learnerName, moment, whole } from "../lib/format.js";
import { card, heading, keyFigure, table, tag } from "../lib/parts.js";
import { tableOf } from "../lib/report.js";
import { choiceText, keyOf, LABELS } from "../lib/vocabulary.js";
import { textOf } from "../setup/candidates.js";
import { missingPage } from "./errors.js";

export async function comparePage({ query }) {
  if (![query.first, query.second].every((id) => /^\w+$/.test(id ?? ""))) return missingPage();
  const sides = await Promise.all([query.first, query.second].map(sideOf));
  const both = (label, rows) => table(label, [
    [h("span.hidden", "What"), ([name]) => name, ".muted"],
    ...sides.map((side, place) => [[place ? "Second: " : "First: ", h("a", { href: `#/jobs/${side.job.id}` }, jobName(side.job.spec)), h("small", moment(side.job.created_at))], ([, cell]) => cell(side, sides[1 - place]), ".name"]),
  ], rows, ".sides");
  const [first, second] = sides.map(({ job }) => job.spec);
  const differing = Object.keys({ ...first, ...second }).filter((key) => !["name", "dataset_id"].includes(key) && JSON.stringify(first[key]) !== JSON.stringify(second[key]));
  const difference = (key) => [LABELS.get(key) ?? key, (side, other) => specValue(key, side.job.spec, other.job.spec)];
  return [
    heading("Two jobs side by side"),
    card("What differs in their set-up", differing.length ? both("Differences", differing.map(difference)) : h("p.muted", "Nothing.")),
    gapCard(...sides.map(({ job }) => job)),
    card("Their results", both("Results", [
      ["To expect", ({ summary }) => keyFigure(summary.expected)],
      ["Tested", ({ summary: { tested } }) => (tested ? keyFigure(tested) : "Not yet")],
      ["Warnings", ({ summary: { warnings } }) => (warnings.length ? h(".tags", warnings.map((each) => tag(each.heading, "warning"))) : "None")],
      ["The model", ({ members }) => members.rows.map(([{ text, notes }, weight]) => [members.total > 1 ? `${text}: ${weight.text}` : text, h("small", notes.join(", "))])],
      ["Candidates", ({ job }) => whole(job.result.candidates)],
      ["Dataset", ({ job, summary }) => [summary.dataset_name, h("small", `${whole(job.result.rows)} rows`)]],
    ])),
  ];
}

async function sideOf(id) {
  const [job, history] = await Promise.all([get(`v1/jobs/${id}`), get("v1/history/jobs", { search: id })]);
  if (!job.result) throw Object.assign(new Error(`“${jobName(job.spec)}” has no result to compare.`), { status: 409 });
  return { job, summary: history.items.find((each) => each.id === id), members: await tableOf(`v1/jobs/${id}`, "members") };
}

function specValue(key, spec, other) {
  if (key === "features" || key === "exclude") {
    const theirs = new Set(other[key]);
    const own = spec[key].filter((name) => !theirs.has(name));
    return own.length ? `Only here: ${own.slice(0, 30).join(", ")}${own.length > 30 ? ` and ${whole(own.length - 30)} more` : ""}` : "Nothing that the other lacks";
  }
  return linesOf(key, spec[key]).slice(0, 12).map((line) => h("div", line));
}

function blockText({ learner, ...settings }) {
  return [h("b", learnerName([learner].flat().join(", "))), Object.entries(settings).map(([name, values]) => h("small", `${name}: ${textOf(values)}`))];
}

function linesOf(key, value) {
  if (Array.isArray(value)) return value.flatMap((each) => linesOf(key, each));
  if (value?.constructor !== Object) return [choiceText(key, value) ?? (typeof value === "boolean" ? (value ? "Yes" : "No") : String(value ?? "–"))];
  if (key === "candidates") return [blockText(value)];
  if (key === "costs") return Object.entries(value).flatMap(([actual, row]) => Object.entries(row).map(([predicted, cost]) => `“${actual}” taken for “${predicted}”: ${cost}`));
  return Object.entries(value).filter(([, part]) => part !== null).map(([name, part]) => {
    const inner = keyOf(`${key}.${name}`);
    return `${LABELS.get(inner) ?? name}: ${linesOf(inner ?? key, part).join(", ")}`;
  });
}
