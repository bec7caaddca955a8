// P(effect | do(cause)) as a grid of dots with intervals. It is a table, so it reads aloud too.
import { html } from "./dom.js";
import { counted } from "./fields.js";

const percent = (share) => `${(100 * share).toFixed(1)}%`;

function intervalCell([low, estimate, high], measured, heading) {
  const track = html(
    "div",
    { class: `csi-interval${measured ? " is-measured" : ""}`, "aria-hidden": true },
    html("span", { style: `left: ${percent(low)}; width: ${percent(high - low)}` }),
    html("i", { style: `left: ${percent(estimate)}` }),
  );
  return html("td", { "data-heading": heading }, track, html("b", {}, estimate.toFixed(2)), " ", html("small", {}, `${low.toFixed(2)}–${high.toFixed(2)}`));
}

/** `tags` follow the title: the edge's verdict, and whether its direction is open. */
export function effectGrid({ cause, effect, states, rows, cut_short, curve }, tags) {
  const heading = (state) => html("th", { scope: "col" }, `${effect} = `, html("b", {}, state));
  const line = ({ state, forced_rows, cells }) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, html("b", {}, state), html("small", {}, forced_rows ? `${counted(forced_rows, "row")} forced` : "never forced")),
      ...cells.map((cell, i) => intervalCell(cell, forced_rows > 0, `${effect} = ${states[i]}`)),
    );
  const head = html("tr", {}, html("th", { scope: "col" }, `Force ${cause} to`), ...states.map(heading));
  const grid = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows.map(line)));
  const plot = html("div");
  plot.innerHTML = curve; // The template has escaped every name.
  return html(
    "div",
    { class: "csi-effect", style: `--states: ${states.length}` },
    html("div", { class: "csi-row" }, html("h3", {}, `${cause} → ${effect}`), ...tags),
    plot,
    html("div", { class: "csi-scroll", role: "group", "aria-label": `The effect of ${cause} on ${effect}`, tabindex: 0 }, grid),
    cut_short ? html("p", { class: "csi-caption" }, "Only the first states are shown.") : "",
  );
}
