// The report's charts, which the service draws.

import { get } from "./api.js";
import { h } from "./dom.js";
import { figure } from "./plot.js";

/** The figures of one section of a job's report. */
export async function chartsOf(path, section) {
  return (await get(`${path}/report/charts/${section}`)).map(({ title, svg, alt, caption, legend }) => {
    const key = ({ label, colour, mark }) => h("li", h(`i.${mark}.drawn`, { style: { "--colour": colour } }), label);
    // As an image, a drawing can run nothing and load nothing.
    const image = h("img.plot.drawn", { alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    return figure(title, [image, legend.length > 0 && h("ul.legend", legend.map(key))], caption);
  });
}
