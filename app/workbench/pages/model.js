// A named model: its versions, what the live one has served, retraining, and the moves of its aliases.

import { go, refresh } from "../lib/address.js";
import { get, jsonOf, put, upload } from "../lib/api.js";
import { action } from "../lib/controls.js";
import { deleteButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { dropZone } from "../lib/drop_zone.js";
import { counted, metricWords, moment, number, whole } from "../lib/format.js";
import { card, heading, loading, noticeList, table, tag, tiles, withCode } from "../lib/parts.js";

export async function modelPage({ name, query, signal }) {
  const path = `v1/models/${name}`;
  // First, so that the versions are never older than a decision that the page shows.
  const retraining = query.retraining && (await get(`${path}/retrainings/${encodeURIComponent(query.retraining)}`));
  const [model, moves] = await Promise.all([get(path), get(`${path}/alias-moves`, { limit: 20 })]);
  const { live } = model.aliases;
  return [
    heading(name, ["Programs call ", h("code", `POST /${path}/predictions`)], deleteButton(path, name, "All its versions go with it. Its jobs stay.", () => go("/models"))),
    retraining && retrainingCard(path, retraining, signal),
    card("Versions", versionTable(path, model)),
    live && card(`What version ${live} has served in the last week`, loading(async () => usage(await get(`${path}/usage`)))),
    live && retrainCard(path, name),
    card("Latest moves of the aliases", moveTable(moves.items)),
  ];
}

function versionTable(path, { name, versions, aliases }) {
  const aliasesOf = (version) => Object.keys(aliases).filter((alias) => aliases[alias] === version);
  const error = ({ metric, e_out: { estimate } }) => [h("b", metricWords(metric).error(estimate)), h("small", metricWords(metric).errorName)];
  const manage = ({ version }) => [
    version !== aliases.live && action(`Make version ${version} live`, () => put(`${path}/aliases/live`, { version }).then(refresh), ".quiet"),
    h("a.button.quiet", { href: `${path}/file?version=${version}`, download: "", "aria-label": `Download version ${version}` }, "Download"),
    aliasesOf(version).length === 0 && deleteButton(`${path}/versions/${version}`, `${name}, version ${version}`, "Its number is not used again.", refresh),
  ];
  return table("Versions", [
    ["Version", (each) => [h("b", String(each.version)), aliasesOf(each.version).map((alias) => [" ", tag(alias, "good")]), h("small", moment(each.created_at))]],
    ["Trained on", (each) => [each.dataset_name, h("small", counted(each.rows, "row"))], ".name"],
    ["Error to expect", error],
    [h("span.hidden", "Actions"), manage, ".manage"],
  ], [...versions].reverse());
}

function usage({ requests, rows, refused, latency, drift }) {
  if (!requests) return h("p.muted", "Nothing yet.");
  const drifted = drift.filter((each) => each.drifted);
  return [
    tiles([
      { label: "Requests", value: whole(requests), detail: `${counted(rows, "row")}; ${whole(refused)} more refused` },
      { label: "Median time", value: `${number(latency.median, 2)} ms`, detail: `95% within ${number(latency.p95, 2)} ms` },
    ]),
    drifted.length ? noticeList(drifted) : h("p.notice.calm", "No column has drifted from the training table."),
  ];
}

function retrainCard(path, name) {
  const send = async (file, onProgress) => {
    const { job } = await jsonOf(await upload(`${path}/retrainings`, { file }, onProgress));
    go(`/models/${name}`, { retraining: job.id });
  };
  return card(
    "Retrain",
    h("p", "The new model becomes a version. It goes live only if it is not worse, on rows that neither model has seen."),
    dropZone("Drop the new file here, or choose one", "It needs the same columns", send),
  );
}

function retrainingCard(path, { status, reason, job }, signal) {
  const follow = async () => {
    let found;
    do found = await get(`${path}/retrainings/${job.id}`, { wait: 10 });
    while (found.status === "running" && !signal.aborted);
    if (!signal.aborted) refresh();
  };
  const kind = { promoted: ".calm", failed: ".bad" }[status] ?? "";
  return card(
    "Retraining",
    status === "running" ? loading(follow, reason) : h(`p.notice${kind}`, { role: "status" }, withCode(reason)),
    h(".actions", h("a.button", { href: `#/jobs/${job.id}` }, "Open its job")),
  );
}

function moveTable(moves) {
  const named = (version) => (version === null ? "none" : `version ${version}`);
  return table("Moves of the aliases", [
    ["When", (each) => [moment(each.moved_at), each.moved_by && h("small", `by the key ${each.moved_by}`)]],
    ["Alias", (each) => [h("b", each.alias), h("small", `${named(each.previous_version)} to ${named(each.version)}`)]],
    ["Why", (each) => each.reason, ".name"],
  ], moves);
}
