// The front door: a file or a sample to start from, and the latest jobs.

import { go } from "../lib/address.js";
import { get, jsonOf, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { card } from "../lib/parts.js";
import { readingFields } from "../data/reading.js";
import { tableZone } from "../data/sheets.js";
import { jobTable } from "./jobs.js";

export async function homePage() {
  const [samples, latest] = await Promise.all([get("v1/samples"), get("v1/history/jobs", { limit: 5 })]);
  const options = {};
  const send = async (fields, onProgress) => {
    const dataset = await jsonOf(await upload("v1/datasets", fields, onProgress));
    go(`/datasets/${dataset.id}`);
  };
  const sample = ({ id, description }) => h(
    "a.sample",
    { href: `#/datasets/${id}` },
    h("b", capital(id.replace("sample_", "").replaceAll("_", " "))),
    h("span.muted", description),
  );
  return [
    h(".hero", h("h1", "From a table to predictions you can trust"), h("p.muted", "Foldwise tries many models on your data, keeps the best, and tells you how well it will do on new rows.")),
    tableZone("Drop a file here, or choose one", "CSV, Excel, Parquet or JSON, with a row for each case", send, { options }),
    h("details", h("summary", "Say how to read the file"), readingFields(options)),
    h("h2.spaced", "Or try a sample"),
    h(".samples", samples.map(sample)),
    latest.total > 0 && card("Your latest jobs", jobTable(latest.items), h("p.after", h("a", { href: "#/jobs" }, "All your jobs"))),
  ];
}
