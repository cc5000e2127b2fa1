// Shows the page that the address names, to whoever is signed in.

import { currentAddress } from "./lib/address.js";
import { get } from "./lib/api.js";
import { action } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { loadMetrics } from "./lib/format.js";
import { onOtherTab, signOut, tellOtherTabs } from "./lib/session.js";
import { comparePage } from "./pages/compare.js";
import { datasetPage } from "./pages/dataset.js";
import { datasetsPage } from "./pages/datasets.js";
import { errorPage, missingPage } from "./pages/errors.js";
import { homePage } from "./pages/home.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { modelPage } from "./pages/model.js";
import { modelsPage } from "./pages/models.js";
import { setupPage } from "./pages/setup.js";
import { signInPage } from "./pages/sign_in.js";

// A page is an async function of the address's parts, which gives its content.
const PAGES = [
  [/^\/$/, homePage],
  [/^\/datasets$/, datasetsPage],
  [/^\/datasets\/(?<id>\w+)$/, datasetPage],
  [/^\/datasets\/(?<id>\w+)\/setup$/, setupPage],
  [/^\/jobs$/, jobsPage],
  [/^\/jobs\/(?<id>\w+)(\/(?<tab>\w+))?$/, jobPage],
  [/^\/models$/, modelsPage],
  [/^\/models\/(?<name>\w[\w.-]*)$/, modelPage],
  [/^\/compare$/, comparePage],
];

const main = document.querySelector("main");
let leaving = new AbortController();
// The owner whose data the page shows: null for nobody, and undefined until the service has been asked.
let shownOwner;

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const { path, query } = currentAddress();
  main.ariaBusy = "true";
  const content = await contentOf(path, query, signal);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = "false";
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${path.split("/")[1] ?? ""}` ? "page" : null;
  }
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · Foldwise`;
  heading.tabIndex = -1;
  (main.querySelector("[autofocus]") ?? heading).focus({ preventScroll: true });
}

async function contentOf(path, query, signal) {
  try {
    // Asked each time, since another tab may have signed out or in.
    showCaller(await get("v1/session"));
    await loadMetrics();
    const [pattern, page] = PAGES.find(([each]) => each.test(path)) ?? [/^/, missingPage];
    return await page({ ...path.match(pattern).groups, query, signal });
  } catch (error) {
    if (error.status !== 401) return errorPage(error);
    showCaller(null);
    return signInPage();
  }
}

function showCaller(caller) {
  const owner = caller?.owner ?? null;
  // Loading anew leaves nothing of the last owner's in the page, in a dialog or in memory.
  if (shownOwner && owner !== shownOwner) location.reload();
  else if (owner && owner !== shownOwner) tellOtherTabs("signed in");
  shownOwner = owner;
  const leave = () => signOut().then(() => location.replace("./"));
  fill(
    document.querySelector("#account"),
    caller?.needs_key && [h("span.owner", caller.owner), action("Sign out", leave, ".quiet")],
  );
}

/** Follow a change of the session, but leave a page whose owner is still signed in as it is. */
async function checkCaller() {
  const caller = await get("v1/session").catch((error) => (error.status === 401 ? null : undefined));
  if (caller !== undefined && shownOwner !== undefined && (caller?.owner ?? null) !== shownOwner) location.reload();
}

addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
addEventListener("refresh", show);
addEventListener("pageshow", show);
onOtherTab(checkCaller);
// No tab tells of a session that expired, or whose key was revoked.
addEventListener("focus", checkCaller);
