// A job: its progress while it runs, and then its result, a tab at a time.

import { answerTab } from "../job/answer.js";
import { chartsTab } from "../job/charts.js";
import { downloadTab } from "../job/download.js";
import { forecastTab } from "../job/forecast.js";
import { leaderboardTab, leaders, standings } from "../job/leaderboard.js";
import { predictTab } from "../job/predict.js";
import { reasonsTab } from "../job/reasons.js";
import { retrainTab } from "../job/retrain.js";
import { runningView } from "../job/running.js";
import { segmentsTab } from "../job/segments.js";
import { testTab } from "../job/testing.js";
import { thresholdTab } from "../job/threshold.js";
import { go, refresh } from "../lib/address.js";
import { get } from "../lib/api.js";
import { deleteJobButton, renameButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { jobName, moment } from "../lib/format.js";
import { card, heading, loading } from "../lib/parts.js";
import { inPageWords } from "../lib/vocabulary.js";
import { setupAddress } from "../setup/spec.js";
import { missingPage } from "./errors.js";

// Each is an async function of {job, given, dataset, path, query, signal}. `given` is the spec as it was given,
// from which every new set-up starts. `job.spec` has it filled in.
const TABS = new Map([
  ["answer", ["Answer", answerTab]],
  ["forecast", ["Forecast", forecastTab]],
  ["charts", ["Charts", chartsTab]],
  ["segments", ["Segments", segmentsTab]],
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
  const [job, given] = await Promise.all([get(path), get(`${path}/given-spec`)]);
  const dataset = await get(`v1/datasets/${job.dataset_id}`);
  const view = { job, given, dataset, path, query, signal };
  const name = jobName(job.spec);
  const top = heading(
    name,
    [h("a", { href: `#/datasets/${dataset.id}` }, dataset.name), ` · ${moment(job.created_at)}`],
    renameButton(path, name, refresh),
    deleteJobButton(id, name, () => go("/jobs")),
    h("a.button", { href: setupAddress(dataset.id, given) }, "Run again with changes"),
  );
  if (!job.ended_at) return [top, runningView(view)];
  if (job.status !== "succeeded") return [top, unfinished(view)];
  const hasTwoClasses = job.spec.task === "classification" && dataset.columns.find((column) => column.name === job.spec.target).distinct === 2;
  const absent = job.spec.forecast ? ["segments", "reasons", "threshold", "predict"] : ["forecast", !hasTwoClasses && "threshold"];
  const tabs = new Map([...TABS].filter(([key]) => !absent.includes(key)));
  if (!tabs.has(tab)) return missingPage();
  const link = ([key, [label]]) => h("a", { href: `#/jobs/${id}/${key}`, "aria-current": key === tab && "page" }, label);
  return [top, h("nav.tabs", { "aria-label": "Result" }, [...tabs].map(link)), loading(() => tabs.get(tab)[1](view))];
}

function unfinished({ job, path }) {
  const failed = job.status === "failed";
  return [
    card(failed ? "This job failed" : "This job was cancelled", failed ? h("p.notice.bad", inPageWords(job.error)) : h("p", "It chose no model.")),
    card("The candidates when it ended", loading(async () => standings(await leaders(path, 25)))),
  ];
}
