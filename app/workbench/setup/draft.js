// The spec that is being set up. Every change is written into the address.

import { remember } from "../lib/address.js";

// These were chosen for one target, and mean nothing for another.
const OF_THE_TARGET = ["task", "metric", "quantile", "positive_label", "costs", "threshold", "calibrate", "interval", "also", "features"];

export class Draft {
  /** `onChange(redraw)` is told whether the form itself must change. */
  constructor(dataset, spec, onChange) {
    Object.assign(this, { dataset, spec, onChange });
  }

  /** Set keys of the spec; undefined removes one. */
  set(changes, redraw = false) {
    const retargeted = "target" in changes;
    for (const key of retargeted ? OF_THE_TARGET : []) delete this.spec[key];
    if (retargeted) changes = { ...changes, exclude: this.spec.exclude?.filter((name) => name !== changes.target) };
    for (const [key, value] of Object.entries(changes)) {
      if (value === undefined) delete this.spec[key];
      else this.spec[key] = value;
    }
    remember({ spec: JSON.stringify(this.spec) });
    this.onChange(redraw);
  }

  get target() {
    return this.dataset.columns.find(({ name }) => name === this.spec.target);
  }

  /** As the service will decide it. */
  get task() {
    return this.spec.task ?? (this.target?.type !== "number" || this.target.distinct === 2 ? "classification" : "regression");
  }

  uses(name) {
    return (this.spec.features?.includes(name) ?? true) && !this.spec.exclude?.includes(name);
  }

  use(names, used) {
    const { features, exclude = [] } = this.spec;
    const changed = new Set(names);
    const without = (list) => list.filter((name) => !changed.has(name));
    const left = features || used ? without(exclude) : [...without(exclude), ...names];
    this.set({ features: features && [...without(features), ...(used ? names : [])], exclude: left.length ? left : undefined }, true);
  }

  /** Give a column a role that keeps it from being a feature. */
  assign(changes, name) {
    this.set({ ...changes, features: this.spec.features?.filter((each) => each !== name) }, true);
  }
}
