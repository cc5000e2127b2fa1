// Testing the model on rows that it has never seen. Every test is counted.

import { testSetsFor } from "../data/parts.js";
import { optionsOf } from "../data/reading.js";
import { tableZone } from "../data/sheets.js";
import { refresh } from "../lib/address.js";
import { get, jsonOf, post, upload } from "../lib/api.js";
import { field, form, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { card, noticeList, tiles } from "../lib/parts.js";

export async function testTab({ job, dataset, path }) {
  const [tests, sets] = await Promise.all([get(`${path}/report/tests`), testSetsFor(dataset)]);
  const test = (id) => post(`${path}/tests`, { dataset_id: id }).then(refresh);
  const send = async (fields, onProgress) => test((await jsonOf(await upload("v1/datasets", fields, onProgress))).id);
  // The model gives each of its columns its type, and the file need not have the others.
  const options = { ...optionsOf(dataset), column_types: undefined };
  const made = ({ figures, verdict, notices }) => [tiles(figures), h("p", verdict), noticeList(notices)];
  let chosen = sets[0]?.id;
  return [
    tests.map((each, place) => card(place ? "Another test" : tests.length > 1 ? "The soundest test" : "The test", made(each))),
    card(
      "Test the model",
      h("p", "A test has the last word only if its rows shaped no choice, so make it once, when you have settled on a job."),
      h(
        ".halves",
        sets.length > 0 && form("Run the test", () => test(chosen), field("Test on", select(testSetChoices(sets), chosen, (id) => (chosen = id)))),
        tableZone("Drop a file to test on, or choose one", `It needs the model's columns, and “${job.spec.target}”`, send, { options, usual: dataset.reading.sheet }),
      ),
    ),
  ];
}

export function testSetChoices(sets) {
  return sets.map(({ id, name, sealed, rows }) => [id, `${name}, ${counted(rows, "row")}${sealed ? ", sealed" : ""}`]);
}
