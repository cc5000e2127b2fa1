// Building elements. A string always becomes a text node, so users' text is never markup.

/** h("a.button", {href}, "text", child). Children that are null, undefined or false are left out. */
export function h(selector, ...parts) {
  return build((tag) => document.createElement(tag), selector, parts);
}

/** The same for SVG. */
export function svg(selector, ...parts) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, parts);
}

/** Replace an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

/** Replace them, and give the focus back to the control of the same ID. */
export function refill(element, ...children) {
  const before = element.contains(document.activeElement) && document.activeElement;
  fill(element, ...children);
  const after = before && before.id && document.getElementById(before.id);
  if (!after) return;
  after.focus();
  if (after.type !== "number") return;
  // Someone is typing in it. Only a change of value moves a number's caret to its end.
  after.value = "";
  after.value = before.value;
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}

function build(create, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}
