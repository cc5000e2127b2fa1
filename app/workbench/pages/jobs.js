// The history of jobs. A figure never stands without its interval and its warnings.

import { go } from "../lib/address.js";
import { button } from "../lib/controls.js";
import { deleteJobButton, renameButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { capital, jobName, learnerName, moment } from "../lib/format.js";
import { listing } from "../lib/listing.js";
import { card, heading, keyFigure, table, tag } from "../lib/parts.js";

const STATUSES = ["succeeded", "running", "queued", "failed", "cancelled"];
const CHOICES = {
  status: ["Status", [[undefined, "Any"], ...STATUSES.map((status) => [status, capital(status)])]],
  order: ["Order", [[undefined, "Newest first"], ["oldest", "Oldest first"], ["name", "By name"], ["error", "Lowest error first"]]],
};

export async function jobsPage({ query }) {
  let chosen = [];
  const compare = button("Compare two jobs", () => go("/compare", { first: chosen[0], second: chosen[1] }), ".primary", { disabled: true });
  const choose = (ids) => {
    chosen = ids;
    compare.disabled = chosen.length !== 2;
  };
  const tick = (job) => {
    const onchange = (event) => choose(event.target.checked ? [...chosen, job.id] : chosen.filter((id) => id !== job.id));
    return job.status === "succeeded" && h("input", { type: "checkbox", "aria-label": `Compare ${jobName(job)}`, checked: chosen.includes(job.id), onchange });
  };
  const draw = (jobs, reload, isFiltered) => {
    // A tick outlasts a turn of the page, but not a filter that hides its job.
    if (isFiltered) choose(chosen.filter((id) => jobs.some((job) => job.id === id)));
    const deleted = (job) => () => {
      choose(chosen.filter((id) => id !== job.id));
      reload();
    };
    const manage = (job) => [renameButton(`v1/jobs/${job.id}`, jobName(job), reload), deleteJobButton(job.id, jobName(job), deleted(job))];
    return jobTable(jobs, [[h("span.hidden", "Compare"), tick, ".tick"]], [[h("span.hidden", "Actions"), manage, ".manage"]]);
  };
  const detail = query.dataset_id ? ["Only those on one dataset. ", h("a", { href: "#/jobs" }, "Show all jobs")] : "Tick two jobs to see whether one is really better.";
  return [heading("Jobs", detail, compare), card(null, listing("jobs", query, CHOICES, draw))];
}

export function jobTable(jobs, before = [], after = []) {
  const title = (job) => [
    h("a", { href: `#/jobs/${job.id}` }, jobName(job)),
    h("small", [job.dataset_name, job.learner && learnerName(job.learner), moment(job.created_at)].filter(Boolean).join(" · ")),
    h(".tags", job.warnings.map((warning) => tag(warning.heading, warning.code === "target_leak" ? "bad" : "warning"))),
  ];
  const expected = (job) => (job.expected ? keyFigure(job.expected) : statusTag(job.status));
  const tested = (job) => job.tested && keyFigure(job.tested);
  return table("Jobs", [...before, ["Job", title, ".name"], ["To expect", expected], ["Tested", tested], ...after], jobs, ".stacked");
}

export function statusTag(status) {
  return tag(status, { failed: "bad", cancelled: "plain" }[status] ?? "good");
}
