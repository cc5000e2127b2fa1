// Moving the threshold of two classes, to see what each choice would cost.

import { remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { debounced, field, numberInput } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { compact, number, percent } from "../lib/format.js";
import { card, facts } from "../lib/parts.js";
import { plot } from "../lib/plot.js";
import { withCost } from "../setup/decisions.js";
import { changed, setupAddress } from "../setup/spec.js";

export async function thresholdTab({ job, given, path, query }) {
  const [{ items }, { labels }] = await Promise.all([get(`${path}/thresholds`, { limit: 1000 }), get(`${path}/model/card`)]);
  const points = items.toSorted((one, other) => one.threshold - other.threshold);
  const positive = String(job.spec.positive_label);
  const negative = labels.map(String).find((label) => label !== positive);
  const stated = (actual, predicted, otherwise) => job.spec.costs?.[actual]?.[predicted] ?? (job.spec.costs ? 0 : otherwise);
  const areProbabilities = points[0].threshold >= 0 && points.at(-1).threshold <= 1;
  const own = job.result.threshold ?? (areProbabilities ? 0.5 : 0);
  const state = { threshold: Number(query.threshold ?? own), miss: Number(query.miss ?? stated(positive, negative, 1)), alarm: Number(query.alarm ?? stated(negative, positive, 1)) };
  const placeOf = (threshold) => (points.findIndex((each) => each.threshold >= threshold) + points.length) % points.length;

  // The lowest threshold finds every positive row, so it tells their share.
  const positives = (points[0].precision * points[0].flagged) / points[0].recall;
  const mean = (wrong, ofWrong, ofRight) => wrong * ofWrong + (1 - wrong) * ofRight;
  const costOf = (point) => positives * mean(1 - point.recall, state.miss, stated(positive, positive, 0)) + (1 - positives) * mean(point.false_positive_rate, state.alarm, stated(negative, negative, 0));

  const [figures, chart, links] = [h("div", { role: "status" }), h("div"), h(".actions")];
  const again = (label, changes, classes = "") => h(`a.button${classes}`, { href: setupAddress(job.dataset_id, changed(given, changes)) }, label);
  const draw = () => {
    const point = points[placeOf(state.threshold)];
    const [x, y] = [points.map((each) => each.threshold), points.map(costOf)];
    slider.ariaValueText = number(point.threshold, 3);
    fill(figures, facts({
      Threshold: h("b", number(point.threshold, 3)),
      "Mean cost of a row": h("b", compact(costOf(point))),
      Flagged: `${percent(point.flagged)} of all rows`,
      Found: `${percent(point.recall)} of the rows of “${positive}”`,
      Right: `${percent(point.precision)} of the flagged rows`,
    }));
    fill(chart, plot({
      title: "The cost at each threshold",
      caption: "On held-out rows. The lowest point flatters a little; a job that tunes the threshold corrects for that.",
      x: { name: "Threshold" },
      y: { name: "Mean cost of a row" },
      series: [
        { kind: "line", x, y },
        { kind: "dashed", x: [own, own], y: [Math.min(...y), Math.max(...y)], colour: "faint", label: "the model's threshold" },
        { kind: "mark", x: [point.threshold], y: [costOf(point)], colour: 3, label: "yours" },
      ],
    }));
    const areChanged = state.miss !== stated(positive, negative, 1) || state.alarm !== stated(negative, positive, 1);
    const costs = areChanged ? withCost(withCost(given.costs, positive, negative, state.miss), negative, positive, state.alarm) : given.costs;
    fill(
      links,
      areChanged && again("Run again with these costs", { costs, threshold: undefined }, ".primary"),
      areProbabilities && again("Run again with this threshold", { costs, threshold: point.threshold }),
    );
  };
  // Browsers limit how often the address may change.
  const save = debounced(() => slider.isConnected && remember(state));
  const set = (key) => (value = 0) => {
    state[key] = value;
    draw();
    save();
  };
  const slider = h("input", { type: "range", min: 0, max: points.length - 1, value: placeOf(state.threshold), oninput: () => set("threshold")(points[slider.value].threshold) });
  draw();
  return card(`When to predict “${positive}”`, h(
    ".halves",
    h(
      "div",
      h(".fields", field("Cost of a miss", numberInput(state.miss, set("miss"), { min: 0 })), field("Cost of a false alarm", numberInput(state.alarm, set("alarm"), { min: 0 }))),
      field("Move the threshold", slider, "This changes nothing in the model."),
      figures,
      links,
    ),
    chart,
  ));
}
