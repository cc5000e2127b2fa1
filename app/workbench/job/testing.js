// Testing g on rows that it has never seen. Every test is counted.

import { testSetsFor } from "../data/parts.js";
import { refresh } from "../lib/address.js";
import { get, jsonOf, post, upload } from "../lib/api.js";
import { field, form, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { dropZone } from "../lib/drop_zone.js";
import { counted, moment } from "../lib/format.js";
import { card, noticeList, tiles } from "../lib/parts.js";

export async function testTab({ job, dataset, path, words }) {
  const [tests, sets] = await Promise.all([get(`${path}/tests`, { limit: 10 }), testSetsFor(dataset)]);
  const test = (id) => post(`${path}/tests`, { dataset_id: id }).then(refresh);
  const send = async (file, onProgress) => {
    const options = JSON.stringify(dataset.options ?? {});
    await test((await jsonOf(await upload("v1/datasets", { file, options }, onProgress))).id);
  };
  const made = (each) => [
    tiles([
      { label: `Tested ${words.title}`, value: words.figure(each.e_test), detail: `95% interval: ${words.span(each)}` },
      { label: "Expected", value: words.figure(job.result.e_out.estimate), detail: words.span(job.result.e_out) },
    ]),
    h("p.muted", `On the ${counted(each.rows, "row")} of ${sets.find(({ id }) => id === each.dataset_id)?.name ?? "another dataset"}, ${moment(each.created_at)}.`),
    noticeList(each.notices),
  ];
  let chosen = sets[0]?.id;
  return [
    tests.items.map((each, place) => card(place ? "An earlier test" : "The latest test", made(each))),
    card(
      "Test the model",
      h("p", "A test has the last word only if its rows shaped no choice, so make it once, when you have settled on a job."),
      h(
        ".halves",
        sets.length > 0 && form("Run the test", () => test(chosen), field("Test on", select(testSetChoices(sets), chosen, (id) => (chosen = id)))),
        dropZone("Drop a file to test on, or choose one", `It needs the model's columns, and “${job.spec.target}”`, send),
      ),
    ),
  ];
}

export function testSetChoices(sets) {
  return sets.map(({ id, name, sealed, rows }) => [id, `${name}, ${counted(rows, "row")}${sealed ? ", sealed" : ""}`]);
}
