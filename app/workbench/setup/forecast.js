// Forecasting the target's next values from its past.

import { checkbox } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { LABELS } from "../lib/vocabulary.js";
import { withForecast } from "./spec.js";
import { mayBeTime } from "./validation.js";

const MOST_SHOWN = 60;
const FIRST_HORIZON = 7;

/** The forecast to start from: by the table's first date, if it has one. */
function firstForecast({ columns }) {
  return { time_column: columns.find(({ type }) => type === "date")?.name, horizon: FIRST_HORIZON };
}

export function forecastFields(draft) {
  const { forecast } = draft.spec;
  const toggle = (on) => draft.become(withForecast(draft.spec, on ? firstForecast(draft.dataset) : undefined));
  const boxes = (key, hint) => {
    const columns = draft.columns(({ name, type }) => name !== forecast.time_column && (type === "number" || type === "category"));
    return columns.length > 0 && h("fieldset", h("legend", LABELS.get(key)), h("p.muted", hint), h(".fields", draft.listBoxes(key, columns.slice(0, MOST_SHOWN))));
  };
  return [
    checkbox(LABELS.get("forecast"), forecast, toggle, "Predict its next values from its past. This resets the test part, validation, weights, metric, shape and candidates."),
    forecast && [
      h(".fields", draft.roleField("forecast.time_column", "Choose one", mayBeTime), draft.numberField("forecast.horizon", { min: 1, step: 1 }, "Such as days, for daily rows.")),
      boxes("forecast.series", "Such as the shop and the product. Tick none if the table is one series."),
      boxes("forecast.known", "Such as a planned price. You give their future values when you forecast."),
    ],
  ];
}
