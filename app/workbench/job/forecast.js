// The next periods of each series, by a job's model or a named one.

import { tableZone } from "../data/sheets.js";
import { request, upload } from "../lib/api.js";
import { chartsOf } from "../lib/report.js";
import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { csvRecords, fileStem, save } from "../lib/files.js";
import { cellText } from "../lib/format.js";
import { card, loading, noticeList, table } from "../lib/parts.js";

const SHOWN_ROWS = 12;
const SHOWN_BYTES = 20_000;

export async function forecastTab({ job, path }) {
  return [forecastCard(path, fileStem(job)), card("Backtests and forecasts", loading(async () => h(".halves", await chartsOf(path, "forecast"))))];
}

/** `stem` starts the download's name. */
export function forecastCard(path, stem) {
  const shown = async (blob, notices) => {
    const [names, ...records] = csvRecords(await blob.slice(0, SHOWN_BYTES).text());
    const columns = names.map((name, place) => [name, (record) => cellText(record[place]), ".labelled"]);
    return [
      noticeList(JSON.parse(notices ?? "[]")),
      h("div", table("The first rows of the forecast", columns, records.slice(0, SHOWN_ROWS), ".stacked")),
      button("Download the forecast", () => save(blob, `${stem}-forecast.csv`), ".primary"),
    ];
  };
  const place = loading(() => request(`${path}/forecast`).then(async (reply) => shown(await reply.blob(), reply.headers.get("Foldwise-Notices"))));
  const send = async (fields, onProgress) => {
    const sent = await upload(`${path}/forecast`, fields, onProgress);
    fill(place, h("h3", `With ${fields.file.name}`), await shown(sent.response, sent.getResponseHeader("Foldwise-Notices")));
  };
  const hint = "Rows with the target extend the history. Rows without it give the future of the columns known in advance.";
  return card("The forecast", place, h(".spaced", tableZone("Drop newer or future rows here, or choose a file", hint, send)));
}
