// What the model relies on. A worker measures it when this tab is first opened.

import { get } from "../lib/api.js";
import { bars } from "../lib/bars.js";
import { h } from "../lib/dom.js";
import { number, whole } from "../lib/format.js";
import { card, loading } from "../lib/parts.js";
import { figure, plot } from "../lib/plot.js";

const MOST_BARS = 12;

export async function reasonsTab({ path, words, signal }) {
  return loading(async () => {
    const { summary, measure, importances, effects } = await measured(path, signal);
    const row = ({ column, importance: value, std_error: spread }) => (
      { name: column, text: words.error(value, 3), value, low: value - spread, high: value + spread }
    );
    // One scale for all, so that a small effect looks small.
    const domain = effects.flatMap(({ curves }) => curves.flatMap(({ means }) => means));
    const rest = importances.slice(MOST_BARS);
    const caption = `The rise in ${words.errorName}. The thin line is ± one standard error.`;
    return [
      card("What the model relies on", h(
        ".halves",
        importances.length > 0 && h("div", figure("Importances", bars(importances.slice(0, MOST_BARS).map(row)), caption), rest.length > 0 && h("details", h("summary", `${whole(rest.length)} more columns`), bars(rest.map(row)))),
        h("p.muted", summary),
      )),
      effects.length > 0 && card(
        "How the leading columns act",
        h("p.muted", "What the model predicts on average when every row is given the same value of one column."),
        h(".halves", effects.map((effect) => effectChart(effect, measure, domain))),
      ),
    ];
  }, "Measuring on held-out rows. This takes a few more fits…");
}

async function measured(path, signal) {
  for (;;) {
    try {
      return await get(`${path}/reasons`, { wait: 60 });
    } catch (error) {
      if (signal.aborted || !error.type?.endsWith(":rebuilding")) throw error;
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

function effectChart({ column, is_ordered: ordered, values, curves }, measure, domain) {
  const of = (label) => (label === null ? measure : `${measure} of “${label}”`);
  if (!ordered) {
    const rows = values.flatMap((name, place) => curves.map(({ label, means }, colour) => (
      { name: curves.length > 1 ? `${name}: ${label}` : name, text: number(means[place]), value: means[place], colour }
    )));
    return figure(column, bars(rows.slice(0, 2 * MOST_BARS)), curves.length > 1 ? `${measure} of each class` : of(curves[0].label));
  }
  const dated = typeof values[0] === "string";
  const x = dated ? values.map((date) => Date.parse(`${date.slice(0, 10)}${date.slice(10, 19) || "T00:00"}Z`) / 864e5) : values;
  const format = dated ? (day) => new Date(day * 864e5).toISOString().slice(...(x.at(-1) - x[0] > 200 ? [0, 7] : [5, 10])) : undefined;
  const series = curves.flatMap(({ label, means: y }, colour) => [{ kind: "line", x, y, colour, label: curves.length > 1 && String(label) }, { kind: "dots", x, y, colour }]);
  return plot({ title: column, x: { name: column, format }, y: { name: curves.length > 1 ? measure : of(curves[0].label), domain }, series });
}
