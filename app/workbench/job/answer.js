// The answer in plain words, and what to worry about.

import { get } from "../lib/api.js";
import { chartsOf } from "../lib/report.js";
import { h } from "../lib/dom.js";
import { whole } from "../lib/format.js";
import { card, facts, loading, noticeList, tiles } from "../lib/parts.js";
import { inPageWords } from "../lib/vocabulary.js";
import { isLeak, sign } from "../setup/plan.js";
import { isChoice, remedyOfNotice } from "../setup/remedies.js";
import { setupAddress } from "../setup/spec.js";
import { sinceCard } from "./retrain.js";

const MOST_OF_A_KIND = 3;

export async function answerTab({ job, given, path }) {
  const [answer, decisions] = await Promise.all(["answer", "decisions"].map((name) => get(`${path}/report/${name}`)));
  const others = Object.fromEntries(decisions.metrics.map(({ label, value, detail }) => [label, [h("b", value), h("span.muted", ` (${detail})`)]]));
  const { verdict } = answer;
  const next = (tab, label, classes = "") => h(`a.button${classes}`, { href: `#/jobs/${job.id}/${tab}` }, label);
  const offer = (notice) => loading(async () => {
    const [label, spec] = (await remedyOfNotice(job.dataset_id, given, notice)) ?? [];
    return label && h(".actions", h("a.button", { href: setupAddress(job.dataset_id, spec) }, `${label}, and run again`));
  }, "Looking for a remedy…");
  const [leak, choices] = [job.notices.find(isLeak), job.notices.filter(isChoice)];
  return [
    leak && h(".notice.bad", h("p", h("b", "These figures may be far too good."), ` “${leak.column}” may give the answer away: see what to worry about, below.`), offer(leak)),
    job.rerun && sinceCard(job, verdict.earlier),
    tiles(answer.figures),
    card(
      null,
      h("p.lead", `${verdict.expect} ${verdict.baseline} ${answer.test ?? ""}`),
      Object.entries(decisions.notes).map(([heading, note]) => h("p", h("b", `${heading}. `), note)),
      decisions.metrics.length > 0 && facts(others),
      h("p.muted", answer.meaning),
      h("p.muted", verdict.model),
      h(".actions", job.spec.forecast ? next("forecast", "See the forecast", ".primary") : next("predict", "Predict new rows", ".primary"), !answer.test && next("test", "Test the model"), next("download", "Download or serve the model")),
    ),
    h(
      ".halves",
      card("What to worry about", warnings(answer), answer.notes.length > 0 && h("details", h("summary", "What was left out or done differently"), noticeList(answer.notes, 20))),
      card("Which error to believe", loading(() => chartsOf(path, "estimates")), h("small", "Lower is better. The higher in this list, the more a figure flatters.")),
    ),
    choices.length > 0 && card("What Foldwise chose", choices.map((notice) => sign(notice, offer(notice)))),
  ];
}

function warnings({ warnings: groups, verdict }) {
  const group = ({ code, heading, notices }) => h(
    code === "target_leak" ? ".notice.bad" : ".notice",
    h("h3", heading),
    notices.slice(0, MOST_OF_A_KIND).map(({ message }) => h("p", inPageWords(message))),
    notices.length > MOST_OF_A_KIND && h("p", `The report lists ${whole(notices.length - MOST_OF_A_KIND)} more like these.`),
  );
  if (groups.length) return groups.map(group);
  if (verdict.standing !== "better") return h("p.notice", "These rows do not show that the model beats a simple guess.");
  return h("p.notice.calm", "The checks found no reason to doubt these figures. They apply only to new rows that are like the old.");
}
