// Predicting a file, with what was doubtful in it in view.

import { withQuery } from "../lib/address.js";
import { get, upload } from "../lib/api.js";
import { checkbox, field, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dropZone } from "../lib/drop_zone.js";
import { card, noticeList } from "../lib/parts.js";
import { oneRow } from "./one_row.js";

const PREVIEW_LINES = 6;

export async function predictTab(view) {
  const { dataset, path, signal } = view;
  const { inputs } = await get(`${path}/model/card`);
  const answer = h("div", { role: "status" });
  let [keep, warnings] = [undefined, true];
  const send = async (file, onProgress) => {
    fill(answer);
    const sent = await upload(withQuery(`${path}/predictions/file`, { keep, warnings }), { file }, onProgress);
    const notices = JSON.parse(sent.getResponseHeader("Foldwise-Notices"));
    const href = URL.createObjectURL(sent.response);
    signal.addEventListener("abort", () => URL.revokeObjectURL(href));
    fill(
      answer,
      h("h3.spaced", `Predictions for ${file.name}`),
      notices.length ? noticeList(notices) : h("p.notice.calm", "Nothing in the file was doubtful."),
      h("pre", { tabindex: 0 }, (await sent.response.slice(0, 4000).text()).split("\n").slice(0, PREVIEW_LINES).join("\n")),
      h("a.button.primary", { href, download: `${file.name.replace(/\..*$/, "")}-predictions.csv` }, "Download the predictions"),
    );
  };
  const columns = [[undefined, "None"], ...dataset.columns.map(({ name }) => [name, name])];
  return [
    card(
      "Predict a file",
      h(".fields", field("Column to copy", select(columns, undefined, (name) => (keep = name)), "Such as an ID, to stand beside each prediction.")),
      checkbox("Add a column that says what is doubtful in each row", warnings, (on) => (warnings = on)),
      dropZone("Drop a file to predict, or choose one", "It needs the columns that the model learnt from, and is not stored", send),
      answer,
    ),
    card("Try one row", oneRow(view, inputs)),
  ];
}
