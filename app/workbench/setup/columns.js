// Which columns the model may learn from.

import { button, checkbox, field, textInput } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { counted, whole } from "../lib/format.js";

const MOST_SHOWN = 60;

/** Gives a function that draws the picker, and keeps its search from one drawing to the next. */
export function columnPicker(draft) {
  let search = "";
  return () => {
    const list = h("div");
    const draw = () => {
      const others = draft.dataset.columns.filter(({ name }) => name !== draft.spec.target);
      const found = others.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
      const all = (label, used) => button(label, () => draft.use(found.map(({ name }) => name), used), ".quiet", { id: `columns-${used}` });
      refill(
        list,
        h(".actions", h("span.muted", `${whole(others.filter(({ name }) => draft.uses(name)).length)} of ${counted(others.length, "column")} ticked`), all("Tick all found", true), all("Untick all found", false)),
        h(".fields", found.slice(0, MOST_SHOWN).map(({ name }) => checkbox(name, draft.uses(name), (used) => draft.use([name], used)))),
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

/** Choices of a column, for a select. */
export function columnChoices(draft, none, suits = () => true) {
  const columns = draft.dataset.columns.filter((column) => column.name !== draft.spec.target && suits(column));
  return [[undefined, none], ...columns.map(({ name }) => [name, name])];
}
