// The same job on a new file, and how that file differs from the old one.

import { go } from "../lib/address.js";
import { jsonOf, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dropZone } from "../lib/drop_zone.js";
import { counted } from "../lib/format.js";
import { card, noticeList } from "../lib/parts.js";

export async function retrainTab({ path }) {
  const send = async (file, onProgress) => go(`/jobs/${(await jsonOf(await upload(`${path}/rerun`, { file }, onProgress))).id}`);
  return card(
    "Run this job on a new file",
    h("p", "The file is read as the old one was, and gets the same set-up. This makes a new job, which says whether its model is better, and how the columns have drifted."),
    dropZone("Drop the new file here, or choose one", "It needs the same columns", send),
  );
}

/** For a job that repeats another. */
export function driftCard({ id, rerun, result }, comparison) {
  const drifted = rerun.drift.filter((each) => each.drifted);
  return card(
    "Since the earlier job",
    comparison && [h("p.lead", comparison), noticeList(result.against_earlier.notices)],
    drifted.length ? noticeList(drifted) : h("p.notice.calm", `None of the ${counted(rerun.drift.length, "column")} has drifted.`),
    h(".actions", h("a.button", { href: `#/compare?first=${id}&second=${rerun.of}` }, "Compare with the earlier job")),
  );
}
