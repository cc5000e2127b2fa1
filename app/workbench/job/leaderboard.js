// The candidates, best first, and what the model is made of.

import { remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { bars } from "../lib/bars.js";
import { chartsOf } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { learnerName, percent, settings } from "../lib/format.js";
import { card, loading, pager, table, tag } from "../lib/parts.js";

const PAGE = 25;

export async function leaderboardTab({ job, path, words, query }) {
  const search = await get(`${path}/report/search`);
  let cursor = Number(query.cursor) || 0;
  const move = (to) => {
    remember({ cursor: (cursor = to) });
    list.reload();
  };
  const list = loading(async () => [
    standings((await get(`${path}/candidates`, { limit: PAGE, cursor })).items, words, job.result.best.index),
    pager("candidates", cursor, PAGE, search.learners.reduce((sum, each) => sum + each.candidates, 0), move),
  ]);
  const members = search.members.map(({ params, weight }) => ({ name: candidateName(params), text: percent(weight), value: weight, colour: 1 }));
  return [
    card("The search", h("p", search.summary), loading(async () => h(".halves", await chartsOf(path, "search")))),
    members.length > 1 && card("What the model is made of", bars(members)),
    card("Every candidate", list),
  ];
}

export function standings(candidates, words, chosen) {
  const known = candidates.filter((each) => each.e_cv !== null || each.status !== "pending");
  if (!known.length) return h("p.muted", "No candidate has finished.");
  const standing = ({ index, status, ruled_out: ruledOut }) => {
    if (index === chosen) return tag("best", "good");
    return status === "ok" ? ruledOut === false && tag("not ruled out") : tag(status, status === "failed" ? "bad" : "plain");
  };
  return table("Candidates", [
    ["#", ({ rank }) => rank ?? "–", ".rank.muted"],
    ["Candidate", ({ params, error }) => [candidateName(params), error && h("small", error.slice(0, 300))], ".name"],
    chosen !== undefined && ["Standing", standing, ".standing.wide"],
    [h("abbr", { title: `The ${words.errorName} in validation` }, "Error"), (each) => words.error(each.e_cv), ".number"],
    chosen !== undefined && ["95% interval", ({ low, high }) => (Number.isFinite(low) ? `${words.error(low, 3)} to ${words.error(high, 3)}` : "–"), ".span.number.wide"],
  ].filter(Boolean), known, ".steady");
}

function candidateName(params) {
  return [h("b", learnerName(params.learner)), h("small", settings(params))];
}
