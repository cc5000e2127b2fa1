// Choosing among a workbook's sheets.

import { jsonOf, upload } from "../lib/api.js";
import { field, select } from "../lib/controls.js";
import { ask } from "../lib/dialogs.js";
import { dropZone } from "../lib/drop_zone.js";

const WORKBOOK = /\.(xls[xmb]?|ods)$/i;

/** Those that hold anything, first the one that Foldwise would read. */
export async function sheetsOf(file, onProgress) {
  return jsonOf(await upload("v1/datasets/sheets", { file }, onProgress));
}

/**
 * A drop zone that asks which sheet to read, if there are several, and suggests `usual` if the file has it.
 * `send({file, options}, onProgress)` gets the fields of an upload, whose options start from `options`.
 */
export function tableZone(label, hint, send, { options = {}, usual } = {}) {
  return dropZone(label, hint, async (file, onProgress) => {
    const sheets = WORKBOOK.test(file.name) ? await sheetsOf(file, onProgress) : [];
    // Null overrules the sheet of an earlier file.
    const sheet = sheets.length > 1 ? await chosenSheet(file, sheets, usual) : null;
    if (sheet !== undefined) await send({ file, options: JSON.stringify({ ...options, sheet }) }, onProgress);
  });
}

/** Undefined if the question is dismissed. */
function chosenSheet(file, sheets, usual) {
  let chosen = sheets.includes(usual) ? usual : sheets[0];
  const choice = field("Sheet", select(sheets.map((name) => [name, name]), chosen, (name) => (chosen = name)), null, "sheet-to-read");
  return new Promise((resolve) => {
    ask(`Which sheet of “${file.name}”?`, choice, "Read this sheet", () => resolve(chosen)).addEventListener("close", () => resolve());
  });
}
