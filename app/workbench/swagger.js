// What Swagger UI lacks: a word on a missing file, and a Logout that also ends the browser's session.

import { onOtherTab, signOut } from "./lib/session.js";

addEventListener("click", ({ target }) => {
  const input = target.closest(".execute")?.closest(".opblock").querySelector("input[type=file]");
  if (!input) return;
  input.setCustomValidity(input.files.length ? "" : "Choose a file, and press Execute again.");
  input.reportValidity();
});

// Loading anew drops the key that Swagger UI holds, and the answers that it shows.
onOtherTab((change) => change === "signed out" && location.reload());

// In the capture phase, since Swagger UI replaces the button once it is pressed.
addEventListener(
  "click",
  ({ target }) => {
    if (!target.closest("button[aria-label='Remove authorization']")) return;
    signOut().then(
      () => location.reload(),
      (error) => alert(`This browser is still signed in. ${error.message}`),
    );
  },
  { capture: true },
);
