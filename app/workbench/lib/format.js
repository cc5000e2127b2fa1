// Numbers, errors and candidates, written for people.

import { get } from "./api.js";

/** By name, as `GET /v1/metrics` gives them. */
export const metrics = new Map();

export async function loadMetrics() {
  if (!metrics.size) for (const metric of await get("v1/metrics")) metrics.set(metric.name, metric);
}

/** With `padded`, zeros fill up the digits, as in the report. */
export function number(value, digits = 3, padded = false) {
  const size = Math.abs(value);
  const notation = size && (size < 1e-4 || size >= 1e15) ? "scientific" : size >= 1e6 ? "compact" : "standard";
  const precision = notation === "standard" && size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits, minimumSignificantDigits: padded && size ? digits : 1 };
  return value.toLocaleString("en", { notation, compactDisplay: "long", ...precision }).replace("-", "−");
}

/** Never rounded to all or nothing unless it is. */
export function percent(share) {
  const margin = Math.min(Math.abs(share), Math.abs(1 - share));
  const places = margin < 1e-6 ? 1 : Math.max(1, -2 - Math.floor(Math.log10(margin)));
  return `${(100 * share).toFixed(places)}%`.replace("-", "−");
}

export const whole = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const bytes = (size) => (size < 1e6 ? `${number(size / 1e3, 2)} kB` : `${number(size / 1e6)} MB`);
export const jobName = (spec) => spec.name ?? `Predicting ${spec.target}`;
export const learnerName = (learner) => learner.replaceAll("_", " ");

export function duration(seconds) {
  if (seconds < 90) return counted(Math.max(1, Math.round(seconds)), "second");
  return seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : counted(Math.round(seconds / 3600), "hour");
}

/** A candidate's keys other than `learner`. */
export function settings(params) {
  const text = (value) => (typeof value === "number" ? String(+value.toPrecision(4)) : typeof value === "string" ? value : JSON.stringify(value));
  return Object.entries(params).filter(([key]) => key !== "learner").map(([key, value]) => `${key}=${text(value)}`).join(", ");
}

/** How to write the errors of a search as they arrive. The service writes every figure that a person would quote. */
export function metricWords(name) {
  const { title, is_score: isScore, is_share: isShare } = metrics.get(name);
  const error = (value, digits = 4) => (value === null ? "–" : isShare ? `${number(100 * value, digits - 1, true)}%` : number(value, digits, true));
  return { title, isShare, errorName: isScore ? `1 − ${title}` : title, error };
}
