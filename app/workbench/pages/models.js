// The named models.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { card, heading, table, tag } from "../lib/parts.js";

export async function modelsPage({ query }) {
  const { items, next_cursor: cursor } = await get("v1/models", { cursor: query.cursor });
  const columns = [
    ["Model", ({ name, created_at: time }) => [h("a", { href: `#/models/${name}` }, name), h("small", moment(time))], ".name"],
    ["Aliases", ({ aliases }) => Object.entries(aliases).map(([alias, version]) => [tag(`${alias}: version ${version}`), " "])],
  ];
  return [
    heading("Models", "Other programs call a model by its name, and get the version that is live."),
    card(
      null,
      items.length ? table("Models", columns, items) : h("p.muted", "There are no named models yet. Open a finished job, and keep its model under Download."),
      cursor && h(".actions", h("a.button", { href: `#/models?cursor=${cursor}` }, "Older models")),
    ),
  ];
}
