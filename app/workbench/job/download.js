// Taking the model and the report away.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { downloadButton, fileStem } from "../lib/files.js";
import { card, codeBlock } from "../lib/parts.js";
import { inPageWords } from "../lib/vocabulary.js";
import { namingCard } from "./naming.js";

const FORMATS = {
  joblib: "A scikit-learn pipeline, for Python.",
  skops: "The same, in a form that is safe to load from others.",
  onnx: "For any language that has an ONNX runtime.",
  json: "The weights, to compute by hand.",
};

export async function downloadTab({ job, path }) {
  const [{ snippets, notes, interval_snippet: intervals }, naming] = await Promise.all([get(`${path}/model/card`), namingCard(job)]);
  const named = (name) => `${fileStem(job)}-${name}`;
  const file = (label, address, name, classes) => downloadButton(label, `${path}/${address}`, named(name), classes);
  const code = (label, snippet) => codeBlock(label, snippet.replace(/(?<=["'])(model\.(joblib|skops|onnx|json)|card\.json)(?=["'])/g, named));
  const format = ([name, snippet], place) => [
    h(".row", h("span", h("b", name), h("small", FORMATS[name])), file(`Download ${name}`, `model?format=${name}`, `model.${name}`, place ? "" : ".primary")),
    h("details", h("summary", `How to load ${name}`), code(`Python for ${name}`, snippet)),
  ];
  return h(
    ".halves",
    card(
      "The model",
      Object.keys(snippets).length > 0 && h("p", "It runs without Foldwise."),
      Object.entries(snippets).map(format),
      intervals && h("details", h("summary", "How to compute the intervals"), code("Python for the intervals", intervals)),
      notes.map((note) => h("p.muted", inPageWords(note))),
    ),
    h(
      "div",
      naming,
      card(
        "The report",
        h("p", "One page with the answer and every chart, to print or forward."),
        h(".actions", file("Download the report", "report", "report.html", ".primary"), h("a.button", { href: `${path}/report`, target: "_blank" }, "Open the report")),
      ),
      card("To check the work", h(
        ".actions",
        file("Leaderboard", "candidates?format=csv", "leaderboard.csv"),
        file("Held-out predictions", "held-out?format=csv", "held-out.csv"),
        file("Splits", "splits?format=csv", "splits.csv"),
        file("Model card", "model/card", "card.json"),
      )),
    ),
  );
}
