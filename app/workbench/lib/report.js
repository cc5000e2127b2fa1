// The report's charts and tables, which the service draws and writes.

import { get } from "./api.js";
import { h } from "./dom.js";
import { table, tag } from "./parts.js";
import { figure } from "./plot.js";

const CLASSES = { rank: ".rank.muted", name: ".name", figure: ".number.labelled", detail: ".number.labelled.detail" };

/** Null if the job has no such table. */
export function tableOf(path, name, query) {
  return get(`${path}/report/tables/${name}`, query);
}

/** A table that the service wrote, or nothing if it has no rows. */
export function writtenTable(label, { headings, rows }, classes = ".stacked") {
  const cell = (place, kind) => (row) => {
    const { text, notes, tag: mark } = row[place];
    return [kind === "name" ? h("b", text) : text, mark && [" ", tag(mark.text, mark.tone)], notes.length > 0 && h("small", notes.join(", "))];
  };
  return rows.length > 0 && table(label, headings.map(({ text, kind }, place) => [text, cell(place, kind), CLASSES[kind]]), rows, classes);
}

/** The figures of one section of a job's report. */
export async function chartsOf(path, section) {
  return (await get(`${path}/report/charts/${section}`)).map(({ title, svg, alt, caption, legend }) => {
    const key = ({ label, colour, mark }) => h("li", h(`i.${mark}.drawn`, { style: { "--colour": colour } }), label);
    // As an image, a drawing can run nothing and load nothing.
    const image = h("img.plot.drawn", { alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    return figure(title, [image, legend.length > 0 && h("ul.legend", legend.map(key))], caption);
  });
}
