// Where the model is right and wrong, from the held-out predictions.

import { get } from "../lib/api.js";
import { chartsOf } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { percent, whole } from "../lib/format.js";
import { card, table } from "../lib/parts.js";
import { figure } from "../lib/plot.js";

const MOST_CLASSES = 12;

export async function chartsTab({ path }) {
  const [{ summary, classes }, charts] = await Promise.all([get(`${path}/report/held-out`), chartsOf(path, "held-out")]);
  return card("Where it is right and wrong", h("p.muted", summary), h(".halves", charts, classes && byClass(classes)));
}

function byClass({ by_class: rows }) {
  const shareOf = (key) => (row) => (row[key] === null ? "–" : percent(row[key]));
  const columns = [["Class", (row) => row.label, ".name"], ["Rows", (row) => whole(row.rows), ".number.labelled"], ["Found", shareOf("recall"), ".number.labelled"], ["Right when named", shareOf("precision"), ".number.labelled"]];
  const caption = `The classes with most mistakes come first.${rows.length > MOST_CLASSES ? " The report lists the rest." : ""}`;
  return figure("By class", table("By class", columns, rows.slice(0, MOST_CLASSES), ".stacked"), caption);
}
