// Where the model is right and wrong, from the held-out predictions.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card } from "../lib/parts.js";
import { figure } from "../lib/plot.js";
import { chartsOf, tableOf, writtenTable } from "../lib/report.js";

const MOST_CLASSES = 12;

export async function chartsTab({ job, path }) {
  const asked = [get(`${path}/report/held-out`), chartsOf(path, "held-out"), job.spec.task === "classification" && tableOf(path, "classes")];
  const [{ summary }, charts, classes] = await Promise.all(asked);
  return card("Where it is right and wrong", h("p.muted", summary), h(".halves", charts, classes && byClass(classes)));
}

function byClass({ headings, rows, caption }) {
  const rest = rows.length > MOST_CLASSES ? " The report lists the other classes." : "";
  return figure("By class", writtenTable("By class", { headings, rows: rows.slice(0, MOST_CLASSES) }), caption + rest);
}
