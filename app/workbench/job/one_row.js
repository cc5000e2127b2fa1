// One row in a form, and what the model says of it.

import { remember } from "../lib/address.js";
import { post } from "../lib/api.js";
import { bars } from "../lib/bars.js";
import { field, form, numberInput, select, textInput } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { cellText, compact, number, percent, plain, whole } from "../lib/format.js";
import { noticeList, tiles } from "../lib/parts.js";

const MOST_FIELDS = 24;
const MOST_BARS = 8;

/** `show(cells)` puts [column, value] pairs into the form, and predicts that row. */
export function oneRow({ job, dataset, path, query }, inputs) {
  const profiles = new Map(dataset.columns.map((column, position) => [column.name, { ...column, first: dataset.first_rows[0]?.[position] }]));
  const columns = inputs.map((name) => profiles.get(name));
  const changed = new Map(query.row ? JSON.parse(query.row) : []);
  const valueOf = (column) => (changed.has(column.name) ? changed.get(column.name) : typical(column, dataset.rows));
  const control = (column) => {
    const set = (value) => remember({ row: JSON.stringify([...changed.set(column.name, value ?? null)]) });
    // A cell of a file may be a number in a spelling that only the service reads.
    if (column.type === "number" && !Number.isNaN(Number(valueOf(column)))) return numberInput(valueOf(column), set);
    if (!column.levels || column.levels.length !== column.distinct) return textInput(valueOf(column), set);
    return select([...column.levels.map(({ value }) => [value, value]), [null, "(missing)"]], valueOf(column), set);
  };
  const fields = h("div");
  const draw = (search = "") => {
    const found = columns.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
    fill(
      fields,
      h(".fields", found.slice(0, MOST_FIELDS).map((column) => field(column.name, control(column), null, `row-${column.name}`))),
      found.length > MOST_FIELDS && h("p.muted", `Search to change the other ${whole(found.length - MOST_FIELDS)}.`),
    );
  };
  const answer = h("div", { role: "status" }, h("p.muted", "The form starts with each column's typical value. An empty box is a missing value."));
  const predict = async () => {
    const row = Object.fromEntries(columns.map((column) => [column.name, valueOf(column)]));
    fill(answer, prediction(await post(`${path}/predictions`, { rows: [row], explain: true }), job, row));
    answer.scrollIntoView({ block: "nearest" });
  };
  draw();
  const search = columns.length > MOST_FIELDS && field("Find a column", textInput("", draw, { type: "search" }));
  const show = (cells) => {
    for (const [name, value] of cells) changed.set(name, value);
    draw();
    return predict();
  };
  return { content: h(".halves", form("Predict this row", predict, [search, fields]), answer), show };
}

function typical({ type, median, levels, first, missing }, rows) {
  if (missing > rows / 2) return null;
  return (type === "number" ? median && +median.toPrecision(6) : levels?.[0]?.value) ?? first ?? null;
}

function prediction({ predictions: [value], probabilities, notices, intervals, sets, ...explanation }, { spec, result }, row) {
  const share = `${plain(100 * (spec.interval ?? 0))}%`;
  const range = intervals ? `${share} interval: ${compact(intervals[0].low)} to ${compact(intervals[0].high)}` : sets && `The ${share} set of classes: ${sets[0].join(", ")}`;
  const likeliest = Object.entries(probabilities?.[0] ?? {}).sort((one, other) => other[1] - one[1]).slice(0, MOST_BARS);
  return [
    tiles([{ label: `Predicted ${spec.target}`, value: spec.task === "regression" ? compact(value, 4) : String(value), detail: range }]),
    Number.isFinite(result.threshold) && h("p.muted", `The model predicts “${spec.positive_label}” from a ${probabilities ? `probability of ${percent(result.threshold)}` : `score of ${number(result.threshold)}`}.`),
    noticeList(notices),
    likeliest.length > 0 && [h("h3", "Probabilities"), bars(likeliest.map(([name, share]) => ({ name, text: percent(share), value: share })))],
    reasons(explanation, probabilities, row),
  ];
}

function reasons({ base, contributions: [parts], explained_label: label }, probabilities, row) {
  const withValue = ([name, part]) => [Object.hasOwn(row, name) ? `${name}: ${cellText(row[name] ?? "missing")}`.slice(0, 160) : name, part];
  const all = Object.entries(parts).map(withValue).sort((one, other) => Math.abs(other[1]) - Math.abs(one[1]));
  const sum = (some) => some.reduce((total, [, value]) => total + value, 0);
  const shown = all.length > MOST_BARS ? [...all.slice(0, MOST_BARS - 1), ["All other columns", sum(all.slice(MOST_BARS - 1))]] : all;
  const text = probabilities ? percent : (value) => compact(value, 4);
  const what = label === undefined ? "The prediction" : `The ${probabilities ? "probability" : "score"} of “${label}”`;
  const signed = (value) => `${value > 0 ? "+" : ""}${probabilities ? `${number(100 * value, 2)} points` : compact(value)}`;
  return [
    h("h3.spaced", label === undefined ? "Why" : `What speaks for and against “${label}”`),
    h("p.muted", `${what} is ${text(base)} for a typical row. These columns take it to ${text(base + sum(all))}.`),
    bars(shown.map(([name, value]) => ({ name, text: signed(value), value }))),
  ];
}
