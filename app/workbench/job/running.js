// A job under way. Its parts keep their places while their content changes.

import { refresh } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { action, button } from "../lib/controls.js";
import { ask } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { duration, whole } from "../lib/format.js";
import { card } from "../lib/parts.js";
import { leaders, standings } from "./leaderboard.js";
import { timelinePlot } from "./timeline.js";

const SECONDS_APART = 1;

export function runningView({ job, path, signal }) {
  const [bar, status, board, curve] = [h("progress", { "aria-label": "Progress" }), h("p.muted.status"), h(".live"), h("div")];
  const stop = async () => {
    await post(`${path}/stop`);
    stopping = true;
  };
  const cancel = () => {
    const loss = h("p", "It will give no model. To get the best one so far, stop it instead.");
    ask("Cancel this job?", loss, "Cancel it for good", () => post(`${path}/cancel`), { classes: ".danger", decline: "Let it run" });
  };
  const advance = progressOf(job.spec);
  let stopping = false;
  const show = ({ progress, started_at: started }, candidates, moments) => {
    const seconds = started ? (Date.now() - new Date(started)) / 1000 : 0;
    if (started) bar.value = advance(progress, seconds);
    const done = `${whole(progress.done)} of the ${whole(progress.total)} pieces of work known so far, in ${duration(seconds)}`;
    fill(status, stopping ? "Stopping, and fitting the best so far" : started ? done : "Waiting for a worker");
    fill(board, standings(candidates));
    fill(curve, timelinePlot(moments, seconds, job.spec.metric));
  };
  const follow = async () => {
    while (!signal.aborted) {
      try {
        const now = await get(path, { wait: SECONDS_APART });
        if (now.ended_at) break;
        const [candidates, moments] = await Promise.all([leaders(path, 8), get(`${path}/timeline`, { limit: 1000 })]);
        show(now, candidates, moments.items);
      } catch (error) {
        if (error.status === 401 || error.status === 404) break;
        fill(status, "The service does not answer. Trying again…");
        await new Promise((resume) => setTimeout(resume, 3000 * SECONDS_APART));
      }
    }
    if (!signal.aborted) refresh();
  };
  show(job, { rows: [] }, []);
  follow();
  return [
    card("Searching for the best model", bar, status, h(".actions", action("Stop and keep the best", stop, ".primary"), button("Cancel the job", cancel))),
    h(".halves", card("The leaderboard so far", board), card(null, curve)),
  ];
}

/** Gives the share to show, which never falls. The total grows from round to round, so new work shares out what is left of the bar. */
function progressOf({ auto, time_budget: budget }) {
  // An automatic search nearly always has more rounds to come than it knows of.
  const caution = auto ? 0.3 : 1;
  let [share, before] = [0, 0];
  return ({ done, total }, seconds) => {
    if (done > before) share += ((1 - share) * caution * (done - before)) / (total - before);
    before = Math.max(before, done);
    return (share = Math.max(share, budget ? Math.min(0.95, seconds / budget) : 0));
  };
}
