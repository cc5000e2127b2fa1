// Numbers, errors and candidates, written for people. The service writes every figure that a person would quote. Numbers that
// arise in the page follow the rules of foldwise/report/formatting.py, and a test holds the two to the same text.

import { get } from "./api.js";

const LARGE = [[1e12, "trillion"], [1e9, "billion"], [1e6, "million"]];

/** By name, as `GET /v1/metrics` gives them. */
export const metrics = new Map();

export async function loadMetrics() {
  if (!metrics.size) for (const metric of await get("v1/metrics")) metrics.set(metric.name, metric);
}

function fixed(value, places) {
  const options = { minimumFractionDigits: places, maximumFractionDigits: places, roundingMode: "halfEven", signDisplay: "negative" };
  return value.toLocaleString("en", options).replace("-", "−");
}

/** With that many significant digits, or all those before the point. */
export function number(value, digits = 4) {
  if (value === 0) return "0";
  const [mantissa, power] = value.toExponential(digits - 1).split("e");
  if (power > -5 && power < 12) return fixed(value, Math.max(digits - 1 - power, 0));
  return `${mantissa}e${power[0]}${power.slice(1).padStart(2, "0")}`.replaceAll("-", "−");
}

/** A number to take in at a glance: `1.52 billion`. */
export function compact(value, digits = 3) {
  const rounded = Math.abs(value.toPrecision(digits));
  const [size, word] = LARGE.find(([each]) => each <= rounded && rounded < 1000 * each) ?? [];
  return word ? `${number(value / size, digits)}\u00a0${word}` : number(value, digits);
}

/** A number that was given and not measured, such as a tick, without zeros that only fill up its digits. */
export const plain = (value) => compact(value, 6).replace(/(\.\d*?)0+(?!\d)/, "$1").replace(/\.(?!\d)/, "");

/** A cell as it was written, unless it is a number with more decimals than anyone reads. */
export const cellText = (cell) => (/^-?\d+\.\d{5,}(e.*)?$/.test(cell) ? compact(Number(cell), 4) : String(cell));

/** Never rounded to all or nothing unless it is. */
export function percent(share) {
  const margin = Math.min(Math.abs(share), Math.abs(1 - share));
  return `${(100 * share).toFixed(margin < 1e-12 ? 1 : Math.max(1, -2 - Math.floor(Math.log10(margin))))}%`;
}

export const whole = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const bytes = (size) => (size < 1e6 ? `${number(size / 1e3, 2)} kB` : `${number(size / 1e6, 3)} MB`);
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

/** `error` writes an error as it is, finely enough to tell candidates apart. `figure` and `span` use the metric's own scale. */
export function metricWords(name) {
  const { title, is_score: isScore, is_share: isShare } = metrics.get(name);
  const error = (value, digits = 4) => (value === null ? "–" : isShare ? `${number(100 * value, digits - 1)}%` : compact(value, digits));
  const figure = (value) => {
    if (value === null) return "–";
    const shown = isScore ? 1 - value : value;
    if (isShare) return percent(shown);
    return !isScore || value > 100 ? compact(shown) : fixed(shown, value > 1e-9 ? Math.max(3, 1 - Math.floor(Math.log10(value))) : 3);
  };
  const span = (low, high) => (low === null || high === null ? null : (isScore ? [high, low] : [low, high]).map(figure).join(" to "));
  return { title, isShare, errorName: isScore ? `1 − ${title}` : title, error, figure, span };
}
