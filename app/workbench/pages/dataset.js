// A first look at a table, and the place to correct how it was read.

import { columnBrowser } from "../data/columns.js";
import { summaryOf } from "../data/parts.js";
import { optionsOf, readAgain, readingFields } from "../data/reading.js";
import { go, refresh, remember, withQuery } from "../lib/address.js";
import { get } from "../lib/api.js";
import { action, attempt, form } from "../lib/controls.js";
import { deleteDatasetButton, renameButton } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { card, folded, heading, noticeList, steps } from "../lib/parts.js";
import { unstarted } from "../setup/draft.js";

/** `query.spec` is a set-up under way, which passes through. `query.reading` holds corrections that are not yet applied. */
export async function datasetPage({ id, query }) {
  const path = `v1/datasets/${id}`;
  const [dataset, summary] = await Promise.all([get(path), summaryOf(id)]);
  const { reading, name, sealed } = dataset;
  const correctable = (summary?.has_file ?? true) && !sealed;
  const options = query.reading ? JSON.parse(query.reading) : optionsOf(dataset);
  const spec = query.spec ?? JSON.stringify(unstarted.get(id));
  const isCorrected = () => JSON.stringify(options) !== JSON.stringify(optionsOf(dataset));
  const apply = async (page = "") => go(`/datasets/${(await readAgain(dataset, options)).id}${page}`, { from: page ? null : id, spec });

  const [pending, outlet] = [h("div"), h("div")];
  const showPending = () => fill(pending, isCorrected() && h(".pending", h("span", "Your corrections take effect when the file is read again."), action("Apply the corrections", apply, ".primary")));
  const onChange = () => {
    remember({ reading: isCorrected() ? JSON.stringify(options) : null });
    showPending();
  };
  const onType = (column, type) => {
    options.column_types = { ...options.column_types, [column]: type };
    onChange();
  };
  // Going on applies the corrections, so that none is dropped.
  const onward = (label, classes = "") => h(`a${classes}`, { href: `#${withQuery(`/datasets/${id}/setup`, { spec })}`, onclick: applyFirst }, label);
  const applyFirst = (event) => {
    if (!isCorrected()) return;
    event.preventDefault();
    attempt(event.currentTarget, outlet, () => apply("/setup"));
  };
  showPending();

  const size = `${counted(dataset.rows, "row")} × ${counted(dataset.columns.length, "column")}`;
  return [
    !sealed && steps(0, ["Data", onward("Set-up"), "Result"]),
    heading(
      name,
      [size, reading.sheet && `sheet ${reading.sheet}`, reading.encoding].filter(Boolean).join(" · "),
      summary && [renameButton(path, name, refresh), deleteDatasetButton(id, name, () => go("/datasets"))],
      summary?.jobs !== 0 && h("a.button.quiet", { href: `#/jobs?dataset_id=${id}` }, "Its jobs"),
      !sealed && onward("Set up a job", ".button.primary"),
    ),
    outlet,
    sealed && h("p.notice.calm", "This table is sealed. It tests models, and is never used to choose or train one."),
    query.from && h("p.notice.calm", "This is a new dataset, read with your corrections. ", h("a", { href: `#/datasets/${encodeURIComponent(query.from)}` }, "The earlier reading"), " stays until you delete it."),
    (dataset.notices.length > 0 || correctable) && card(
      "How the file was read",
      dataset.notices.length ? noticeList(dataset.notices) : h("p.muted", "Nothing was skipped, converted or doubted."),
      correctable && folded("Correct the reading", () => form("Read the file again", apply, readingFields(options, dataset, onChange))),
    ),
    card("Columns", columnBrowser(dataset, query, options, correctable && onType)),
    pending,
  ];
}
