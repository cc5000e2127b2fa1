// What the model relies on. A worker measures it when this tab is first opened.

import { get } from "../lib/api.js";
import { chartsOf } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { card, loading, table } from "../lib/parts.js";

export async function reasonsTab({ path, words, signal }) {
  return loading(async () => {
    const { summary, importances } = await measured(path, signal);
    const [chart, ...effects] = await chartsOf(path, "reasons");
    const columns = [["Column", (each) => each.column, ".name"], ["Importance", (each) => words.error(each.importance, 3), ".number"]];
    return [
      card("What the model relies on", chart ? h(".halves", chart, h("details", h("summary", "Every column"), table("Importances", columns, importances))) : h("p.muted", summary)),
      effects.length > 0 && card(
        "How the leading columns act",
        h("p.muted", "What the model predicts on average when every row is given the same value of one column."),
        h(".halves", effects),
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
