// What is shown in place of a page that is missing or has failed.

import { refresh } from "../lib/address.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { errorWords } from "../lib/vocabulary.js";

export function missingPage() {
  return errorPage({ status: 404, message: "No page has this address." });
}

export function errorPage(error) {
  const missing = error.status === 404;
  // Without a status it is a fault of the page itself, and the console keeps its trace.
  if (error.status === undefined) console.error(error);
  return h(
    "section.card.alone",
    h("h1", missing ? "There is nothing here" : "That did not work"),
    h("p", errorWords(error)),
    h(".actions", !missing && button("Try again", refresh, ".primary"), h("a.button", { href: "#/jobs" }, "Your jobs"), h("a.button", { href: "#/" }, "Start a new job")),
  );
}
