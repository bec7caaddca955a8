import { html, reconcile, roving, setAttributes } from "./dom.js";
import { act, follow, panel } from "./panel.js";
import { fillSelect } from "./parts.js";
import { planForm } from "./plan_form.js";
import { explained } from "./terms.js";

const NOTHING = 1e-9;

/** Late in a study the scores are tiny. Then they read as shares of the best one. */
function scoreScale(highest, unit) {
  if (highest >= 0.05 || highest < NOTHING) {
    return { unit, format: (score) => (score > NOTHING && score < 0.005 ? "<0.01" : score.toFixed(2)) };
  }
  const share = (score) => (100 * score) / highest;
  return {
    unit: `share of the best score (${highest < 0.005 ? "under 0.01" : highest.toFixed(2)})`,
    format: (score) => (share(score) < 1 ? "<1%" : `${share(score).toFixed(0)}%`),
  };
}

function render({ model, el }) {
  const choose = (name) => act(model, "choose", { name });
  const [reason, cautions] = [html("p", { class: "csi-reason" }), html("div", { class: "csi-cautions" })];
  const advice = html("div", { class: "csi-advice csi-scroll", tabindex: 0 }, reason, cautions);
  const bars = html("div", { class: "csi-bar-list", role: "group", "aria-label": "Scores" });
  const unit = html("p", { class: "csi-caption" });
  const any = html("select", { "aria-label": "Force any variable", onchange: () => choose(any.value) });
  const title = html("h2", {}, "Why this experiment");
  const header = html("header", {}, title, any);
  const planning = planForm(model);
  panel(el, "bars", "Why this experiment", header, advice, html("div", { class: "csi-bar-room" }, bars), unit, planning.element);

  const settleBars = roving(bars);
  const createBar = ([name]) =>
    html(
      "button",
      { class: "csi-bar", onclick: () => choose(name) },
      html("span", { class: "csi-bar-name" }, name),
      html("span", { class: "csi-bar-track" }, html("span")),
      html("span", { class: "csi-bar-score" }),
    );

  follow(model, (content) => {
    const highest = Math.max(0, ...content.scores.map(([, score]) => score));
    const scale = scoreScale(highest, content.unit);
    const isOutside = (name) => !content.local_set.includes(name);
    if (content.title) title.textContent = content.title;
    explained(reason, content.reason);
    planning.show(content);
    cautions.replaceChildren(...content.cautions.map((text) => html("p", { class: "csi-notice" }, text)));
    const hatched = content.scores.some(([name]) => isOutside(name)) ? "; italic: outside the local set" : "";
    explained(unit, content.scores.length ? scale.unit + hatched : "");
    fillSelect(any, [["", `${content.verb} any…`], ...content.forceable.map((name) => [name, name])], content.chosen ?? "");
    reconcile(bars, content.scores, ([name]) => name, createBar, (bar, [name, score]) => {
      setAttributes(bar, { "aria-pressed": name === content.chosen, title: `${content.verb} ${name} next` });
      bar.classList.toggle("is-next", name === (content.chosen ?? content.recommended));
      bar.classList.toggle("is-outside", isOutside(name));
      bar.children[1].firstChild.style.width = `${highest > NOTHING ? (100 * Math.max(score, 0)) / highest : 0}%`;
      bar.lastChild.textContent = scale.format(score);
    });
    const next = bars.querySelector(".is-next") ?? undefined;
    settleBars(next);
    // Not scrollIntoView, which would move the page as well.
    const top = next ? next.offsetTop - bars.firstChild.offsetTop : bars.scrollTop;
    if (top < bars.scrollTop || top > bars.scrollTop + bars.clientHeight - 12) bars.scrollTop = top;
  });
}

export default { render };
