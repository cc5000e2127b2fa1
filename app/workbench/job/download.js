// Taking the model and the report away.

import { go } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { field, form, textInput } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { card, codeBlock, withCode } from "../lib/parts.js";

const FORMATS = {
  joblib: "A scikit-learn pipeline, for Python.",
  skops: "The same, in a form that is safe to load from others.",
  onnx: "For any language that has an ONNX runtime.",
  json: "The weights, to compute by hand.",
};

export async function downloadTab({ job, path }) {
  const { snippets, notes, interval_snippet: intervals } = await get(`${path}/model/card`);
  const link = (label, address, name = "", classes = "") => h(`a.button${classes}`, { href: `${path}/${address}`, download: name }, label);
  const format = ([name, snippet], place) => [
    h(".row", h("span", h("b", name), h("small", FORMATS[name])), link(`Download ${name}`, `model?format=${name}`, `model.${name}`, place ? "" : ".primary")),
    h("details", h("summary", `How to load ${name}`), codeBlock(`Python for ${name}`, snippet)),
  ];
  return h(
    ".halves",
    card("The model", h("p", "It runs without Foldwise."), Object.entries(snippets).map(format), intervals && h("details", h("summary", "How to compute the intervals"), codeBlock("Python for the intervals", intervals)), notes.map((note) => h("p.muted", withCode(note)))),
    h(
      "div",
      namingCard(job),
      card(
        "The report",
        h("p", "One page with the answer and every chart, to print or forward."),
        h(".actions", link("Download the report", "report", `${job.id}-report.html`, ".primary"), h("a.button", { href: `${path}/report`, target: "_blank" }, "Open the report")),
      ),
      card(
        "To check the work",
        h(".actions", link("Leaderboard", "candidates?format=csv"), link("Held-out predictions", "held-out"), link("Splits", "splits?format=csv"), link("Model card", "model/card", "card.json")),
      ),
    ),
  );
}

function namingCard(job) {
  const name = textInput("", () => {}, { required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*" });
  const keep = () => post(`v1/models/${name.value}/versions`, { job_id: job.id }).then(() => go(`/models/${name.value}`));
  const hint = "Letters, digits and . _ - only. A name that you have used gets a new version.";
  return card("Serve it under a name", h("p", "Programs then call it by that name, and it outlives this job."), form("Keep it", keep, field("Name", name, hint), { classes: "" }));
}
