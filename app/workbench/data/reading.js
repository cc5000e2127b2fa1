// Correcting how a file is read. Datasets never change, so a correction makes a new one of the stored file.

import { go } from "../lib/address.js";
import { jsonOf, request, upload } from "../lib/api.js";
import { field, numberInput, select, textInput } from "../lib/controls.js";
import { h } from "../lib/dom.js";

const DECIDE = [undefined, "Decide from the file"];
const SEPARATORS = [DECIDE, [",", "Comma"], [";", "Semicolon"], ["\t", "Tab"], ["|", "Vertical bar"], [" ", "Spaces"]];
const SHOWN = { delimited: ["separator", "encoding", "decimal", "header_row"], workbook: ["sheet", "header_row", "decimal"] };

/** Controls that write into `options`. With a `reading`, only those that suit its format, and what it found. */
export function readingFields(options, reading) {
  const set = (key) => (value) => (options[key] = value);
  const list = (key) => textInput(options[key]?.join("; "), (text) => (options[key] = text?.split(";").map((each) => each.trim()).filter(Boolean)));
  const found = (key) => ({ placeholder: reading?.[key] ?? "Decide from the file" });
  const byFormat = {
    sheet: field("Sheet", textInput(options.sheet, set("sheet"), found("sheet"))),
    separator: field("Separator", select(SEPARATORS, options.separator, set("separator"))),
    encoding: field("Encoding", textInput(options.encoding, set("encoding"), found("encoding")), "Such as utf-8, cp1252 or shift_jis."),
    decimal: field("Decimal mark", select([DECIDE, [".", "Point"], [",", "Comma"]], options.decimal, set("decimal"))),
    header_row: field("Row of the column names", numberInput(options.header_row, set("header_row"), { ...found("header_row"), min: 0, step: 1 }), "0 if there is none."),
  };
  return h(
    ".fields",
    (reading ? (SHOWN[reading.format] ?? []) : Object.keys(byFormat)).map((key) => byFormat[key]),
    field("Dates", select([DECIDE, ["day_first", "Day first"], ["month_first", "Month first"], ["year_first", "Year first"]], options.date_format, set("date_format"))),
    field("Values that mean missing", list("missing"), "Such as -200; unknown"),
    field("Values that are not missing", list("not_missing"), "Such as NA; ?"),
  );
}

export async function readAgain(dataset, options) {
  const file = new File([await (await request(`v1/datasets/${dataset.id}/file`)).blob()], dataset.name);
  const made = await jsonOf(await upload("v1/datasets", { file, name: dataset.name, options: JSON.stringify(options) }));
  go(`/datasets/${made.id}`, { from: dataset.id });
}
