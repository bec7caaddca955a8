import { html } from "./dom.js";
import { effectGrid } from "./effect_sizes.js";
import { showValue } from "./fields.js";
import { VERDICT_SIGNS } from "./graph_key.js";
import { act, follow, panel } from "./panel.js";
import { button, card, labelled } from "./parts.js";
import { explained, term } from "./terms.js";
import { acceptDownloads, uploader } from "./transfer.js";

const TRUST_SIGNS = { required: "■", robust: "✓", fragile: "~", untrustworthy: "!" };
const trustRank = ({ verdict }) => Object.keys(TRUST_SIGNS).indexOf(verdict);
const joins = (edge, pair) => [edge.cause, edge.effect].every((name) => pair?.includes(name));

function trustTag({ verdict }, checking) {
  if (!verdict) return html("span", { class: "csi-trust" }, checking ? "checking…" : "unchecked");
  return html("span", { class: `csi-trust is-${verdict}` }, term(verdict, `${TRUST_SIGNS[verdict]} ${verdict}`));
}

function edgeItem(edge, { checking, selected }) {
  const { cause, effect, sign, belief, forward, backward, reason } = edge;
  const probability = html("span", { class: "csi-readout", title: "Probability" }, belief.toFixed(2));
  const split = sign !== "—" ? "" : `${cause} → ${effect} ${forward.toFixed(2)}, the other way ${backward.toFixed(2)}. `;
  return html(
    "li",
    { class: joins(edge, selected) ? "is-selected" : null },
    html("div", {}, html("b", {}, `${cause} ${sign} ${effect}`), probability, trustTag(edge, checking)),
    html("p", { class: "csi-caption" }, split + reason),
  );
}

function edgeSections(content) {
  return content.headings.flatMap((title) => {
    const items = content.edges.filter((edge) => edge.heading === title).sort((a, b) => trustRank(a) - trustRank(b));
    const list = items.length ? html("ul", {}, ...items.map((edge) => edgeItem(edge, content))) : html("p", { class: "csi-caption" }, "None found.");
    return [html("h3", {}, title), list];
  });
}

function loopSection({ loops }) {
  return loops.length ? [html("h3", {}, "Longer loops"), html("ul", {}, ...loops.map((loop) => html("li", {}, html("b", {}, loop))))] : [];
}

function effectGrids({ effects, edges, checking, target }) {
  if (!effects?.length) {
    const words = effects ? `No edge at ${target} is likely, so there is no effect to measure.` : checking ? "Working them out…" : "Not worked out yet.";
    return [html("p", { class: "csi-caption" }, words)];
  }
  return effects.map((grid) => {
    const edge = edges.find((each) => joins(each, [grid.cause, grid.effect]));
    const open = edge?.sign === "—" ? [html("span", { class: "csi-trust" }, term("direction open"))] : [];
    return effectGrid(grid, edge ? [trustTag(edge, checking), ...open] : []);
  });
}

function referenceCard(model) {
  const typed = html("textarea", { rows: 4, spellcheck: false });
  const truth = html("input", { type: "checkbox", onchange: () => act(model, "truth", { on: truth.checked }) });
  const toggle = html("label", { class: "csi-switch" }, truth, "");
  const ways = html("div", { class: "csi-row" }, button("Compare", () => act(model, "reference", { text: typed.value.trim() })));
  const form = html("div", { class: "csi-reference-form" }, labelled("Accepted edges", typed, "One to a line, like a -> b. Or upload an edge list or a network."), ways);
  const tally = html("ul", { class: "csi-grades" });
  const element = card("Compare with a reference", form, toggle, tally);
  ways.append(uploader(model, "reference", "Upload a graph", { zone: element }));
  function show({ simulated, reference, grades, truth: on }) {
    form.hidden = simulated;
    // The comparison is drawn in the graph, at the top of the page.
    if (reference && typed.shown !== undefined && reference !== typed.shown) element.closest(".csi-step-page")?.scrollTo({ top: 0 });
    showValue(typed, reference);
    toggle.hidden = !simulated && !grades;
    toggle.lastChild.textContent = `Show the ${simulated ? "truth" : "reference"} in the graph`;
    truth.checked = on;
    const line = ([grade, sign]) => {
      const arrows = grades.filter(([each]) => each === grade).map(([, cause, effect]) => `${cause}\u00a0→\u00a0${effect}`);
      return html("li", { class: `is-${grade}` }, html("b", {}, term(grade, `${sign} ${arrows.length} ${grade}`)), html("span", {}, arrows.join(", ")));
    };
    tally.replaceChildren(...(grades ? Object.entries(VERDICT_SIGNS).map(line) : []));
  }
  return { element, show };
}

function render({ model, el }) {
  acceptDownloads(model);
  const check = button("Check them", () => act(model, "check"), "csi-small");
  const edges = html("div", { class: "csi-scroll csi-edge-list", role: "group", "aria-label": "Likely edges", tabindex: 0 });
  panel(el, "data-findings", "How far to trust it", html("header", {}, html("h2", {}, "How far to trust it"), check), edges);

  const grids = html("div", { class: "csi-effects" });
  const curveKey = html("span", {}, "A curve is the effect's mean in its own units, with amber dots where the cause was forced. ");
  const responses = html("div");
  const spreadsheet = () => html("div", { class: "csi-row" }, button("Download responses and effects (.xlsx)", () => act(model, "spreadsheet"), "csi-small"));
  const [withResponses, withEffects] = [spreadsheet(), spreadsheet()];
  const moved = card("What moved", withResponses, responses);
  moved.classList.add("csi-wide");
  let shownResponses;
  const key = html(
    "p",
    { class: "csi-caption" },
    curveKey,
    "A table gives the probability of each state of the effect, from 0 to 1, if the cause were ",
    term("forced"),
    ". The band is its ",
    term("95% interval"),
    ". A filled dot was measured by an experiment, and a hollow one rests on the graph.",
  );
  const reference = referenceCard(model);
  const [notes, assumptions] = [html("ul", { class: "csi-note-list" }), html("p", { class: "csi-assumptions" })];
  const noted = card("Notes on the data", html("div", { class: "csi-scroll", role: "group", "aria-label": "Notes", tabindex: 0 }, notes));
  const sizes = card("How large the effects are", withEffects, key, grids);
  sizes.classList.add("csi-wide");
  el.append(moved, sizes, html("div", { class: "csi-wide csi-small-print" }, reference.element, noted, card("What this assumes", assumptions)));

  follow(model, (content) => {
    check.hidden = content.checked || content.checking;
    edges.replaceChildren(content.failures && html("p", { class: "csi-failure" }, content.failures), ...edgeSections(content), ...loopSection(content));
    const selected = edges.querySelector(".is-selected");
    if (selected) edges.scrollTop = selected.offsetTop - 28;
    sizes.hidden = content.is_screen;
    grids.replaceChildren(...effectGrids(content));
    curveKey.hidden = !content.effects?.some(({ curve }) => curve);
    moved.hidden = !content.responses;
    withEffects.hidden = !moved.hidden || !content.effects?.length;
    if (content.responses !== shownResponses) responses.innerHTML = shownResponses = content.responses; // The template has escaped every name.
    reference.show(content);
    notes.replaceChildren(...(content.notes.length ? content.notes : ["Nothing was dropped, merged or binned."]).map((note) => html("li", {}, note)));
    explained(assumptions, content.assumptions);
  });
}

export default { render };
