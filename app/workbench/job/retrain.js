// The same job on a new file, and how that file differs from the old one.

import { tableZone } from "../data/sheets.js";
import { go } from "../lib/address.js";
import { jsonOf, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { card, noticeList } from "../lib/parts.js";

export async function retrainTab({ path, dataset }) {
  const send = async (fields, onProgress) => go(`/jobs/${(await jsonOf(await upload(`${path}/rerun`, fields, onProgress))).id}`);
  return card(
    "Run this job on a new file",
    h("p", "The file is read as the old one was, and gets the same set-up. This makes a new job, which says whether its model is better, and how the columns have drifted."),
    tableZone("Drop the new file here, or choose one", "It needs the same columns", send, { usual: dataset.reading.sheet }),
  );
}

/** For a job that repeats another. */
export function sinceCard({ id, rerun, result, notices }, comparison) {
  const drifted = rerun.drift.filter((each) => each.drifted);
  return card(
    "Since the earlier job",
    comparison ? [h("p.lead", comparison), noticeList(result.against_earlier.notices)] : noticeList(notices.filter(({ code }) => code === "no_comparison")),
    h("p.muted", "The two jobs' expected errors are of different tables, so they do not tell which model is better."),
    drifted.length ? noticeList(drifted, 2) : h("p.notice.calm", `None of the ${counted(rerun.drift.length, "column")} has drifted.`),
    h(
      ".actions",
      rerun.model ? h("a.button", { href: `#/models/${rerun.model}?retraining=${id}` }, `Open ${rerun.model}`) : h("a.button", { href: `#/jobs/${id}/download` }, "Serve it under a name"),
      h("a.button", { href: `#/compare?first=${id}&second=${rerun.of}` }, "Compare with the earlier job"),
    ),
  );
}
