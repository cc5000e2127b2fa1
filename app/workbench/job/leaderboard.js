// The candidates, best first, and what the model is made of.

import { remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, loading, pager } from "../lib/parts.js";
import { chartsOf, tableOf, writtenTable } from "../lib/report.js";

const PAGE = 25;

export async function leaderboardTab({ job, path, query }) {
  const { summary } = await get(`${path}/report/search`);
  let cursor = Number(query.cursor) || 0;
  const move = (to) => {
    remember({ cursor: (cursor = to) });
    list.reload();
  };
  const list = loading(async () => {
    const page = await leaders(path, PAGE, cursor);
    return [standings(page), pager("candidates", cursor, PAGE, page.total, move)];
  });
  return [
    card("The search", h("p", summary), loading(async () => h(".halves", await chartsOf(path, "search")))),
    job.result.ensemble && card("What the model is made of", loading(async () => writtenTable("Members", await tableOf(path, "members"), ".steady"))),
    card("Every candidate", list),
  ];
}

export function leaders(path, limit, cursor) {
  return get(`${path}/report/leaderboard`, { limit, cursor });
}

export function standings(page) {
  return writtenTable("Candidates", page, ".steady") || h("p.muted", "No candidate has finished.");
}
