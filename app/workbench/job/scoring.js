// Predicting a file with a job's model or a named one, with what was doubtful in it in view.

import { tableZone } from "../data/sheets.js";
import { upload } from "../lib/api.js";
import { action, button, checkbox, field, select, textInput } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { csvRecords, save } from "../lib/files.js";
import { cellText, whole } from "../lib/format.js";
import { card, noticeList, table } from "../lib/parts.js";
import { LABELS } from "../lib/vocabulary.js";

const SHOWN_ROWS = 8;
const SHOWN_COLUMNS = 6;
const SEARCHED_BYTES = 5e6;

/**
 * `dataset` is the one that the model learnt from, if it is still there, and `stem` starts the download's name.
 * `reasons` is {columns, show(row)}, for a model that can explain a row.
 */
export function scoringCard({ path, dataset, stem, reasons }) {
  const identifier = (dataset?.columns.find((column) => column.is_id) ?? dataset?.columns.find(({ name }) => /(\b|_)id$/i.test(name)))?.name;
  const answer = h("div", { role: "status" });
  let [keep, warnings] = [identifier, true];
  const send = async (fields, onProgress) => {
    fill(answer);
    const scored = (kept, progress) => {
      const query = new URLSearchParams([["warnings", warnings], ...kept.map((name) => ["keep", name])]);
      return upload(`${path}/predictions/file?${query}`, fields, progress);
    };
    let kept = keep ? [keep] : [];
    const sent = await scored(kept, onProgress).catch((error) => {
      // Nobody asked for the ID, so a file without it is no mistake.
      if (keep !== identifier || error.errors?.[0]?.field !== "keep") throw error;
      return scored((kept = []), onProgress);
    });
    const notices = JSON.parse(sent.getResponseHeader("Foldwise-Notices"));
    const explain = reasons && explainer([...new Set([...kept, ...reasons.columns])], scored, reasons.show);
    fill(
      answer,
      h("h3.spaced", `Predictions for ${fields.file.name}`),
      notices.length ? noticeList(notices) : h("p.notice.calm", "Nothing in the file was doubtful."),
      h("p", button("Download the predictions", () => save(sent.response, `${fields.file.name.replace(/\.[^.]*$/, "")}-by-${stem}.csv`), ".primary")),
      preview([...csvRecords(await sent.response.slice(0, SEARCHED_BYTES).text())], kept.length, explain),
    );
  };
  const columns = [[undefined, "None"], ...(dataset?.columns ?? []).map(({ name }) => [name, name])];
  return card(
    "Predict a file",
    dataset && h(".fields", field(LABELS.get("keep"), select(columns, keep, (name) => (keep = name)), "Such as an ID, to stand beside each prediction.")),
    checkbox("Add a column that says what is doubtful in each row", warnings, (on) => (warnings = on)),
    tableZone("Drop a file to predict, or choose one", "It needs the columns that the model learnt from, and is not stored", send, { usual: dataset?.reading.sheet }),
    answer,
  );
}

/** A record starts with its row's number, and then has `kept` copied cells. */
function preview([names, ...records], kept, explain) {
  const rows = h("div");
  const written = (cell, place) => (place > kept ? cellText(cell) : cell);
  const places = [...names.keys()].filter((place) => place < SHOWN_COLUMNS || place === names.length - 1);
  const columns = places.map((place) => [names[place], (record) => written(record[place], place), names[place].startsWith("probability:") ? ".wide" : ".labelled"]);
  const why = [h("span.hidden", "Reasons"), ([number]) => action(["Why", h("span.hidden", ` row ${number}`)], () => explain(number), ".quiet")];
  const draw = (search = "") => {
    const found = records.filter((record) => record.slice(0, kept + 1).some((cell) => cell.toLowerCase().includes(search.toLowerCase())));
    fill(rows, found.length ? table("Predictions", [...columns, ...(explain ? [why] : [])], found.slice(0, SHOWN_ROWS), ".stacked") : h("p.muted", "No row matches."));
  };
  draw();
  const hint = `By its ${kept ? "ID or " : ""}number, among the first ${whole(records.length)}.`;
  return [records.length > SHOWN_ROWS && h(".fields", field("Find a row", textInput("", draw, { type: "search" }), hint)), rows];
}

/** The file is not stored, so the first question sends it again, and has the cells of `names` copied into the answer. */
function explainer(names, scored, show) {
  let text;
  // The service puts an apostrophe before text that a spreadsheet would run.
  const unescaped = (cell) => cell.replace(/^'(?=[=+\-@\t\r＝＋－＠])/, "") || null;
  return async (number) => {
    text ??= await (await scored(names)).response.text();
    for (const record of csvRecords(text)) if (record[0] === number) return show(names.map((name, place) => [name, unescaped(record[place + 1])]));
  };
}
