// Questions that are asked before something is renamed, deleted or ended.

import { get, post, remove } from "./api.js";
import { button, field, form, textInput } from "./controls.js";
import { h } from "./dom.js";
import { counted, jobName, moment } from "./format.js";
import { loading } from "./parts.js";

const MOST_NAMED = 10;

/** `work` runs when the button `label` is pressed. Gives the dialog. */
export function ask(title, fields, label, work, { classes = ".primary", decline = "Cancel" } = {}) {
  const submit = async () => {
    await work();
    dialog.close();
  };
  const beside = button(decline, () => dialog.close());
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", title), form(label, submit, fields, { classes, beside }));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return dialog;
}

/** `path` is the resource's own. */
export function renameButton(path, name, then) {
  const open = () => {
    const input = textInput(name, () => {}, { required: true, maxlength: 200 });
    ask("Rename", field("New name", input), "Save", () => post(`${path}/rename`, { name: input.value }).then(then));
    input.select();
  };
  return button("Rename", open, ".quiet", { "aria-label": `Rename ${name}` });
}

/** `loss()` says what goes with the thing, and what depends on it. */
export function deleteButton(path, name, loss, then) {
  const open = () => {
    let query = "";
    // The service names what rests on it, and deletes it only when asked again.
    const refused = (error) => {
      if (error.message.includes("`force`")) {
        query = "?force=true";
        throw new Error(error.message.replace("ask again with `force`", "press the button again"));
      }
      throw error;
    };
    const fields = [loading(async () => loss()), h("p", "This cannot be undone.")];
    ask(`Delete “${name}”?`, fields, "Delete for good", () => remove(path + query).then(then, refused), { classes: ".danger" });
  };
  return button("Delete", open, ".quiet", { "aria-label": `Delete ${name}` });
}

export function deleteJobButton(id, name, then) {
  const loss = async () => {
    const models = await Promise.all((await get("v1/models", { limit: 1000 })).items.map((model) => get(`v1/models/${model.name}`)));
    const kept = models.flatMap(({ versions }) => versions).filter((version) => version.job_id === id);
    return [
      h("p", "Its results and its model go with it. Its dataset stays."),
      named("These versions go on predicting, but can no longer explain a row:", kept.map((each) => [`#/models/${each.name}`, `${each.name}, version ${each.version}`])),
    ];
  };
  return deleteButton(`v1/jobs/${id}`, name, loss, then);
}

export function deleteDatasetButton(id, name, then) {
  const loss = async () => {
    const { items, total } = await get("v1/history/jobs", { dataset_id: id, limit: MOST_NAMED });
    const jobs = items.map((job) => [`#/jobs/${job.id}`, `${jobName(job)}, ${moment(job.created_at)}`]);
    return [h("p", "Its file and its rows go with it."), named(`First delete the ${counted(total, "job")} on it:`, jobs)];
  };
  return deleteButton(`v1/datasets/${id}`, name, loss, then);
}

function named(lead, links) {
  return links.length > 0 && [h("p", lead), h("ul", links.map(([href, text]) => h("li", h("a", { href }, text))))];
}
