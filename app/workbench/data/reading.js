// Correcting how a file is read. Datasets never change, so a correction makes a new one of the stored file.

import { jsonOf, request, upload } from "../lib/api.js";
import { field, numberInput, select, textInput } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { loading } from "../lib/parts.js";
import { CHOICES, LABELS } from "../lib/vocabulary.js";
import { sheetsOf } from "./sheets.js";

const DECIDE = [undefined, "Decide from the file"];
const SEPARATORS = [[",", "Comma"], [";", "Semicolon"], ["\t", "Tab"], ["|", "Vertical bar"], [" ", "Spaces"]];
const BY_FORMAT = { delimited: ["separator", "encoding", "decimal", "header_row"], workbook: ["sheet", "header_row", "decimal"] };

/** The options that a dataset was read with. Release 1.0 kept only some. */
export function optionsOf({ reading: { options, missing, not_missing: notMissing } }) {
  return Object.fromEntries(Object.entries(options ?? { missing, not_missing: notMissing }).filter(([, value]) => value !== null));
}

/** Controls that write into `options`. With a `dataset`, only those that suit its format, and what was found in it. */
export function readingFields(options, dataset, onChange = () => {}) {
  const set = (key) => (value) => {
    options[key] = value;
    // Another sheet has other columns.
    if (key === "sheet") delete options.column_types;
    onChange();
  };
  const found = (key) => ({ placeholder: dataset?.reading[key] ?? DECIDE[1] });
  const control = (key, input, hint) => field(LABELS.get(key), input, hint);
  const choice = (key, choices) => control(key, select([DECIDE, ...choices], options[key], set(key)));
  const list = (key, hint) => control(key, textInput(options[key]?.join("; "), (text) => set(key)(text?.split(";").map((each) => each.trim()).filter(Boolean))), hint);
  const byFormat = {
    sheet: () => loading(async () => choice("sheet", (await sheetsOf(await fileOf(dataset))).map((name) => [name, name]))),
    separator: () => choice("separator", SEPARATORS),
    encoding: () => control("encoding", textInput(options.encoding, set("encoding"), found("encoding")), "Such as utf-8, cp1252 or shift_jis."),
    decimal: () => choice("decimal", [[".", "Point"], [",", "Comma"]]),
    header_row: () => control("header_row", numberInput(options.header_row, set("header_row"), { ...found("header_row"), min: 0, step: 1 }), "0 if there is none."),
  };
  return h(
    ".fields",
    BY_FORMAT[dataset?.reading.format ?? "delimited"]?.map((key) => byFormat[key]()),
    choice("date_format", CHOICES.date_format),
    list("missing", "Such as -200; unknown"),
    list("not_missing", "Such as NA; ?"),
  );
}

/** Gives the new dataset. */
export async function readAgain(dataset, options) {
  return jsonOf(await upload("v1/datasets", { file: await fileOf(dataset), name: dataset.name, options: JSON.stringify(options) }));
}

async function fileOf({ id, name }) {
  return new File([await (await request(`v1/datasets/${id}/file`)).blob()], name);
}
