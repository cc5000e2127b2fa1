// Predicting a file or one row, and the way from a scored row to its reasons.

import { get } from "../lib/api.js";
import { fileStem } from "../lib/files.js";
import { card } from "../lib/parts.js";
import { oneRow } from "./one_row.js";
import { scoringCard } from "./scoring.js";

export async function predictTab(view) {
  const { job, dataset, path } = view;
  const columns = (await get(`${path}/model/card`)).inputs.map(({ name }) => name);
  const { content, show } = oneRow(view, columns);
  return [scoringCard({ path, dataset, stem: fileStem(job), reasons: { columns, show } }), card("Try one row", content)];
}
