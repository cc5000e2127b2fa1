// A session belongs to the whole browser, so a tab that ends or replaces it tells the others.

import { remove } from "./api.js";

const tabs = new BroadcastChannel(`foldwise session ${new URL("../../", import.meta.url)}`);

export function tellOtherTabs(change) {
  tabs.postMessage(change);
}

/** The listener gets "signed in" or "signed out". */
export function onOtherTab(listener) {
  tabs.addEventListener("message", ({ data }) => listener(data));
}

export async function signOut() {
  await remove("v1/session").catch((error) => {
    if (error.status !== 401) throw error;
  });
  tellOtherTabs("signed out");
}
