// What the history knows of a dataset and of the parts that were split off.

import { get } from "../lib/api.js";

/** Undefined for a sample, which is in nobody's history. */
export async function summaryOf(id) {
  return (await get("v1/history/datasets", { search: id })).items[0];
}

/** The datasets that could test a model trained on this one: sealed ones first, and of those its own test part. */
export async function testSetsFor(dataset) {
  const searches = [{ limit: 100 }, { search: dataset.name.replace(/ \(train\)$/, "").slice(0, 200), limit: 100 }];
  const pages = await Promise.all(searches.map((query) => get("v1/history/datasets", query)));
  const found = new Map(pages.flatMap(({ items }) => items).map((each) => [each.id, each]));
  found.delete(dataset.id);
  const apart = ({ created_at: time }) => Math.abs(new Date(time) - new Date(dataset.created_at));
  return [...found.values()].sort((one, other) => other.sealed - one.sealed || apart(one) - apart(other));
}
