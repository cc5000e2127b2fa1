// The model's held-out errors in parts of the table.

import { remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { field, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { capital, compact, percent, whole } from "../lib/format.js";
import { card, loading, table, tag } from "../lib/parts.js";

export async function segmentsTab({ job, dataset, path, words, query }) {
  const { summary, worse } = await get(`${path}/report/segments`);
  const columns = dataset.columns.filter(({ name, type, is_id: isId }) => name !== job.spec.target && type !== "text" && !isId);
  let chosen = query.column ?? worse[0]?.column ?? (columns.find(({ type }) => type === "category") ?? columns[0])?.name;
  const list = chosen !== undefined && loading(async () => segmentTable("Segments", (await get(`${path}/segments`, { column: chosen })).items, job.spec, words));
  const choose = (column) => {
    remember({ column: (chosen = column) });
    list.reload();
  };
  return [
    card("Where the model is worse", h("p", summary), worse.length > 0 && segmentTable("Worse segments", worse, job.spec, words)),
    list && card("The error by one column", h(".fields", field("Column", select(columns.map(({ name }) => [name, name]), chosen, choose))), list),
  ];
}

function segmentTable(label, segments, { task, positive_label: positive }, { title, figure, span }) {
  const measure = (name, key, written) => segments.some((each) => each[key] !== null) && [name, (each) => (each[key] === null ? "–" : written(each[key])), ".number.labelled"];
  return table(label, [
    ["Segment", ({ column, segment, worse }) => [`${column}: `, h("b", segment), worse && [" ", tag("worse", "warning")]], ".name"],
    ["Rows", ({ rows }) => whole(rows), ".number.labelled"],
    [capital(title), ({ error, low, high }) => [figure(error), span(low, high) && h("small", span(low, high))], ".number.labelled"],
    task === "regression" ? measure("Mean actual", "actual", compact) : measure(`Actually “${positive}”`, "actual", percent),
    measure("Mean predicted", "predicted", compact),
    measure("Predicted so", "flagged", percent),
  ].filter(Boolean), segments, ".stacked");
}
