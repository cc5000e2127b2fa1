// The address of the set-up page, filled in from a job.

import { withQuery } from "../lib/address.js";

export function setupAddress({ spec, dataset_id: id }, changes = {}) {
  const given = Object.entries({ ...spec, ...changes }).filter(([key, value]) => value !== null && key !== "dataset_id" && key !== "webhook_url");
  return `#${withQuery(`/datasets/${id}/setup`, { spec: JSON.stringify(Object.fromEntries(given)) })}`;
}
