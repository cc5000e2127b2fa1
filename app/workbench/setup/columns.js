// Which columns the model may learn from.

import { button, checkbox, field, textInput } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { counted, whole } from "../lib/format.js";
import { uses, withColumns } from "./spec.js";

const MOST_SHOWN = 60;
const namesOf = (columns) => columns.map(({ name }) => name);

/** Gives a function that draws the picker, and keeps its search from one drawing to the next. */
export function columnPicker(draft) {
  let search = "";
  return () => {
    const list = h("div");
    const others = draft.dataset.columns.filter(({ name }) => name !== draft.spec.target);
    const ticked = () => others.filter((column) => uses(draft.spec, column));
    const use = (columns, used) => {
      const needsList = used && columns.length === 1 && columns[0].is_id;
      draft.become(withColumns(needsList ? { ...draft.spec, features: namesOf(ticked()) } : draft.spec, namesOf(columns), used));
    };
    const draw = () => {
      const found = others.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
      const all = (label, used) => button(label, () => use(found, used), ".quiet", { id: `columns-${used}` });
      refill(
        list,
        h(".actions", h("span.muted", `${whole(ticked().length)} of ${counted(others.length, "column")} ticked`), all("Tick all found", true), all("Untick all found", false)),
        h(".fields", found.slice(0, MOST_SHOWN).map((column) => checkbox(column.name, uses(draft.spec, column), (used) => use([column], used), null, `column-${column.name}`))),
        found.length > MOST_SHOWN && h("p.muted", `Search to see the other ${whole(found.length - MOST_SHOWN)}.`),
      );
    };
    const onSearch = (text = "") => {
      search = text;
      draw();
    };
    draw();
    return [
      h("p.muted", "Untick what will not be known when you predict. The plan names any ticked column that cannot be used."),
      field("Find a column", textInput(search, onSearch, { type: "search" })),
      list,
    ];
  };
}
