// A dataset's columns, a page at a time: their types, gaps and shapes, and their first rows.

import { remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { sparkBars } from "../lib/bars.js";
import { debounced, field, select, textInput } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { percent, plain, whole } from "../lib/format.js";
import { loading, pager, table, tag } from "../lib/parts.js";

const PAGE = 25;
const TYPES = ["number", "category", "date", "text"].map((type) => [type, type]);

/** `options` are those of the reading. `onType(name, type)` is told of a corrected type; without it, types cannot be changed. */
export function columnBrowser(dataset, query, options, onType) {
  let [search, start] = [query.search ?? "", Number(query.start) || 0];
  const move = (to) => {
    start = to;
    remember({ search, start: start || null });
    place.reload();
  };
  const place = loading(async () => {
    const found = dataset.columns.map((column, position) => ({ ...column, position })).filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
    const shown = found.slice(start, start + PAGE);
    if (!shown.length) return h("p.muted", "No column has that in its name.");
    const shapes = await get(`v1/datasets/${dataset.id}/histograms?${shown.map(({ position }) => `position=${position}`).join("&")}`);
    const counts = new Map(shapes.map((each) => [each.position, each.counts]));
    const typeOf = ({ name, type }) => {
      if (!onType) return type;
      return Object.assign(select(TYPES, new Map(Object.entries(options.column_types ?? {})).get(name) ?? type, (chosen) => onType(name, chosen)), { ariaLabel: `Type of ${name}` });
    };
    return [
      table("Columns", [
        ["Column", (column) => [h("b", column.name), column.is_id && [" ", tag("ID")]], ".name"],
        ["Type", typeOf],
        ["Missing", ({ missing }) => [missing ? percent(missing / dataset.rows) : h("span.muted", "none"), h("span.narrow.muted", " missing")], ".number"],
        ["Shape", (column) => shapeOf(column, counts.get(column.position))],
        ["Values", valuesOf, ".muted.wide"],
      ], shown, ".stacked"),
      pager("columns", start, PAGE, found.length, move),
      h("h3.spaced", "The first rows"),
      table("The first rows", shown.map(({ name, position, type }) => [name, (row) => row[position] ?? h("span.muted", "–"), type === "number" ? ".number" : ""]), dataset.first_rows, ".cells"),
    ];
  });
  const later = debounced(() => place.isConnected && move(0));
  const onSearch = (text = "") => {
    search = text;
    later();
  };
  return [dataset.columns.length > PAGE && h(".fields", field("Find a column", textInput(search, onSearch, { type: "search" }))), place];
}

function shapeOf(column, counts) {
  if (counts) return sparkBars(counts, `Histogram of ${column.name}`);
  return column.levels && sparkBars(column.levels.slice(0, 20).map(({ count }) => count), `Counts of the levels of ${column.name}`);
}

function valuesOf({ minimum, maximum, levels, distinct }) {
  if (minimum !== undefined) return [minimum, maximum].map((end) => (typeof end === "number" ? plain(end) : end.replace("T00:00:00", ""))).join(" to ");
  if (!levels) return `${whole(distinct)} distinct`;
  const first = levels.slice(0, 3).map(({ value }) => value.slice(0, 30));
  return first.join(", ") + (distinct > first.length ? ` and ${whole(distinct - first.length)} more` : "");
}
