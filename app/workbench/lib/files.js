// Handing files to the browser under names that tell them apart.

import { request } from "./api.js";
import { action } from "./controls.js";
import { h } from "./dom.js";
import { jobName } from "./format.js";

/** The start of the names of a job's files. It holds nothing that a path or a string of code would have to escape. */
export function fileStem({ id, spec }) {
  return [...(jobName(spec).slice(0, 60).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []), id.slice(-6)].join("-");
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A plain link would take the service's name for the file, and would hide a refusal. */
export function downloadButton(label, path, name, classes = "") {
  return h(".actions", action(label, async () => save(await (await request(path)).blob(), name), classes));
}

/** The records of CSV that the service wrote, each as a list of cells. */
export function* csvRecords(text) {
  let cells = [];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r?\n)/gy)) {
    cells.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ",") continue;
    yield cells;
    cells = [];
  }
}
