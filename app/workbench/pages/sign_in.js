// Trades a key for a cookie. The key itself is kept nowhere.

import { refresh } from "../lib/address.js";
import { post } from "../lib/api.js";
import { field, form } from "../lib/controls.js";
import { h } from "../lib/dom.js";

export function signInPage() {
  const key = h("input", { type: "password", required: true, autofocus: true, autocomplete: "off" });
  const signIn = async () => {
    await post("v1/session", undefined, { Authorization: `Bearer ${encodeURI(key.value.trim())}` }).catch((error) => {
      throw error.status === 401 ? new Error("That key is unknown or revoked. Check that you copied all of it.") : error;
    });
    refresh();
  };
  const hint = [
    "If you started this service, ", h("code", "foldwise link"), " prints a link that signs you in; each works once. ",
    "Otherwise whoever runs it makes you a key with ", h("code", "foldwise keys create"), ".",
  ];
  return h("section.card.alone.sign-in", h("h1", "Sign in"), form("Sign in", signIn, field("Your key", key, hint)));
}
