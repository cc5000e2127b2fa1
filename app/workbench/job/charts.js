// Where the model is right and wrong, from the held-out predictions.

import { get } from "../lib/api.js";
import { bars } from "../lib/bars.js";
import { h } from "../lib/dom.js";
import { counted, number, percent, whole } from "../lib/format.js";
import { card, table } from "../lib/parts.js";
import { figure, plot, shareTick } from "../lib/plot.js";

const MOST_CLASSES = 12;
const MOST_CURVES = 6;
const share = (name) => ({ name, format: shareTick, domain: [0, 1] });
const diagonal = (ends, label) => ({ kind: "dashed", x: ends, y: ends, colour: "faint", label });

export async function chartsTab({ job, path }) {
  const { summary, numbers, classes, rows } = await get(`${path}/report/held-out`);
  const charts = numbers ? numberCharts(numbers, job.spec.target) : classCharts(classes, rows);
  return card("Where it is right and wrong", h("p.muted", summary), h(".halves", charts));
}

function numberCharts({ sample, misses, mean_residuals: means }, target) {
  const ends = (values) => [Math.min(...values), Math.max(...values)];
  return [
    plot({
      title: "Predicted against actual",
      caption: `Half of the predictions miss by at most ${number(misses.half)}, and nine in ten by at most ${number(misses.nine_in_ten)}.`,
      x: { name: `Actual ${target}` },
      y: { name: "Predicted" },
      series: [{ kind: "dots", ...sample, label: "a row" }, diagonal(ends([...sample.x, ...sample.y]), "no error")],
    }),
    plot({
      title: "Residuals",
      caption: "A bend means a pattern that the model misses; a funnel, that its misses grow with the value.",
      x: { name: `Predicted ${target}` },
      y: { name: "Actual − predicted" },
      series: [
        { kind: "dots", x: sample.y, y: sample.x.map((actual, row) => actual - sample.y[row]), label: "a row" },
        { kind: "dashed", x: ends(sample.y), y: [0, 0], colour: "faint" },
        { kind: "line", ...means, colour: 3, label: means.x.length > 0 && "mean residual" },
      ],
    }),
  ];
}

function classCharts(held, rows) {
  const right = `Right on ${whole(held.right)} of ${counted(rows, "row")} (${percent(held.right / rows)}).`;
  const confusions = held.confusions.map((each) => ({ name: `“${each.actual}” taken for “${each.predicted}”`, text: whole(each.rows), value: each.rows }));
  const shareOf = (key) => (row) => (row[key] === null ? "–" : percent(row[key]));
  const columns = [["Class", (row) => row.label, ".name"], ["Rows", (row) => whole(row.rows), ".number"], ["Found", shareOf("recall"), ".number"], ["Right when named", shareOf("precision"), ".number"]];
  return [
    held.matrix ? figure("Confusion matrix", matrix(held), `${right} Rows are the actual classes, and columns the predicted.`) : figure("The commonest confusions", bars(confusions), right),
    figure("By class", table("By class", columns, held.by_class.slice(0, MOST_CLASSES)), `The classes with most mistakes come first.${held.labels.length > MOST_CLASSES ? " The report lists the rest." : ""}`),
    held.roc.length > 0 && roc(held),
    held.calibration.length > 0 && calibration(held),
  ];
}

function matrix({ labels, matrix: counts }) {
  // Where names would not fit over the columns, each class goes by its number.
  const numbered = labels.join("").length > 36;
  const row = (cells, actual) => {
    const total = cells.reduce((sum, count) => sum + count) || 1;
    const cell = (count) => h("td", { style: { "--share": `${(100 * count) / total}%` } }, count || labels.length <= 4 ? whole(count) : "");
    return h("tr", h("th", { scope: "row" }, numbered ? `${actual + 1}. ${labels[actual]}` : labels[actual]), cells.map(cell));
  };
  const head = h("tr", h("th", h("span.hidden", "Actual")), labels.map((label, place) => h("th", { scope: "col" }, numbered ? place + 1 : label)));
  return h(".scroll", { role: "group", "aria-label": "Confusion matrix", tabindex: 0 }, h(`table.matrix${labels.length <= 3 ? ".few" : ""}`, h("thead", head), h("tbody", counts.map(row))));
}

function roc({ roc: curves, positive }) {
  const lines = curves.slice(0, MOST_CURVES).map(({ label, auc, points }, colour) => ({ kind: "line", ...points, colour, label: `AUC ${auc.toFixed(3)} for “${label}”` }));
  const which = curves.length > MOST_CURVES ? `The ${MOST_CURVES} hardest classes, each against the rest. ` : positive === null ? "Each class against the rest. " : "";
  const caption = `${which}The nearer a curve comes to the top left, the better the model ranks.`;
  return plot({ title: "ROC", caption, x: share("False positive rate"), y: share("True positive rate"), series: [...lines, diagonal([0, 1], "chance")] });
}

function calibration({ calibration: bins, positive }) {
  const [x, y, low, high] = ["stated", "observed", "low", "high"].map((key) => bins.map((bin) => bin[key]));
  return plot({
    title: "Calibration",
    caption: "Where the bars cross the diagonal, the probabilities can be taken at their word.",
    x: share(`Stated probability of ${positive === null ? "the predicted class" : `“${positive}”`}`),
    y: share("Share that came true"),
    series: [{ kind: "ranges", x, y, low, high }, { kind: "dots", x, y, label: "rows of like probability, with a 95% interval" }, diagonal([0, 1], "exact")],
  });
}
