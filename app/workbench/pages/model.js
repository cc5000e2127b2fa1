// A named model: its versions, what the live one has served, retraining, and the moves of its aliases.

import { tableZone } from "../data/sheets.js";
import { forecastCard } from "../job/forecast.js";
import { scoringCard } from "../job/scoring.js";
import { go, refresh } from "../lib/address.js";
import { get, jsonOf, put, upload } from "../lib/api.js";
import { action } from "../lib/controls.js";
import { deleteButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { downloadButton } from "../lib/files.js";
import { counted, moment, number, whole } from "../lib/format.js";
import { card, heading, keyFigure, loading, noticeList, table, tag, tiles } from "../lib/parts.js";
import { inPageWords } from "../lib/vocabulary.js";

export async function modelPage({ name, query, signal }) {
  const path = `v1/models/${name}`;
  // First, so that the versions are never older than a decision that the page shows.
  const retraining = query.retraining && (await get(`${path}/retrainings/${encodeURIComponent(query.retraining)}`));
  const [model, moves] = await Promise.all([get(path), get(`${path}/alias-moves`, { limit: 20 })]);
  const { live } = model.aliases;
  const served = model.versions.find(({ version }) => version === live);
  // A version outlives its dataset.
  const dataset = served && (await get("v1/history/datasets", { search: served.dataset_id })).total ? await get(`v1/datasets/${served.dataset_id}`) : undefined;
  const [isForecast, stem] = [served && (await get(`${path}/spec`)).forecast, `${name}-${live}`];
  const loss = () => h("p", `Its ${counted(model.versions.length, "version")} will go with it, and its jobs stay. Programs that call it will be refused${live ? `, where now they get version ${live}` : ""}.`);
  return [
    heading(name, ["Programs call ", h("code", `POST /${path}/predictions`)], deleteButton(path, name, loss, () => go("/models"))),
    retraining && retrainingCard(path, retraining, signal),
    card("Versions", versionTable(path, model), model.versions.length > 1 && h("small", "Each figure is for rows like that version's own table. Only a retraining compares two versions on the same rows.")),
    live && h(".halves", retrainCard(path, name, dataset), isForecast ? forecastCard(path, stem) : scoringCard({ path, dataset, stem })),
    live && card(`What version ${live} has served in the last week`, loading(async () => usage(await get(`${path}/usage`)))),
    card("Latest moves of the aliases", moveTable(moves.items)),
  ];
}

function versionTable(path, { name, versions, aliases }) {
  const aliasesOf = (version) => Object.keys(aliases).filter((alias) => aliases[alias] === version);
  const manage = ({ version }) => [
    version !== aliases.live && action(`Make version ${version} live`, () => put(`${path}/aliases/live`, { version }).then(refresh), ".quiet"),
    downloadButton(["Download", h("span.hidden", ` version ${version}`)], `${path}/file?version=${version}`, `${name}-${version}.joblib`, ".quiet"),
    aliasesOf(version).length === 0 && deleteButton(`${path}/versions/${version}`, `${name}, version ${version}`, () => h("p", "No alias names it. Its number is not used again."), refresh),
  ];
  return table("Versions", [
    ["Version", (each) => [h("b", `Version ${each.version}`), aliasesOf(each.version).map((alias) => [" ", tag(alias, "good")]), h("small", moment(each.created_at))]],
    ["Trained on", (each) => [each.dataset_name, h("small", counted(each.rows, "row"))], ".name"],
    ["To expect", (each) => keyFigure(each.expected)],
    [h("span.hidden", "Actions"), (each) => h(".actions", manage(each)), ".manage"],
  ], [...versions].reverse(), ".stacked");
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

function retrainCard(path, name, dataset) {
  const send = async (fields, onProgress) => {
    const { job } = await jsonOf(await upload(`${path}/retrainings`, fields, onProgress));
    go(`/models/${name}`, { retraining: job.id });
  };
  return card(
    "Retrain",
    h("p", "The new model becomes a version. It goes live only if it is not worse, on rows that neither model has seen."),
    tableZone("Drop the new file here, or choose one", "It needs the same columns", send, { usual: dataset?.reading.sheet }),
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
    status === "running" ? loading(follow, reason) : h(`p.notice${kind}`, { role: "status" }, inPageWords(reason)),
    h(".actions", h("a.button", { href: `#/jobs/${job.id}` }, "Open its job")),
  );
}

function moveTable(moves) {
  const named = (version) => (version === null ? "none" : `version ${version}`);
  return table("Moves of the aliases", [
    ["When", (each) => [moment(each.moved_at), each.moved_by && h("small", `by the key ${each.moved_by}`)]],
    ["Alias", (each) => [h("b", each.alias), h("small", `${named(each.previous_version)} to ${named(each.version)}`)]],
    ["Why", (each) => each.reason, ".name"],
  ], moves, ".stacked");
}
