// Form controls with their labels, and buttons that show what went wrong.

import { refresh } from "./address.js";
import { fill, h } from "./dom.js";
import { problem } from "./parts.js";

/** A labelled control. Its ID comes from `key`, so that the focus can return to it after a redraw. */
export function field(label, control, hint, key = label) {
  control.id = `field-${encodeURIComponent(key)}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(".field", h("label", { for: control.id }, label), control, hint && h("small", { id: `${control.id}-hint` }, hint));
}

/** `offered` are [value, text] pairs, whose values may be of any type. A chosen value that they lack is shown too. */
export function select(offered, chosen, onChange = () => {}) {
  const choices = chosen === undefined || offered.some(([value]) => value === chosen) ? offered : [...offered, [chosen, String(chosen)]];
  const options = choices.map(([value, text]) => h("option", { selected: value === chosen }, text));
  return h("select", { onchange: (event) => onChange(choices[event.target.selectedIndex][0]) }, options);
}

/** `onInput` gets undefined for an empty box. */
export function textInput(value, onInput, attributes = {}) {
  return h("input", { type: "text", value, oninput: (event) => onInput(event.target.value || undefined), ...attributes });
}

export function numberInput(value, onInput, attributes = {}) {
  return textInput(value, (text) => onInput(text && Number(text)), { type: "number", step: "any", ...attributes });
}

export function checkbox(label, checked, onChange, hint, key = label) {
  const box = h("input", { type: "checkbox", id: `box-${encodeURIComponent(key)}`, checked: Boolean(checked), onchange: () => onChange(box.checked) });
  return h("label.check", box, h("span", label, hint && h("small", hint)));
}

/** Run a control's work, with any failure told in `outlet`. A second press meanwhile does nothing. */
export async function attempt(control, outlet, work) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  fill(outlet);
  try {
    await work();
  } catch (error) {
    fill(outlet, problem(error));
    // The session has ended, and the page will ask for the key.
    if (error.status === 401 && !control.closest(".sign-in")) refresh();
  } finally {
    control.ariaBusy = "false";
  }
}

export function button(label, onclick, classes = "", attributes = {}) {
  return h(`button${classes}`, { type: "button", onclick, ...attributes }, label);
}

/** A button for work that takes time and may fail. */
export function action(label, work, classes = "") {
  const outlet = h(".outlet");
  const control = button(label, () => attempt(control, outlet, work), classes);
  return [control, outlet];
}

/** Fields that Enter or the last button submits. */
export function form(label, work, fields, { classes = ".primary", beside } = {}) {
  const outlet = h(".outlet");
  const control = h(`button${classes}`, label);
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(control, outlet, work);
  };
  return h("form", { onsubmit }, fields, h(".actions", control, beside, outlet));
}

/** Call `work` once the calls have paused. */
export function debounced(work, milliseconds = 250) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
