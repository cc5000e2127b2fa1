// A first look at a table, and the place to correct how it was read.

import { columnBrowser } from "../data/columns.js";
import { summaryOf } from "../data/parts.js";
import { readAgain, readingFields } from "../data/reading.js";
import { go, refresh } from "../lib/address.js";
import { get } from "../lib/api.js";
import { action, form } from "../lib/controls.js";
import { DATASET_LOSS, deleteButton, renameButton } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { card, heading, noticeList, steps } from "../lib/parts.js";

export async function datasetPage({ id, query }) {
  const path = `v1/datasets/${id}`;
  const [dataset, summary] = await Promise.all([get(path), summaryOf(id)]);
  const { reading, name } = dataset;
  const own = Boolean(summary);
  const correctable = (summary?.has_file ?? true) && !dataset.sealed;
  const options = { missing: reading.missing, not_missing: reading.not_missing, ...dataset.options };
  const types = new Map(Object.entries(options.column_types ?? {}));
  const apply = () => readAgain(dataset, { ...options, column_types: Object.fromEntries(types) });
  const pending = h("div");
  const onType = (column, type) => {
    types.set(column, type);
    fill(pending, h(".pending", h("span", "A new type takes effect when the file is read again."), action("Apply the new types", apply, ".primary")));
  };
  const size = `${counted(dataset.rows, "row")} × ${counted(dataset.columns.length, "column")}`;
  return [
    !dataset.sealed && steps(0, id),
    heading(
      name,
      [size, reading.sheet && `sheet ${reading.sheet}`, reading.encoding].filter(Boolean).join(" · "),
      own && [renameButton(path, name, refresh), deleteButton(path, name, DATASET_LOSS, () => go("/datasets"))],
      h("a.button.quiet", { href: `#/jobs?dataset_id=${id}` }, "Its jobs"),
      !dataset.sealed && h("a.button.primary", { href: `#/datasets/${id}/setup` }, "Set up a job"),
    ),
    dataset.sealed && h("p.notice.calm", "This table is sealed. It tests models, and is never used to choose or train one."),
    query.from && h("p.notice.calm", "This is a new dataset, read with your corrections. ", h("a", { href: `#/datasets/${encodeURIComponent(query.from)}` }, "The earlier reading"), " stays until you delete it."),
    (dataset.notices.length > 0 || correctable) && card(
      "How the file was read",
      dataset.notices.length ? noticeList(dataset.notices) : h("p.muted", "Nothing was skipped, converted or doubted."),
      correctable && h("details", h("summary", "Correct the reading"), form("Read the file again", apply, readingFields(options, reading))),
    ),
    card("Columns", columnBrowser(dataset, query, types, correctable && onType)),
    pending,
  ];
}
