// The model's held-out errors in parts of the table.

import { remember } from "../lib/address.js";
import { field, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { card, loading } from "../lib/parts.js";
import { tableOf, writtenTable } from "../lib/report.js";

export async function segmentsTab({ job, dataset, path, query }) {
  const columns = dataset.columns.filter(({ name, type, is_id: isId }) => name !== job.spec.target && type !== "text" && !isId);
  let chosen = query.column ?? (columns.find(({ type }) => type === "category") ?? columns[0])?.name;
  const list = chosen !== undefined && loading(async () => writtenTable("Segments", await tableOf(path, "segments", { column: chosen })));
  const choose = (column) => {
    remember({ column: (chosen = column) });
    list.reload();
  };
  const worse = async () => {
    const found = await tableOf(path, "segments");
    return [h("p", found.caption), writtenTable("Worse segments", found)];
  };
  return [
    card("Where the model is worse", loading(worse, "Looking through the columns…")),
    list && card("The error by one column", h(".fields", field("Column", select(columns.map(({ name }) => [name, name]), chosen, choose))), list),
  ];
}
