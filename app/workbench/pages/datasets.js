// The history of datasets.

import { deleteDatasetButton, renameButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { bytes, counted, moment } from "../lib/format.js";
import { listing } from "../lib/listing.js";
import { card, heading, table, tag } from "../lib/parts.js";

const CHOICES = {
  order: ["Order", [[undefined, "Newest first"], ["oldest", "Oldest first"], ["name", "By name"], ["size", "Largest first"]]],
};

export async function datasetsPage({ query }) {
  const draw = (datasets, reload) => table("Datasets", [
    ["Dataset", (each) => [h("a", { href: `#/datasets/${each.id}` }, each.name), each.sealed && [" ", tag("sealed", "good")], h("small", moment(each.created_at))], ".name"],
    ["Size", (each) => [`${counted(each.rows, "row")} × ${counted(each.columns, "column")}`, h("small", bytes(each.bytes))]],
    ["Used by", ({ id, jobs }) => (jobs ? h("a", { href: `#/jobs?dataset_id=${id}` }, counted(jobs, "job")) : h("span.muted", "no job"))],
    [h("span.hidden", "Actions"), ({ id, name }) => [renameButton(`v1/datasets/${id}`, name, reload), deleteDatasetButton(id, name, reload)], ".manage"],
  ], datasets, ".stacked");
  return [heading("Datasets", null, h("a.button.primary", { href: "#/" }, "Add a file")), card(null, listing("datasets", query, CHOICES, draw))];
}
