// What the model relies on. A worker measures it when this tab is first opened.

import { get } from "../lib/api.js";
import { chartsOf } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { card, loading, table } from "../lib/parts.js";
import { inPageWords } from "../lib/vocabulary.js";

export async function reasonsTab({ path, words, signal }) {
  return loading(async () => {
    const [{ summary, importances, effects: [first] }, { coefficients }] = await Promise.all([measured(path, signal), get(`${path}/model/card`)]);
    const [chart, ...effects] = await chartsOf(path, "reasons");
    const labels = first?.curves.filter(({ label }) => label !== null).map(({ label }) => `“${label}”`).join(", ");
    const columns = [["Column", (each) => each.column, ".name"], ["Importance", (each) => words.error(each.importance, 3), ".number"]];
    return [
      card("What the model relies on", chart ? h(".halves", chart, h("details", h("summary", "Every column"), table("Importances", columns, importances))) : h("p.muted", summary)),
      effects.length > 0 && card(
        "How the leading columns act",
        h("p.muted", `${labels ? `How likely the model finds ${labels}` : "What the model predicts"} on average, when every row is given the same value of one column.`),
        h(".halves", effects),
      ),
      coefficients && coefficientCard(coefficients),
    ];
  }, "Measuring on held-out rows. This takes a few more fits…");
}

function coefficientCard({ note, count, terms }) {
  const figures = (name, key) => terms.some((each) => Number.isFinite(each[key])) && [name, (each) => (each[key] === null ? "–" : number(each[key])), ".number.labelled"];
  const named = ({ term, reference, label }) => [term, h("small", [reference !== null && `against ${reference}`, label !== null && `for “${label}”`].filter(Boolean).join(", "))];
  const columns = [["Term", named, ".name"], figures("Coefficient", "coefficient"), figures("Odds ratio", "odds_ratio"), figures("Ratio", "ratio")];
  return card("The model's coefficients", h("p.muted", inPageWords(note)), h("details", { open: count <= 12 }, h("summary", "Every term"), table("Coefficients", columns.filter(Boolean), terms, ".stacked")));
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
