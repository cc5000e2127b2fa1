// A job under way. Its parts keep their places while their content changes.

import { refresh } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { action } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { duration, whole } from "../lib/format.js";
import { card } from "../lib/parts.js";
import { standings } from "./leaderboard.js";
import { timelinePlot } from "./timeline.js";

const SECONDS_APART = 1;

export function runningView({ job, path, words, signal }) {
  const [bar, status, board, curve] = [h("progress", { "aria-label": "Progress" }), h("p.muted.status"), h(".live"), h("div")];
  const stop = async () => {
    await post(`${path}/stop`);
    stopping = true;
  };
  let stopping = false;
  const show = ({ progress, started_at: started }, candidates, moments) => {
    if (started) Object.assign(bar, { max: progress.total, value: progress.done });
    const seconds = started ? (Date.now() - new Date(started)) / 1000 : 0;
    const done = `${whole(progress.done)} of the ${whole(progress.total)} pieces of work known so far, in ${duration(seconds)}`;
    fill(status, stopping ? "Stopping, and fitting the best so far" : started ? done : "Waiting for a worker");
    fill(board, standings(candidates, words));
    fill(curve, timelinePlot(moments, seconds, words));
  };
  const follow = async () => {
    while (!signal.aborted) {
      try {
        const now = await get(path, { wait: SECONDS_APART });
        if (now.ended_at) break;
        const [leaders, moments] = await Promise.all([get(`${path}/candidates`, { limit: 8 }), get(`${path}/timeline`, { limit: 1000 })]);
        show(now, leaders.items, moments.items);
      } catch (error) {
        if (error.status === 401 || error.status === 404) break;
        fill(status, "The service does not answer. Trying again…");
        await new Promise((resume) => setTimeout(resume, 3000 * SECONDS_APART));
      }
    }
    if (!signal.aborted) refresh();
  };
  show(job, [], []);
  follow();
  return [
    card("Searching for the best model", bar, status, h(".actions", action("Stop and keep the best", stop, ".primary"), action("Cancel the job", () => post(`${path}/cancel`)))),
    h(".halves", card("The leaderboard so far", board), card(null, curve)),
  ];
}
