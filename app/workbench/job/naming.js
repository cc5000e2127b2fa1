// Keeping a job's model as a version of a named model.

import { go } from "../lib/address.js";
import { get, post, put } from "../lib/api.js";
import { checkbox, field, form, textInput } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { card } from "../lib/parts.js";

export async function namingCard(job) {
  const names = (await get("v1/models")).items.map(({ name }) => name);
  const promotion = h("div");
  let promote = false;
  const onName = (typed) => fill(promotion, names.includes(typed) && checkbox("Make the new version live", promote, (on) => (promote = on)));
  const name = textInput("", onName, { required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*", list: "model-names" });
  const keep = async () => {
    const { version } = await post(`v1/models/${name.value}/versions`, { job_id: job.id });
    if (promote && version > 1) await put(`v1/models/${name.value}/aliases/live`, { version });
    go(`/models/${name.value}`);
  };
  const hint = "Letters, digits and . _ - only. A name that you have used gets a new version.";
  const fields = [field("Name", name, hint), h("datalist", { id: "model-names" }, names.map((value) => h("option", { value }))), promotion];
  return card("Serve it under a name", h("p", "Programs then call it by that name. You can retrain it and roll it back, and it outlives this job."), form("Keep it", keep, fields, { classes: "" }));
}
