// A list from the history, whose search, order and page live in the address.

import { remember } from "./address.js";
import { get } from "./api.js";
import { debounced, field, select, textInput } from "./controls.js";
import { h } from "./dom.js";
import { loading, pager } from "./parts.js";

const PAGE = 25;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DATE = new RegExp(`\\b(?:(\\d{1,2}) )?(${MONTHS.join("|")})[a-z]*\\b(?: (\\d{4}))?(?:,? (\\d\\d):(\\d\\d))?`, "i");

/** `noun` is `jobs` or `datasets`. `choices` gives each filter's label and values. `draw(items, reload, isFiltered)` sets out a page,
 * and is told whether a filter has changed since the last. */
export function listing(noun, query, choices, draw) {
  const state = { ...query };
  let isFiltered = false;
  const change = (changes) => {
    isFiltered ||= !("cursor" in changes || "order" in changes);
    remember(Object.assign(state, { cursor: null }, changes));
    place.reload();
  };
  const place = loading(async () => {
    const page = await found(`v1/history/${noun}`, { ...state, limit: PAGE });
    const shown = draw(page.items, () => place.reload(), isFiltered);
    isFiltered = false;
    if (!page.items.length) {
      const filtered = ["search", "status", "dataset_id", "cursor"].some((key) => state[key]);
      return h("p.empty", filtered ? [`No ${noun} match. `, h("a", { href: `#/${noun}` }, "Show them all")] : [`There are no ${noun} yet. `, h("a", { href: "#/" }, "Start with a file or a sample")]);
    }
    return [shown, pager(noun, Number(state.cursor) || 0, PAGE, page.total, (cursor) => change({ cursor }))];
  });
  const search = textInput(state.search, debounced(() => search.isConnected && change({ search: search.value })), { type: "search", maxlength: 200 });
  const filters = Object.entries(choices).map(([key, [label, values]]) => field(label, select(values, state[key], (value) => change({ [key]: value }))));
  return [h(".fields", field("Search", search), filters), place];
}

/** A search that no name matches may hold a date, written as the list writes it. */
async function found(path, query) {
  const page = await get(path, query);
  const date = !page.total && query.search?.match(DATE);
  return date ? get(path, { ...query, search: query.search.replace(DATE, ""), ...periodOf(...date.slice(1)) }) : page;
}

/** The month, day or minute, by the browser's clock. */
function periodOf(day, month, year = new Date().getFullYear(), hour, minute) {
  const parts = [year, MONTHS.indexOf(month.toLowerCase()), ...(day ? [day, ...(hour ? [hour, minute] : [])] : [])].map(Number);
  const [start, end] = [new Date(...parts), new Date(...parts.with(-1, parts.at(-1) + 1))];
  return { created_after: new Date(start - 1).toISOString(), created_before: end.toISOString() };
}
