// The set-up's one state: the spec as its author gives it. Each control shows one of its keys, and the address holds all of it.

import { remember } from "../lib/address.js";
import { checkbox, field, numberInput, select } from "../lib/controls.js";
import { CHOICES, LABELS } from "../lib/vocabulary.js";
import { changed, taskOf, valueAt, withRole } from "./spec.js";

/** By dataset, the spec of a set-up that was left before Start, as by the browser's Back button. */
export const unstarted = new Map();

export class Draft {
  /** `onChange(redraw)` is told whether the form itself must change. */
  constructor(dataset, spec, onChange) {
    Object.assign(this, { dataset, spec, onChange });
  }

  become(spec, redraw = true) {
    this.spec = spec;
    unstarted.set(this.dataset.id, spec);
    remember({ spec: JSON.stringify(spec) });
    this.onChange(redraw);
  }

  /** For a control that is being typed in, which must stay as it is. */
  set(changes) {
    this.become(changed(this.spec, changes), false);
  }

  get target() {
    return this.dataset.columns.find(({ name }) => name === this.spec.target);
  }

  get task() {
    return taskOf(this.spec, this.target);
  }

  /** The columns beside the target, as choices. */
  columns(suits = () => true) {
    return this.dataset.columns.filter((column) => column.name !== this.spec.target && suits(column)).map(({ name }) => [name, name]);
  }

  numberField(key, attributes, hint) {
    return field(LABELS.get(key), numberInput(valueAt(this.spec, key), (value) => this.set({ [key]: value }), attributes), hint);
  }

  /** `apply(value)` gives the spec with that choice made. */
  choiceField(key, choices, hint, apply = (value) => changed(this.spec, { [key]: value })) {
    return field(LABELS.get(key), select(choices, valueAt(this.spec, key), (value) => this.become(apply(value))), hint);
  }

  /** The choice of a column for a role, such as the groups. */
  roleField(key, none, suits, hint) {
    const choices = [[undefined, none], ...(CHOICES[key] ?? []), ...this.columns(suits)];
    return this.choiceField(key, choices, hint, (name) => withRole(this.spec, { [key]: name }, name));
  }

  /** A box for each choice, of which the key lists those that are ticked. */
  listBoxes(key, choices) {
    const tick = (value) => (on) => this.set({ [key]: [...(valueAt(this.spec, key) ?? []).filter((each) => each !== value), ...(on ? [value] : [])] });
    return choices.map(([value, text]) => checkbox(text, valueAt(this.spec, key)?.includes(value), tick(value), null, `${key}-${value}`));
  }
}
