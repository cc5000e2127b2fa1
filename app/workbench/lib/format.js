// The numbers that arise in a page, such as a slider's or a prediction's. The service writes all errors and candidates.

import { get } from "./api.js";

const LARGE = [[1e6, "million"], [1e9, "billion"], [1e12, "trillion"], [1e15, "quadrillion"], [1e18, "quintillion"]];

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
