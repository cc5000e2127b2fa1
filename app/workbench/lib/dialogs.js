// Renaming and deleting a job, a dataset or a model, each behind a question.

import { post, remove } from "./api.js";
import { button, field, form, textInput } from "./controls.js";
import { h } from "./dom.js";

function ask(title, fields, label, work, classes) {
  const submit = async () => {
    await work();
    dialog.close();
  };
  const beside = button("Cancel", () => dialog.close());
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", title), form(label, submit, fields, { classes, beside }));
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

/** `path` is the resource's own. */
export function renameButton(path, name, then) {
  const open = () => {
    const input = textInput(name, () => {}, { required: true, maxlength: 200 });
    ask("Rename", field("New name", input), "Save", () => post(`${path}/rename`, { name: input.value }).then(then), ".primary");
    input.select();
  };
  return button("Rename", open, ".quiet", { "aria-label": `Rename ${name}` });
}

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
    ask(`Delete “${name}”?`, h("p", `${loss} This cannot be undone.`), "Delete for good", () => remove(path + query).then(then, refused), ".danger");
  };
  return button("Delete", open, ".quiet", { "aria-label": `Delete ${name}` });
}

export const JOB_LOSS = "Its results and its model go with it. Its dataset stays.";
export const DATASET_LOSS = "Its file and its rows go with it.";
