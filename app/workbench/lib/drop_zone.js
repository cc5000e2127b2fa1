// A place to drop or choose a file, which shows the upload's progress.

import { attempt } from "./controls.js";
import { fill, h } from "./dom.js";

/** `send(file, onProgress)` does the work. */
export function dropZone(label, hint, send) {
  const status = h(".sending", { role: "status" });
  const outlet = h(".outlet");
  const take = (file) => file && attempt(zone, outlet, async () => {
    const bar = h("progress", { "aria-label": "Upload", value: 0 });
    const words = h("span", `Sending ${file.name}…`);
    fill(status, bar, words);
    const onProgress = (share) => {
      bar.value = share;
      if (share < 1) return;
      bar.removeAttribute("value");
      fill(words, `Reading ${file.name}…`);
    };
    try {
      await send(file, onProgress);
    } finally {
      fill(status);
      input.value = "";
    }
  });
  const input = h("input.hidden", { type: "file", onchange: () => take(input.files[0]) });
  const hover = (on) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", on);
  };
  const zone = h("label.drop", { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) }, input, h("b", label), h("span.muted", hint));
  zone.addEventListener("drop", (event) => take(event.dataTransfer.files[0]));
  return h("div", zone, status, outlet);
}
