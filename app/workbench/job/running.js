// A job under way. Its parts keep their places while their content changes.

import { refresh } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { action } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { duration, whole } from "../lib/format.js";
import { card } from "../lib/parts.js";
import { standings } from "./leaderboard.js";

const SECONDS_APART = 1;

export function runningView({ job, path, words, signal }) {
  const [bar, status, board] = [h("progress", { "aria-label": "Progress" }), h("p.muted"), h(".live")];
  const show = ({ progress, started_at: started }, candidates) => {
    if (started) Object.assign(bar, { max: progress.total, value: progress.done });
    const elapsed = started && duration((Date.now() - new Date(started)) / 1000);
    fill(status, started ? `${whole(progress.done)} of ${whole(progress.total)} pieces of work so far, in ${elapsed}` : "Waiting for a worker");
    fill(board, standings(candidates, words));
  };
  const follow = async () => {
    while (!signal.aborted) {
      try {
        const now = await get(path, { wait: SECONDS_APART });
        if (now.ended_at) break;
        show(now, (await get(`${path}/candidates`, { limit: 8 })).items);
      } catch (error) {
        if (error.status === 401 || error.status === 404) break;
        fill(status, "The service does not answer. Trying again…");
        await new Promise((resume) => setTimeout(resume, 3000 * SECONDS_APART));
      }
    }
    if (!signal.aborted) refresh();
  };
  show(job, []);
  follow();
  return [
    card("Searching for the best model", bar, status, h(".actions", action("Cancel the job", () => post(`${path}/cancel`)))),
    card("The leaderboard so far", board),
  ];
}
