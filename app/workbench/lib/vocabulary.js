// What the pages call each key of a spec or of the reading options, and its choices. Controls, messages and comparisons all use these.

import { h } from "./dom.js";
import { capital, metrics } from "./format.js";

export const LABELS = new Map(Object.entries({
  target: "Column to predict",
  name: "Name of the job",
  features: "Columns",
  exclude: "Unticked columns",
  task: "Predict it as",
  metric: "Metric",
  quantile: "Quantile",
  positive_label: "Class of interest",
  also: "Also report",
  costs: "What each mistake costs",
  threshold: "Threshold",
  calibrate: "Calibrate the probabilities",
  interval: "Interval or set of classes",
  test: "Keep rows for a final test",
  "test.fraction": "Share to test on",
  validation: "Validation",
  "validation.scheme": "Scheme",
  "validation.folds": "Folds",
  "validation.repeats": "Repeats",
  "validation.fraction": "Share held out",
  "validation.train_size": "Most rows to train on",
  "validation.shuffle": "Shuffle the rows",
  "validation.stratify": "Keep the classes' shares",
  "validation.time_column": "Time column",
  "validation.gap": "Times to skip",
  "validation.column": "Column of folds",
  group_column: "Groups",
  weight_column: "Weights",
  seed: "Seed",
  auto: "Search automatically",
  ensemble: "Combine several candidates where that helps",
  effort: "Effort",
  time_budget: "Time limit in seconds",
  max_row_seconds: "Seconds to predict a row",
  candidates: "Your own candidates",
  rule: "Prefer a simple model",
  monotone: "Columns that act one way",
  forecast: "Forecast it over time",
  "forecast.time_column": "Column of time",
  "forecast.horizon": "Periods ahead",
  "forecast.series": "Columns that name a series",
  "forecast.known": "Columns known in advance",
  sheet: "Sheet",
  separator: "Separator",
  encoding: "Encoding",
  decimal: "Decimal mark",
  header_row: "Row of the column names",
  date_format: "Dates",
  missing: "Values that mean missing",
  not_missing: "Values that are not missing",
  column_types: "Type",
  keep: "Column to copy",
}));

export const OPEN = [undefined, "Let Foldwise choose"];
const YES_OR_NO = [[true, "Yes"], [false, "No"]];

/** By key, the [value, text] pairs that do not depend on the table. */
export const CHOICES = {
  task: [["regression", "A number"], ["classification", "A class"]],
  threshold: [[false, "Predict the likelier class"], ["bayes", "Work it out from the costs"], ["tune", "Tune it for the metric or the costs"]],
  "validation.scheme": [
    ["vfold", "Cross validation"],
    ["time_series", "Forward in time"],
    ["holdout", "One holdout"],
    ["monte_carlo", "Repeated holdouts"],
    ["loo", "Leave one out"],
    ["predefined", "Folds from a column"],
  ],
  "validation.shuffle": YES_OR_NO,
  "validation.stratify": YES_OR_NO,
  "validation.time_column": [[false, "The order of the rows"]],
  group_column: [[false, "None: the rows are independent"]],
  effort: [["quick", "Quick"], ["standard", "Standard"], ["thorough", "Thorough"]],
  monotone: [["increasing", "Never lowers the prediction"], ["decreasing", "Never raises the prediction"]],
  date_format: [["day_first", "Day first"], ["month_first", "Month first"], ["year_first", "Year first"]],
};

/** The key as the tables above have it. A message may leave out `validation.` or `options.`. */
export function keyOf(written) {
  return [written, `validation.${written}`, `forecast.${written}`, written.replace(/^(options|spec)\./, "")].find((key) => LABELS.has(key));
}

/** Undefined for a value that no control offers by another name. */
export function choiceText(key, value) {
  if ((key === "metric" || key === "also") && metrics.has(value)) return capital(metrics.get(value).title);
  return CHOICES[key]?.find(([each]) => each === value)?.[1];
}

// A user's own text in quotes, which stays as it is; a key with its value, as JSON; a key in backticks; a value in double quotes.
const SPEC_WORDS = /(?<!\w)'[^\n]*?'(?!\w)|“[^”]*”|(?:"validation": \{)?"(\w+)": ("\w+"|true|false)(?:(?<=\{"scheme": "\w+")\})?|`([^`\n]{1,60})`|"(\w+)"/g;

// Advice that takes another verb on a page.
const PHRASES = [
  [/name a `group_column`/g, "choose under `group_column` a column"],
  [/add it to `exclude`/g, "untick it under `features`"],
  [/Name it in `features`/g, "Tick it under `features`"],
  [/(u)pload (?:it )?(?:again )?with `column_types` (?:set to|naming it a)/gi, (_, first) => `${first === "U" ? "Set" : "set"} its \`column_types\` to`],
];

/** A message of the service, with the controls on screen in place of a spec's keys and values. */
export function inPageWords(written) {
  const message = PHRASES.reduce((text, phrase) => text.replace(...phrase), written);
  const parts = [];
  let end = 0;
  for (const found of message.matchAll(SPEC_WORDS)) {
    parts.push(message.slice(end, found.index), reworded(...found) ?? found[0]);
    end = found.index + found[0].length;
  }
  return [...parts, message.slice(end)];
}

function reworded(_, written, json, ticked, quoted) {
  if (ticked) return keyOf(ticked) ? h("b", LABELS.get(keyOf(ticked))) : h("code", ticked);
  const key = written && keyOf(written);
  const text = key ? choiceText(key, JSON.parse(json)) : quoted && ["metric", ...Object.keys(CHOICES)].map((each) => choiceText(each, quoted)).find(Boolean);
  return text && h("b", key ? `${LABELS.get(key)}: ${text}` : text);
}

/** What went wrong, led by the control that it concerns. */
export function errorWords({ errors = [], message }) {
  const line = ({ field, message: text }) => {
    const key = keyOf(field) ?? keyOf(field.replace(/\.(vfold|holdout|monte_carlo|loo|time_series|predefined)\b/, "")) ?? keyOf(field.split(/[.[]/)[0]);
    return [key ? [h("b", LABELS.get(key)), ": "] : `${field}: `, inPageWords(text), " "];
  };
  return errors.length ? errors.map(line) : inPageWords(message);
}
