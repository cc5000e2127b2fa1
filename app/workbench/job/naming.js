// Keeping a job's model as a version of a named model.

import { go } from "../lib/address.js";
import { get, post, put } from "../lib/api.js";
import { checkbox, field, form, textInput } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { card, loading } from "../lib/parts.js";

export async function namingCard(job) {
  const names = (await get("v1/models", { limit: 1000 })).items.map(({ name }) => name);
  const promotion = h("div");
  let promote = false;
  const onName = (typed) => {
    promote = false;
    fill(promotion, names.includes(typed) && loading(async () => promotionBox(await get(`v1/models/${typed}`), job, (on) => (promote = on))));
  };
  const name = textInput("", onName, { required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*", list: "model-names" });
  const keep = async () => {
    const { version } = await post(`v1/models/${name.value}/versions`, { job_id: job.id });
    if (promote) await put(`v1/models/${name.value}/aliases/live`, { version });
    go(`/models/${name.value}`);
  };
  const hint = "Letters, digits and . _ - only. A name that you have used gets a new version.";
  const fields = [field("Name", name, hint), h("datalist", { id: "model-names" }, names.map((value) => h("option", { value }))), promotion];
  return card("Serve it under a name", h("p", "Programs then call it by that name. You can retrain it and roll it back, and it outlives this job."), form("Keep it", keep, fields, { classes: "" }));
}

function promotionBox({ versions, aliases }, job, onChange) {
  const live = versions.find(({ version }) => version === aliases.live);
  return [
    live && live.target !== job.spec.target && h("p.notice", `That model predicts “${live.target}”, and this one “${job.spec.target}”. Another name may suit it better.`),
    checkbox("Make the new version live", false, onChange, live && `Programs then get it in place of version ${live.version}.`),
  ];
}
