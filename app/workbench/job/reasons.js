// What the model relies on. A worker measures it when this tab is first opened.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, folded, loading } from "../lib/parts.js";
import { chartsOf, tableOf, writtenTable } from "../lib/report.js";
import { inPageWords } from "../lib/vocabulary.js";

const MOST_TERMS_IN_SIGHT = 20;

/** The coefficients need no measuring, so they do not wait for it. */
export async function reasonsTab({ path, signal }) {
  return [loading(() => measuredCards(path, signal), "Measuring on held-out rows. This takes a few more fits…"), loading(() => coefficientCard(path), null)];
}

async function measuredCards(path, signal) {
  const { summary, effects: [first] } = await measured(path, signal);
  const [chart, ...effects] = await chartsOf(path, "reasons");
  const labels = first?.curves.filter(({ label }) => label !== null).map(({ label }) => `“${label}”`).join(", ");
  const every = () => loading(async () => writtenTable("Importances", await tableOf(path, "importances"), ""));
  return [
    card("What the model relies on", chart ? h(".halves", chart, folded("Every column", every)) : h("p.muted", summary)),
    effects.length > 0 && card(
      "How the leading columns act",
      h("p.muted", `${labels ? `How likely the model finds ${labels}` : "What the model predicts"} on average, when every row is given the same value of one column.`),
      h(".halves", effects),
    ),
  ];
}

async function coefficientCard(path) {
  const terms = await tableOf(path, "coefficients");
  if (!terms) return null;
  const list = h("details", { open: terms.total <= MOST_TERMS_IN_SIGHT }, h("summary", "Every term"), writtenTable("Coefficients", terms));
  return card("The model's coefficients", h("p.muted", inPageWords(terms.caption)), list);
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
