// Changes to a spec. Each gives a new spec, and keeps all that it does not contradict.

import { withQuery } from "../lib/address.js";
import { metrics } from "../lib/format.js";

const OF_CLASSES = ["positive_label", "costs", "threshold", "calibrate", "validation.stratify"];
const ROLES = ["group_column", "weight_column", "validation.time_column", "validation.column", "forecast.time_column"];
// The service's default is the mean squared error, which is in nobody's units.
const FIRST_METRIC = { regression: "rmse" };

export function setupAddress(datasetId, spec) {
  return `#${withQuery(`/datasets/${datasetId}/setup`, { spec: JSON.stringify(spec) })}`;
}

/** A key is one of the spec's, or a path such as `validation.folds`. */
export function valueAt(spec, key) {
  return key.split(".").reduce((part, name) => part?.[name], spec) ?? undefined;
}

/** Undefined, or an empty list, removes a key. */
export function changed(spec, changes) {
  const result = structuredClone(spec);
  for (const [key, value] of Object.entries(changes)) {
    const [name, parent] = key.split(".").reverse();
    if (value === undefined || (Array.isArray(value) && !value.length)) delete (parent ? result[parent] : result)?.[name];
    else (parent ? (result[parent] ??= {}) : result)[name] = value;
  }
  return result;
}

export const without = (spec, keys) => changed(spec, Object.fromEntries(keys.map((key) => [key, undefined])));

/** As the service will decide it. */
export function taskOf(spec, column) {
  return spec.task ?? (column?.type !== "number" || column.distinct === 2 ? "classification" : "regression");
}

/** An ID is a feature only where `features` names it. */
export function uses(spec, { name, is_id: isId }) {
  return (spec.features?.includes(name) ?? !isId) && !spec.exclude?.includes(name);
}

export function withColumns(spec, names, used) {
  const named = new Set(names);
  const others = (list = []) => list.filter((name) => !named.has(name));
  const features = spec.features && [...others(spec.features), ...(used ? names : [])];
  const exclude = [...others(spec.exclude), ...(used || features ? [] : names)];
  // An empty list of features is not the absence of one.
  return { ...changed(used ? spec : withDirections(spec, names), { exclude }), ...(features && { features }) };
}

/** Without a `direction`, the columns are free to act in any way. */
export function withDirections(spec, names, direction) {
  const pairs = [...Object.entries(spec.monotone ?? {}), ...names.map((name) => [name, direction])];
  const kept = [...new Map(pairs)].filter(([, each]) => each);
  return changed(spec, { monotone: kept.length ? Object.fromEntries(kept) : undefined });
}

/** With changes that give a column a role, which keeps it from being a feature. */
export function withRole(spec, changes, name) {
  return changed(withDirections(spec, [name]), { features: spec.features?.filter((each) => each !== name), ...changes });
}

/** What was said of the last target's classes goes, and so does a metric that does not suit the task. */
export function withTarget(spec, column, givenTask) {
  const task = taskOf({ task: givenTask }, column);
  const suits = (metric) => metrics.get(metric)?.task === task && metric !== "cost";
  const free = without(spec, [...OF_CLASSES, ...ROLES.filter((key) => valueAt(spec, key) === column.name), ...(task === "regression" ? [] : ["quantile", "forecast"])]);
  return withRole(free, {
    target: column.name,
    task: givenTask,
    metric: suits(spec.metric) || free.forecast ? spec.metric : FIRST_METRIC[task],
    also: spec.also?.filter(suits),
    exclude: spec.exclude?.filter((name) => name !== column.name),
  }, column.name);
}

/** Backtests validate a forecast, so what says otherwise goes, and the metric is left to Foldwise. */
export function withForecast(spec, forecast) {
  if (!forecast) return changed(spec, { forecast, validation: undefined, metric: FIRST_METRIC.regression });
  const timeless = ["test", "validation", "group_column", "weight_column", "monotone", "max_row_seconds", "metric", "quantile", "candidates", "auto"];
  return withRole(without(spec, timeless), { forecast }, forecast.time_column);
}

/** Listing a first candidate ends the automatic search, and removing the last brings it back. */
export function withCandidates(spec, blocks) {
  return changed(spec, { candidates: blocks, auto: blocks.length && spec.candidates ? spec.auto : undefined });
}
