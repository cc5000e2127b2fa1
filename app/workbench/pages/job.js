// A job: its progress while it runs, and then its result, a tab at a time.

import { answerTab } from "../job/answer.js";
import { chartsTab } from "../job/charts.js";
import { downloadTab } from "../job/download.js";
import { leaderboardTab, standings } from "../job/leaderboard.js";
import { predictTab } from "../job/predict.js";
import { reasonsTab } from "../job/reasons.js";
import { retrainTab } from "../job/retrain.js";
import { runningView } from "../job/running.js";
import { testTab } from "../job/testing.js";
import { thresholdTab } from "../job/threshold.js";
import { go, refresh } from "../lib/address.js";
import { get } from "../lib/api.js";
import { deleteButton, JOB_LOSS, renameButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { jobName, metricWords, moment } from "../lib/format.js";
import { card, heading, loading, withCode } from "../lib/parts.js";
import { setupAddress } from "../setup/again.js";
import { missingPage } from "./errors.js";

// Each is an async function of {job, dataset, path, words, query, signal}.
const TABS = new Map([
  ["answer", ["Answer", answerTab]],
  ["charts", ["Charts", chartsTab]],
  ["reasons", ["Reasons", reasonsTab]],
  ["threshold", ["Threshold", thresholdTab]],
  ["leaderboard", ["Leaderboard", leaderboardTab]],
  ["predict", ["Predict", predictTab]],
  ["test", ["Test", testTab]],
  ["retrain", ["Retrain", retrainTab]],
  ["download", ["Download", downloadTab]],
]);

export async function jobPage({ id, tab = "answer", query, signal }) {
  const path = `v1/jobs/${id}`;
  const job = await get(path);
  const dataset = await get(`v1/datasets/${job.dataset_id}`);
  const view = { job, dataset, path, words: metricWords(job.spec.metric), query, signal };
  const name = jobName(job.spec);
  const top = heading(
    name,
    [h("a", { href: `#/datasets/${dataset.id}` }, dataset.name), ` · ${moment(job.created_at)}`],
    renameButton(path, name, refresh),
    deleteButton(path, name, JOB_LOSS, () => go("/jobs")),
    h("a.button", { href: setupAddress(job) }, "Run again with changes"),
  );
  if (!job.ended_at) return [top, runningView(view)];
  if (job.status !== "succeeded") return [top, unfinished(view)];
  const hasTwoClasses = job.spec.task === "classification" && dataset.columns.find((column) => column.name === job.spec.target).distinct === 2;
  const tabs = new Map([...TABS].filter(([key]) => key !== "threshold" || hasTwoClasses));
  if (!tabs.has(tab)) return missingPage();
  const link = ([key, [label]]) => h("a", { href: `#/jobs/${id}/${key}`, "aria-current": key === tab && "page" }, label);
  return [top, h("nav.tabs", { "aria-label": "Result" }, [...tabs].map(link)), loading(() => tabs.get(tab)[1](view))];
}

function unfinished({ job, path, words }) {
  const failed = job.status === "failed";
  return [
    card(failed ? "This job failed" : "This job was cancelled", failed ? h("p.notice.bad", withCode(job.error)) : h("p", "It chose no model.")),
    card("The candidates when it ended", loading(async () => standings((await get(`${path}/candidates`, { limit: 25 })).items, words))),
  ];
}
