// A list from the history, whose search, order and page live in the address.

import { remember } from "./address.js";
import { get } from "./api.js";
import { debounced, field, select, textInput } from "./controls.js";
import { h } from "./dom.js";
import { loading, pager } from "./parts.js";

const PAGE = 25;

/** `noun` is `jobs` or `datasets`. `choices` gives each filter's label and values. `draw(items, reload)` sets out a page. */
export function listing(noun, query, choices, draw) {
  const state = { ...query };
  const change = (changes) => {
    remember(Object.assign(state, { cursor: null }, changes));
    place.reload();
  };
  const place = loading(async () => {
    const page = await get(`v1/history/${noun}`, { ...state, limit: PAGE });
    if (!page.items.length) {
      const filtered = ["search", "status", "dataset_id", "cursor"].some((key) => state[key]);
      return h("p.empty", filtered ? [`No ${noun} match. `, h("a", { href: `#/${noun}` }, "Show them all")] : [`There are no ${noun} yet. `, h("a", { href: "#/" }, "Start with a file or a sample")]);
    }
    return [draw(page.items, () => place.reload()), pager(noun, Number(state.cursor) || 0, PAGE, page.total, (cursor) => change({ cursor }))];
  });
  const search = textInput(state.search, debounced(() => search.isConnected && change({ search: search.value })), { type: "search", maxlength: 200 });
  const filters = Object.entries(choices).map(([key, [label, values]]) => field(label, select(values, state[key], (value) => change({ [key]: value }))));
  return [h(".fields", field("Search", search), filters), place];
}
